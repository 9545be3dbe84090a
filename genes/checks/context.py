"""What surrounds an action: the checkout, and what the agent has done so far."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


# {"edited": path}, or {"ran": command, "passed": True | False | None, "cwd": ..., "shell": ...}
# In a real checkout a run also has the "time" at which it ended.
Event = dict[str, "Any"]
MAX_EVENTS = 1000
# What a context can say about files. "files" are tracked and unchanged; "committed", the branch's.
FILE_LISTS = ("staged", "unstaged", "untracked", "ignored", "committed", "files")


class Context:
    """Costs nothing until a guard asks for something.

    `root` is the checkout's absolute path. With none, `given` stands in for it: see `parse_action`.
    `history` returns the events, oldest first.
    """

    def __init__(
        self,
        root: str | None = None,
        history: Callable[[], list[Event]] | None = None,
        given: dict[str, Any] | None = None,
    ) -> None:
        self.root = root
        self.history = history
        self.given = given or {}
        # Kept by `checkout_of`, so that the guards on one action share git's answers.
        self.checkout: Any = None

    def __eq__(self, other: object) -> bool:
        fields = self.root, self.history, self.given
        return isinstance(other, Context) and fields == (other.root, other.history, other.given)

    def __repr__(self) -> str:
        return f"Context({self.root!r}, given={self.given!r})"

    def with_events(self) -> dict[str, Any]:
        """`given`, with the history in it."""
        if self.history is None:
            return self.given
        return self.given | {"history": self.history()[-MAX_EVENTS:]}


NO_CONTEXT = Context()
