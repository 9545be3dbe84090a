"""`genetree check` and `genetree export`."""
