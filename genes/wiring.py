"""Imports the modules that register jobs, the approval subject and receivers."""

from genes.actions import agenda, approval, events, review
from genes.tasks import periodic

__all__ = ["agenda", "approval", "events", "periodic", "review"]
