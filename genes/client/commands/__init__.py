"""The `genetree` commands that run in a checkout."""
