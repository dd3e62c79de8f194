"""One module per flow. Flows share nothing but files."""
