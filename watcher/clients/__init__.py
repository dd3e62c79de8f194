"""Other MCP clients' configuration: found, read and converted to settings, or written for them."""
