"""Real parts for tests, benchmarks and the demo: DSH, MCP servers, the agent. Only the model is scripted."""
