"""Keeping secrets out of stored text, and erased text out of the database's files."""
