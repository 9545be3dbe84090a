"""The client without the server: built from this installation's own files, and served by it."""
