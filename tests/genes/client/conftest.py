"""Fixtures of the hook tests."""

import socket

import pytest

from tests.genes.client.checkout import NO_FORCE, NO_PRINT, Checkout
from tests.genes.client.team import Member


@pytest.fixture
def dead_port():
    """A port of ours that refuses connections until `listen()` makes it hang instead."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved


@pytest.fixture
def unconnected(tmp_path):
    return Checkout(tmp_path / "shop", tmp_path / "home").create()


@pytest.fixture
def shop(unconnected, dead_port):
    """Two guards are cached, and the server is stopped."""
    url = f"http://127.0.0.1:{dead_port.getsockname()[1]}"
    return unconnected.install(url, [NO_PRINT, NO_FORCE])


@pytest.fixture
def agent(shop):
    """An agent whose turn has begun."""
    agent = shop.agent()
    agent.prompt()
    return agent


@pytest.fixture
def newcomer(module_server, tmp_path):
    """The admin, in a checkout on another machine than the server's."""
    return Member(module_server, tmp_path / "shop", module_server.token).create()


@pytest.fixture
def teacher(newcomer):
    newcomer.connect()
    return newcomer
