"""Imports the modules that register jobs and receivers."""

from learning.judge import probing

__all__ = ["probing"]
