"""Experiences, rewards and cases: their schemas, queries and exports."""
