"""A small client for applications: fetch what is active, use it, and report how it went."""

from learning.client.application import AsyncClient, Client
from learning.client.transport import Refused, Unreachable
from learning.client.versions import ActiveVersion

__all__ = ["ActiveVersion", "AsyncClient", "Client", "Refused", "Unreachable"]
