"""Compare two guards by their structure."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from genes.checks.action_json import parse_action
from genes.checks.compiled import compile_checks
from genes.checks.engine import run_checks
from genes.checks.globs import compile_globs, matches
from genes.language.draft import Draft, Json
from genes.language.guards.builder import LISTED_MATCHERS, verified
from genes.language.guards.parts import Check
from genes.language.relations.relation import Relation

_SCOPE_KEYS = ("paths", "languages")
# The same guard with another value for one of these is a change of mind.
_TERMS = ("exclude", "strength", "max_")


@dataclass(frozen=True)
class Matcher:
    """One thing that a guard looks for, and where."""

    what: str
    options: str
    paths: tuple[str, ...]
    languages: tuple[str, ...]

    def covers(self, other: "Matcher") -> bool:
        """Whether it surely hits wherever the other does."""
        if (self.what, self.options) != (other.what, other.options):
            return False
        paths = all(any(_holds(glob, path) for glob in self.paths) for path in other.paths)
        languages = set(other.languages) <= set(self.languages)
        return (not self.paths or (bool(other.paths) and paths)) and (
            not self.languages or (bool(other.languages) and languages)
        )


def relate_definitions(old: Json, new: Json, *, states_exception: bool = False) -> Relation:
    before, after = matchers_of(old), matchers_of(new)
    if all(any(a.covers(b) for a in before) for b in after):
        return Relation.DUPLICATE
    if any(a.covers(b) or b.covers(a) for a in before for b in after):
        return Relation.OVERLAP
    differing = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
    if differing == {"exclude"} and not states_exception:
        # An author leaves out the usual files unasked, which is no change of mind.
        is_wider = set(old.get("exclude", ())) <= set(new.get("exclude", ()))
        return Relation.DUPLICATE if is_wider else Relation.OVERLAP
    limits = [{key for key in each if key.startswith("max_")} for each in (old, new)]
    changes_terms = all(key.startswith(_TERMS) for key in differing) and limits[0] == limits[1]
    return Relation.OPPOSITE if changes_terms else Relation.UNRELATED


def forbids_choice_of(one: Draft, other: Draft) -> bool:
    """Whether one guard hits what the other calls right, or the tool that it prescribes."""
    named = {each for each in (one.definition or {}).get("commands", ()) if isinstance(each, str)}
    if named:
        prescribed = other.sentence.lower().replace("`", "").replace(",", " ").rstrip(".").split()
        return any(command.split()[0] in prescribed for command in named)
    return _passing(one.definition or {}, other.compliant) != other.compliant


def joint_guard(drafts: list[Draft]) -> Check | None:
    """One guard that hits wherever any of these does, with the samples that still hold."""
    definitions = [draft.definition for draft in drafts if draft.definition]
    violating = tuple(sample for draft in drafts for sample in draft.violating)
    compliant = tuple(sample for draft in drafts for sample in draft.compliant)
    for definition in definitions:
        compliant = _passing(definition, compliant)
    parts = [part for definition in definitions for part in _parts_of(definition)]
    return verified([Check(part, violating, compliant) for part in parts])


def matchers_of(definition: Json) -> list[Matcher]:
    return [matcher for part in _parts_of(definition) for matcher in _matchers(part)]


def _parts_of(definition: Json) -> list[Json]:
    shared = {key: value for key, value in definition.items() if key not in ("any", "exempt")}
    return [shared | part for part in definition.get("any", [{}])]


def _matchers(part: Json) -> Iterator[Matcher]:
    scope = [tuple(part.get(key, ())) for key in _SCOPE_KEYS]
    listed = [key for key in (*LISTED_MATCHERS, "require") if key in part]
    rest = {key: part[key] for key in part if key not in (*_SCOPE_KEYS, *listed)}
    options = json.dumps(rest, sort_keys=True)
    if not listed or "rule" in rest:
        yield Matcher("", options, *scope)
    for key in listed:
        for each in part[key]:
            yield Matcher(json.dumps([key, each], sort_keys=True), options, *scope)


def _holds(glob: str, path: str) -> bool:
    try:
        return glob == path or matches(compile_globs([glob]), path.lstrip("/"))
    except ValueError:  # A rule's words can spell a glob with more alternatives than any guard has.
        return False


def _passing(definition: Json, actions: tuple[Json, ...]) -> tuple[Json, ...]:
    """The actions that the definition lets through."""
    compiled = compile_checks({0: definition})
    return tuple(each for each in actions if not run_checks(compiled, parse_action(each)).hits)
