"""A host's JSON or TOML settings. They are the person's, so all else in them stays as it is."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import MutableMapping
from typing import Any

import tomlkit

from genes.client.storage import files
from genes.client.storage.connection import git_dir
from genes.client.worktree.exclude import update_excludes
from genes.client.worktree.git import read_blobs
from learning.errors import GeneTreeError

Settings = MutableMapping[str, Any]


class SettingsFile:
    def __init__(self, root: str, name: str) -> None:
        self.root, self.name = root, name
        self.path = os.path.join(root, name)
        self._toml = name.endswith(".toml")
        content = files.read_bytes(self.path)
        self.existed = content is not None
        try:
            text = (content or b"").decode("utf-8-sig")
            self.settings = tomlkit.parse(text) if self._toml else json.loads(text.strip() or "{}")
        except ValueError as error:
            raise self._unusable(
                f"is not valid {'TOML' if self._toml else 'JSON'}: {error}"
            ) from None
        if not isinstance(self.settings, MutableMapping):
            raise self._unusable("does not hold an object")
        indented = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
        self._indent = indented[0] if indented else "  "
        self._original = self._content()

    def _unusable(self, problem: str) -> GeneTreeError:
        return GeneTreeError(f"{self.path} {problem}. Nothing was changed; fix it and try again.")

    def part(self, parent: Settings, key: str, empty: Any) -> Any:
        if not isinstance(parent.setdefault(key, empty), type(empty)):
            raise self._unusable(f"has something unexpected under {key!r}")
        return parent[key]

    def _content(self) -> bytes:
        if self._toml:
            text = tomlkit.dumps(self.settings).rstrip("\r\n")
        else:
            text = json.dumps(self.settings, indent=self._indent, ensure_ascii=False)
        return f"{text}\n".encode(errors="backslashreplace") if text else b""

    def save(self) -> None:
        if self._content() == self._original:
            return
        tracked = self._tracked()
        if tracked is not None:
            self._write(tracked if self._says_the_same(tracked) else self._content())
        elif self._is_empty() and not os.path.islink(self.path):
            self._remove()
        else:
            if not self.existed:
                update_excludes(self.root, add=[self.name])
            self._write(self._content())

    def _tracked(self) -> bytes | None:
        name = f":0:{self.name}"
        return read_blobs(self.root, [name])[name] if self.existed and git_dir(self.root) else None

    def _says_the_same(self, content: bytes) -> bool:
        """If so, git restores its layout. TOML keeps that by itself, apart from its last lines."""
        if self._toml:
            return content.rstrip() == self._content().rstrip()
        try:
            return _filled(json.loads(content)) == _filled(self.settings)
        except ValueError:
            return False

    def _is_empty(self) -> bool:
        return not (self._content() if self._toml else self.settings.keys() - {"version"})

    def _write(self, content: bytes) -> None:
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        files.replace_keeping_mode(self.path, content)

    def _remove(self) -> None:
        files.remove(self.path)
        with contextlib.suppress(OSError):  # The folder holds something else too.
            if os.path.dirname(self.name):
                os.rmdir(os.path.dirname(self.path))


def _filled(value: object) -> object:
    """Without empty sections, which go when our entries are taken out of them."""
    if not isinstance(value, dict):
        return value
    parts = {key: _filled(part) for key, part in value.items()}
    return {key: part for key, part in parts.items() if part not in ({}, [])}
