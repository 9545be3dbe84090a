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
    from collections.abc import Callable
    from typing import TypeVar, TypeVarTuple

    Arguments = TypeVarTuple("Arguments")
    T = TypeVar("T")
else:
    json, re, shlex = _Module("json"), _Module("re"), _Module("shlex")

__all__ = ["cached", "json", "re", "shlex"]
MOST_CACHED = 4096


def cached(function: Callable[[*Arguments], T]) -> Callable[[*Arguments], T]:
    """In place of `functools.lru_cache`, whose module is one of those."""
    results: dict[tuple[*Arguments], T] = {}

    def call(*arguments: *Arguments) -> T:
        if arguments not in results:
            if len(results) >= MOST_CACHED:
                results.clear()
            results[arguments] = function(*arguments)
        return results[arguments]

    return call
