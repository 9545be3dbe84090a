"""Modules that load on first use. Each takes longer to import than most commands take to check."""

from __future__ import annotations


class _Module:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> object:
        value = vars(self)[attribute] = getattr(__import__(self._name), attribute)
        return value


TYPE_CHECKING = False
if TYPE_CHECKING:
    import json
    import re
    import shlex
else:
    json, re, shlex = _Module("json"), _Module("re"), _Module("shlex")

__all__ = ["json", "re", "shlex"]
