"""Imports the modules that register jobs, the approval subject and receivers."""

from genes.actions import agenda, approval, reporting, review
from genes.lanes import periodic

__all__ = ["agenda", "approval", "periodic", "reporting", "review"]
