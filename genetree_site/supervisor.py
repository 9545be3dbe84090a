"""Keeps a few processes running, and takes them and their children down with it."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import wait
from types import FrameType
from typing import Self

from genetree_site.cli import set_up_django

logger = logging.getLogger(__name__)

# Forking after the imports saves memory and seconds, but macOS's libraries do not survive it.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
GRACE_SECONDS = 8
PAUSE_BETWEEN_STARTS = 1
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def die_with_parent() -> None:
    """Ends this process group when the parent goes, even by `kill -9`."""
    parent = multiprocessing.parent_process()
    assert parent

    def watch() -> None:
        parent.join()
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def _run_child(role: Callable[[], None]) -> None:
    # Its own session keeps the terminal's Ctrl-C away, and gathers whatever the role starts.
    os.setsid()
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    die_with_parent()
    if START_METHOD == "spawn":
        set_up_django()
    role()


class _Child:
    def __init__(self, name: str, role: Callable[[], None]) -> None:
        context = multiprocessing.get_context(START_METHOD)
        self.process = context.Process(name=name, target=_run_child, args=(role,))  # type: ignore[attr-defined]
        self.process.start()
        self.started_at = time.monotonic()

    def kill(self) -> None:
        self.process.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.join()


class Supervisor:
    def __init__(self, roles: Mapping[str, Callable[[], None]]) -> None:
        self.roles = roles
        self.children: dict[str, _Child] = {}
        self.stop_requests = 0

    def __enter__(self) -> Self:
        for number in STOP_SIGNALS:
            # Under nohup, a hang-up is meant to be ignored.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._note_stop_request)
        for name, role in self.roles.items():
            self.children[name] = _Child(name, role)
        return self

    def _note_stop_request(self, number: int, frame: FrameType | None) -> None:
        self.stop_requests += 1

    def tend(self, seconds: float) -> bool:
        """Waits a moment and restarts what has died. False once it is time to stop."""
        time.sleep(seconds)
        for name, child in self.children.items():
            may_restart = time.monotonic() - child.started_at > PAUSE_BETWEEN_STARTS
            if may_restart and not child.process.is_alive() and not self.stop_requests:
                logger.error(
                    "%s ended with status %s; restarting it.", name, child.process.exitcode
                )
                child.kill()
                self.children[name] = _Child(name, self.roles[name])
        return not self.stop_requests

    def __exit__(self, *_: object) -> None:
        """Work in hand gets a moment to finish, unless Ctrl-C is pressed again."""
        processes = [child.process for child in self.children.values()]
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        while alive := [process.sentinel for process in processes if process.is_alive()]:
            if self.stop_requests > 1 or time.monotonic() > deadline:
                break
            wait(alive, timeout=0.1)
        for child in self.children.values():
            child.kill()
