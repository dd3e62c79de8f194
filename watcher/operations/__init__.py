"""Each use case, once, for the CLI, the API, the page and the agent tool."""
