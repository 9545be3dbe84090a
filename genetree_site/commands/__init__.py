"""The commands that run on the server."""
