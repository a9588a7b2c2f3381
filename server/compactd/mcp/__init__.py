"""`compactd mcp`: `recall` and `pin` for any MCP client."""
