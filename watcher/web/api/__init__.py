"""The API's handlers: each takes a `Call`, runs one operation and returns its result."""
