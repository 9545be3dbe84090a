"""Importing files into the ledgers and the suite."""
