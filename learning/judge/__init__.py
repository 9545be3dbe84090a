"""Typed questions, answered yes, no or unsure, and always recorded."""
