"""Imports the modules that register jobs and receivers."""

from learning import projects
from learning.accounts import links
from learning.approvals import notifications
from learning.privacy import scrubbing

__all__ = ["links", "notifications", "projects", "scrubbing"]
