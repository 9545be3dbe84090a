"""What the rest of GeneTree asks of a definition, and the changes that people commonly make."""

from collections.abc import Mapping, Sequence
from typing import Any

from genes.checks import matchers
from genes.checks.definition import (
    DefinitionError,
    normalise,
    normalise_new,
    parts_of,
    within_length,
)
from genes.checks.engine import STRENGTHS
from genes.checks.fields import distinct
from genes.checks.languages import globs_of
from genes.checks.matchers.base import Matcher, Part


def paths_of(definition: Mapping[str, Any]) -> list[str]:
    """Globs for the files that a guard is about. With none, it may bear on any work."""
    try:
        parts = parts_of(normalise(definition))
    except DefinitionError:
        return []
    scopes = [_paths(matcher, part) for part in parts for matcher in matchers.used_by(part)]
    return sorted({glob for scope in scopes for glob in scope}) if all(scopes) else []


def _paths(matcher: Matcher, part: Part) -> list[str]:
    if not matcher.takes("exclude") or part.get("on", ["write"]) != ["write"]:
        return []
    if paths := part.get("protect" if matcher.key == "protect" else "paths"):
        return [] if any(path.startswith("~/") for path in paths) else list(paths)
    return [glob for language in part.get("languages", []) for glob in globs_of(language)]


def with_paths(
    definition: Mapping[str, Any], paths: Sequence[str], *, override: bool = False
) -> dict[str, Any]:
    """In each part that reads files. One with paths of its own keeps them, unless `override`."""

    def scoped(part: Part) -> dict[str, Any]:
        takes_paths = any(matcher.takes("paths") for matcher in matchers.used_by(part))
        fits = takes_paths and "write" in part.get("on", ["write"])
        return (
            {**part, "paths": list(paths)}
            if fits and (override or "paths" not in part)
            else {**part}
        )

    return normalise_new({"any": list(map(scoped, parts_of(normalise_new(definition))))})


def strength_of(definition: Mapping[str, Any]) -> str:
    """That of its strongest part."""
    strengths = {part.get("strength", "deny") for part in parts_of(definition)}
    return next(strength for strength in STRENGTHS if strength in strengths)


def with_strength(definition: Mapping[str, Any], strength: str) -> dict[str, Any]:
    return _in_every_part(definition, strength=strength)


def exemptions_of(definition: Mapping[str, Any]) -> list[dict[str, str]]:
    parts = parts_of(normalise(definition))
    return distinct([exemption for part in parts for exemption in part.get("exempt", [])])


def with_exemption(definition: Mapping[str, Any], path: str, line: str = "") -> dict[str, Any]:
    """Exempts a file, or the line with this text in it. A hit's path and excerpt will do."""
    exemptions = [*exemptions_of(definition), {"path": path, "line": line}]
    return within_length(with_exemptions(definition, exemptions), ", with its exemptions")


def with_exemptions(
    definition: Mapping[str, Any], exemptions: list[dict[str, str]]
) -> dict[str, Any]:
    """In place of those that it has."""
    return _in_every_part(definition, exempt=exemptions)


def _in_every_part(definition: Mapping[str, Any], **keys: object) -> dict[str, Any]:
    return normalise({"any": [part | keys for part in parts_of(normalise(definition))]})
