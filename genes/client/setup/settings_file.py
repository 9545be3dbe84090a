"""A host's settings. They are the person's, so all else in them stays as it is."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import MutableMapping
from functools import cached_property
from importlib import resources
from typing import Any

import tomlkit

from genes.checks.git import read_blobs
from genes.client.setup import jsonc
from genes.client.storage import files
from genes.client.storage.connection import git_dir
from genes.client.worktree.exclude import is_ignored, update_excludes
from learning.errors import GeneTreeError

Settings = MutableMapping[str, Any]
# OpenCode takes a script in place of settings. Ours ends with them.
SCRIPT_SETTINGS = "\nconst settings = "


class SettingsFile:
    """`name` is relative to the work tree `root`, or absolute for a file of the whole machine."""

    def __init__(self, root: str, name: str) -> None:
        self.root, self.name = root, name
        self.path = os.path.join(root, name)
        self._toml, self._script = name.endswith(".toml"), name.endswith(".js")
        self._in_git = not os.path.isabs(name) and bool(git_dir(root))
        content = files.read_bytes(self.path)
        self.existed = content is not None
        try:
            self._text = (content or b"").decode("utf-8-sig")
            self.settings = self._parse(self._text)
        except (ValueError, RecursionError) as error:
            raise self._unusable(
                f"is not valid {'TOML' if self._toml else 'JSON'}: {error}"
            ) from None
        if not isinstance(self.settings, MutableMapping):
            raise self._unusable("does not hold an object")
        self._original = self._content()

    def _parse(self, text: str) -> Any:
        if self._script:
            text = text.rpartition(SCRIPT_SETTINGS)[2]
        return tomlkit.parse(text) if self._toml else jsonc.loads(text)

    def _unusable(self, problem: str) -> GeneTreeError:
        return GeneTreeError(f"{self.path} {problem}. Nothing was changed; fix it and try again.")

    def part(self, parent: Settings, key: str, empty: Any) -> Any:
        if not isinstance(parent.setdefault(key, empty), type(empty)):
            raise self._unusable(f"has something unexpected under {key!r}")
        return parent[key]

    def _content(self) -> bytes:
        if self._toml:
            text = tomlkit.dumps(self.settings).rstrip("\r\n")
            text += "\n" * bool(text)
        elif self._script:
            script = resources.files("genes.client.hosts").joinpath("opencode.js").read_text()
            text = f"{script}{SCRIPT_SETTINGS}{json.dumps(self.settings, indent=2)}\n"
        else:
            text = jsonc.rewrite(self._text, dict(self.settings))
        return text.encode(errors="backslashreplace")

    @property
    def changed(self) -> bool:
        outdated = self._script and self.existed and self._text.encode() != self._original
        return outdated or self._content() != self._original

    @cached_property
    def tracked(self) -> bytes | None:
        """The content that git has."""
        name = f":0:{self.name}"
        return read_blobs(self.root, [name])[name] if self._in_git else None

    @cached_property
    def private(self) -> bool:
        """Whether it stays on this machine. A new file does, since saving has git ignore it."""
        if not self._in_git:
            return True
        if os.path.realpath(self.path) != os.path.join(os.path.realpath(self.root), self.name):
            return False
        return self.tracked is None and (not self.existed or is_ignored(self.root, self.name))

    def save(self, *, exclude_new: bool = True) -> None:
        if not self.changed:
            return
        if self.tracked is not None:
            self._write(self.tracked if self._says_the_same(self.tracked) else self._content())
        elif self._is_empty() and not os.path.islink(self.path):
            self._remove()
        else:
            if self._in_git and exclude_new and not self.existed:
                update_excludes(self.root, add=[self.name])
            self._write(self._content())

    def _says_the_same(self, content: bytes) -> bool:
        """If so, git restores the empty sections and last lines that editing has lost."""
        if self._toml or self._script:
            return content.split() == self._content().split()
        try:
            text = content.decode("utf-8-sig")
            same_comments = jsonc.comments(text) == jsonc.comments(self._text)
            return same_comments and _filled(jsonc.loads(text)) == _filled(self.settings)
        except ValueError:
            return False

    def _is_empty(self) -> bool:
        if self._toml:
            return not self._content()
        commented = not self._script and jsonc.comments(self._text)
        return not commented and not self.settings.keys() - {"version"}

    def _write(self, content: bytes) -> None:
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        if os.path.isabs(self.name) and not self.existed:
            files.claim(self.path)  # Only for its owner: the host may add credentials to it.
        files.replace_keeping_mode(self.path, content)

    def _remove(self) -> None:
        files.remove(self.path)
        folder = os.path.dirname(self.name)
        with contextlib.suppress(OSError):  # The folder holds something else too.
            while folder and not os.path.isabs(folder):
                os.rmdir(os.path.join(self.root, folder))
                folder = os.path.dirname(folder)


def _filled(value: object) -> object:
    """Without empty sections, which go when our entries are taken out of them."""
    if not isinstance(value, dict):
        return value
    parts = {key: _filled(part) for key, part in value.items()}
    return {key: part for key, part in parts.items() if part not in ({}, [])}
