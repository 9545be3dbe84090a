"""Turns definitions into plain data that `marshal` stores and a hook searches without decoding.

Each matcher of each guard becomes one *check*. Checks that share a trigger share a *bundle*.
"""

import marshal
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from genes.checks import literals, matchers
from genes.checks.definition import OPTIONS, DefinitionError, normalise, parts_of
from genes.checks.document import Check
from genes.checks.globs import compile_globs, exactly
from genes.checks.haystack import Needs, key_of
from genes.checks.matchers.base import Matcher, Part
from genes.checks.trigger import EVERYWHERE, Trigger

# "checks": [bytes]; "broken": {gene: why}; "history": whether any check reads it; "triggers": the
# files that any check reads; "protected": the names that may be links to protected files. Under
# each type of action, its bundles: a trigger, its genes, and an index from a key to look up to a
# way to hit, which is stored with the numbers of its checks.
CompiledChecks = dict[str, Any]
Way = tuple[tuple[bytes, ...], ...]

_CHANGES_AT = {"turn_end": ("change", "uncommitted"), "commit": ("commit", "uncommitted")}
_COMMITTING: Needs = [[[b"git"], [b" commit ", b" merge "]]]


def compile_checks(definitions: Mapping[int, Mapping[str, Any]]) -> CompiledChecks:
    """A definition that cannot be read is reported as unchecked, and spoils no other."""
    compiled: CompiledChecks = {"checks": [], "broken": {}, "history": False}
    genes: dict[tuple[str, Trigger], set[int]] = defaultdict(set)
    ways: dict[tuple[str, Trigger], dict[Way, list[int]]] = defaultdict(lambda: defaultdict(list))
    triggers: set[Trigger] = set()
    protected: set[str] = set()
    for gene, definition in definitions.items():
        try:
            guard = normalise(definition)
        except DefinitionError as error:
            compiled["broken"][gene] = str(error)
            continue
        for kind, needs, check in _checks(guard):
            bundle = kind, check["files"] if kind in ("write", "committed_write") else EVERYWHERE
            genes[bundle].add(gene)
            for way in needs:
                ways[bundle][tuple(map(tuple, way))].append(len(compiled["checks"]))
            compiled["checks"].append(marshal.dumps((gene, check)))
            compiled["history"] |= "history" in check
            protected.update(check.get("names", ()))
            if kind in ("write", "committed_write", "check"):
                triggers.add(check["files"])
    for (kind, trigger), members in genes.items():
        index = list(_index(ways[kind, trigger]))
        compiled.setdefault(kind, []).append((trigger, sorted(members), index))
    return compiled | {"triggers": sorted(triggers), "protected": sorted(protected)}


def _index(ways: dict[Way, list[int]]) -> Iterator[tuple[bytes, bytes]]:
    """Guards of one kind share most of their ways, so a hook tests each way only once."""
    for way, numbers in ways.items():
        stored = marshal.dumps((way, numbers))
        keys = literals.rarest([[key_of(literal) for literal in group] for group in way])
        yield from ((key, stored) for key in sorted(set(keys)))


def _checks(guard: Part) -> Iterator[tuple[str, Needs, Check]]:
    for part in parts_of(guard):
        for matcher in matchers.used_by(part):
            check = _check(matcher, part)
            for kind in matcher.action_types(part):
                yield from _routes(matcher, kind, check)


def _routes(matcher: Matcher, kind: str, check: Check) -> Iterator[tuple[str, Needs, Check]]:
    """The types of action in which a check meets what it reads."""
    needs = matcher.needs(kind, check)
    per_program = check | {"per_program": kind}
    if kind == "command" and matcher.parses_commands:
        yield kind, needs, per_program
    elif kind == "commit_message":
        yield kind, needs, check
        yield "command", _COMMITTING, per_program | {"needs": needs}
    elif kind == "whole_change":
        before = check.get("before", ["commit", "turn_end"])
        kinds = {"check"}.union(*(_CHANGES_AT.get(moment, ()) for moment in before))
        yield from ((kind, needs, check) for kind in sorted(kinds))
        if needs := _moment_needs(before):
            yield "command", needs, check | {"per_program": "change", "before": before}
    elif kind == "write" and "before" in check:
        yield "committed_write", needs, check
        yield "command", _moment_needs(check["before"]), per_program
    else:
        yield kind, needs, check


def _moment_needs(moments: list[str]) -> Needs:
    from genes.checks.shell.matching import moment_needs

    return moment_needs(moments)


def _check(matcher: Matcher, part: Part) -> Check:
    languages = tuple(sorted(matcher.languages(part)))
    exempt = [exactly(each["path"]) for each in part.get("exempt", []) if "line" not in each]
    exclude = (*compile_globs(part.get("exclude", [])), *exempt)
    flags = {"cells": "notebook" in languages, "quick": matcher.is_quick}
    return {
        "matcher": matcher.key,
        "files": (compile_globs(matcher.paths(part)), exclude, languages),
        **{key: part[key] for key in OPTIONS if key in part and matcher.takes(key)},
        **{flag: True for flag, is_set in flags.items() if is_set},
        **matcher.compile(part),
    }
