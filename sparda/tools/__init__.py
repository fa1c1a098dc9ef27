"""Hands an app to MCP clients: each route is a tool, and a write needs leave and a confirmation."""
