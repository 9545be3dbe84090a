"""Imports the modules that register jobs and receivers."""

from learning import links, notifications, projects, scrubbing

__all__ = ["links", "notifications", "projects", "scrubbing"]
