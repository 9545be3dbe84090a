"""Signing in, and installing the hooks and the MCP server into hosts."""
