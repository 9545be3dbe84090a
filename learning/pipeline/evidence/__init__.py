"""Experiences, rewards and cases: checking, storing, querying and exporting them."""
