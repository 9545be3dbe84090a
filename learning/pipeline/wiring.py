"""Imports the modules that register jobs and approval subjects."""

from learning.pipeline import approval, deployments, execution, imports

__all__ = ["approval", "deployments", "execution", "imports"]
