"""One file for each kind of matcher. To add one, subclass `base.Matcher` and list its key here."""

from __future__ import annotations

from genes.checks.matchers.base import Matcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

# The module of each key, in the order of the reference. A hook loads only those that it needs.
MODULES = {
    "words": "text",
    "regex": "text",
    "require": "require",
    "calls": "calls",
    "imports": "imports",
    "pattern": "structure",
    "rule": "structure",
    "commands": "commands",
    "run_first": "order",
    "protect": "protect",
    "name_must_match": "names",
    "name_must_not_match": "names",
    "max_lines": "sizes",
    "max_line_length": "sizes",
    "max_words": "sizes",
    "max_characters": "sizes",
    "max_bytes": "sizes",
    "changes_with": "together",
    "max_changed_files": "change_size",
    "max_changed_lines": "change_size",
    "new_dependencies": "dependencies",
    "dropped_tests": "dropped_tests",
    "mcp": "mcp",
    "fetch": "fetch",
    "code": "tool",
}


def load(key: str) -> Matcher:
    module = __import__(f"{__name__}.{MODULES[key]}", fromlist=["MATCHERS"])
    defined: list[Matcher] = module.MATCHERS
    return next(matcher for matcher in defined if matcher.key == key)


def used_by(keys: Container[str]) -> list[Matcher]:
    """The matchers among the keys of a guard's part."""
    return [load(key) for key in MODULES if key in keys]
