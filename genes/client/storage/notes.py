"""Lines for the person. A fault of ours becomes one such line, and never stops the agent."""

from __future__ import annotations

import errno
import os

from genes.client.storage import files
from genes.client.storage.connection import Connection, client_dir
from learning.errors import GeneTreeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType

DISK_FULL = "disk-full"


class Notes:
    """Collects lines. As a context manager, it turns a failure into a line and carries on."""

    def __init__(self, connection: Connection | None = None) -> None:
        self.connection = connection
        self.lines: list[str] = []

    def tell(self, line: str) -> None:
        if line not in self.lines:
            self.lines.append(line)

    def is_new(self, topic: str) -> bool:
        """False if `topic` came up before and has not been resolved since."""
        try:
            return files.claim(self._marker(topic))
        except OSError:
            return True  # With nowhere to remember it, repeating beats silence.

    def tell_once(self, topic: str, line: str) -> bool:
        if first := self.is_new(topic):
            self.tell(line)
        return first

    def resolve(self, topic: str) -> bool:
        return files.remove(self._marker(topic))

    def _marker(self, topic: str) -> str:
        folder = self.connection.path("told") if self.connection else client_dir("told")
        return os.path.join(folder, files.digest(topic))

    def __enter__(self) -> None:
        return None

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> bool:
        # Not only Exception: a panic in a native library arrives as a bare BaseException.
        if error is None or isinstance(error, KeyboardInterrupt | SystemExit):
            return False
        self._fault(error)
        return True

    def _fault(self, error: BaseException) -> None:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            self.tell_once(
                DISK_FULL,
                "The disk is full. Guards still run, but turns are not recorded until there is "
                "space again.",
            )
            return
        summary = _summary(error)
        advice = "Your agent carries on; `genetree doctor` may say more."
        if self.tell_once(summary, f"{summary} {advice}") and self.connection:
            with Notes():
                from genes.client.storage.outbox import queue_event

                fault = {"type": "fault", "source": "genetree", "summary": summary}
                queue_event(self.connection, fault)


def _summary(error: BaseException) -> str:
    """Names the place, but not an unknown error's message, which could quote a prompt or a file."""
    if isinstance(error, GeneTreeError):
        return str(error)
    place, traceback = "", error.__traceback__
    while traceback:
        module = traceback.tb_frame.f_globals.get("__name__", "")
        if module.startswith(("genes.", "learning.")):
            place = f"{module}:{traceback.tb_lineno}"
        traceback = traceback.tb_next
    cause = error.strerror if isinstance(error, OSError) else None
    return f"A step failed ({cause or type(error).__name__} in {place})."
