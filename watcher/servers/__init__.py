"""The state of MCP servers: what DSH reports, why one is down, and checks of our own."""
