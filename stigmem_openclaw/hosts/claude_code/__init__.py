"""Claude Code: its hooks, the context that they share with the MCP server, and the installer."""
