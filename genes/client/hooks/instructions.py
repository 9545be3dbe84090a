"""The checkout's instruction files. A rule that a host reads there is not told to it again."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from genes.client.hooks.problems import truncate
from genes.client.storage import files
from genes.client.storage.outbox import TEXT_LIMITS

if TYPE_CHECKING:
    from genes.client.hooks.session import Session
    from genes.client.remote.sync import Exchange

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")


def _contents(root: str) -> dict[str, str]:
    found = {}
    for name in INSTRUCTION_FILES:
        path = os.path.realpath(os.path.join(root, name))
        if path.startswith(os.path.join(root, "")) and os.path.isfile(path):
            text = (files.read_bytes(path) or b"").decode("utf-8-sig", "replace")
            found[name] = truncate(text, TEXT_LIMITS["text"])
    return found


def send_instructions(exchange: Exchange) -> None:
    connection = exchange.connection
    found = _contents(connection.root)
    sent = files.read_line(connection.path("instructions"))
    current = files.digest(*found, *found.values()) if found else ""
    if current != sent:
        exchange.add({"type": "instructions", "files": found})
        files.write_bytes(connection.path("instructions"), current.encode())


def files_read_by_host(session: Session) -> list[str]:
    root = session.connection.root
    found = _contents(root)
    read = [name for name in session.host.instruction_files if name in found]
    if os.path.exists(os.path.join(root, "AGENTS.override.md")):  # It is read instead.
        read = [name for name in read if name != "AGENTS.md"]
    # Claude Code and Gemini CLI follow a line such as "@AGENTS.md".
    words = {word for name in read if name != "AGENTS.md" for word in found[name].split()}
    return read + [name for name in found if not words.isdisjoint([f"@{name}", f"@./{name}"])]
