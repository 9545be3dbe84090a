"""Imports the modules that register jobs and receivers."""

from learning import links, projects, scrubbing

__all__ = ["links", "projects", "scrubbing"]
