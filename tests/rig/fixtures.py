"""Fixtures for DSH, the scripted model and MCP servers."""
