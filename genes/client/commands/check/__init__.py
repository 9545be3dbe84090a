"""`genetree check`."""
