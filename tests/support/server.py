"""A real `genetree serve` for tests."""
