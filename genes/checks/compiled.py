"""Turns definitions into plain data that `marshal` stores and a hook searches without decoding.

Each matcher of each guard becomes one *check*. Checks that share a trigger share a `Bundle`.
"""

import marshal
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from genes.checks import literals, matchers
from genes.checks.definition import DefinitionError, normalise
from genes.checks.document import Check
from genes.checks.globs import compile_globs
from genes.checks.haystack import Needs, key_of
from genes.checks.matchers.base import Matcher, Part
from genes.checks.trigger import EVERYWHERE, Trigger

# The genes, then for each way to hit a key to look up and its check's number.
Bundle = tuple[Trigger, list[int], list[tuple[bytes, int]]]
# {"write" | "command" | "reply": [Bundle], "checks": [bytes], "broken": {gene: why}}
CompiledChecks = dict[str, Any]

OPTIONS = ("case_sensitive", "within", "allow", "when", "max_matches", "against")


def compile_checks(definitions: Mapping[int, Mapping[str, Any]]) -> CompiledChecks:
    """A definition that cannot be read is reported as unchecked, and spoils no other."""
    compiled: CompiledChecks = {"write": [], "command": [], "reply": [], "checks": [], "broken": {}}
    genes: dict[tuple[str, Trigger], set[int]] = defaultdict(set)
    keys: dict[tuple[str, Trigger], list[tuple[bytes, int]]] = defaultdict(list)
    for gene, definition in definitions.items():
        try:
            guard = normalise(definition)
        except DefinitionError as error:
            compiled["broken"][gene] = str(error)
            continue
        for kind, trigger, check in _checks(guard):
            needs = matchers.load(check["matcher"]).needs(kind, check)
            number = len(compiled["checks"])
            compiled["checks"].append(marshal.dumps((gene, needs, check)))
            genes[kind, trigger].add(gene)
            keys[kind, trigger] += [(key, number) for key in _keys(needs)]
    for (kind, trigger), members in genes.items():
        compiled[kind].append((trigger, sorted(members), keys[kind, trigger]))
    return compiled


def _keys(needs: Needs) -> list[bytes]:
    by_way = [[[key_of(literal) for literal in group] for group in way] for way in needs]
    return sorted({key for way in by_way for key in literals.rarest(way)})


def _checks(guard: Part) -> Iterator[tuple[str, Trigger, Check]]:
    for part in guard.get("any", [guard]):
        for matcher in matchers.used_by(part):
            check = _check(matcher, part)
            for kind in matcher.action_types(part):
                yield kind, check["files"] if kind == "write" else EVERYWHERE, check


def _check(matcher: Matcher, part: Part) -> Check:
    languages = tuple(sorted(matcher.languages(part)))
    files = compile_globs(matcher.paths(part)), compile_globs(part.get("exclude", [])), languages
    flags = {"cells": "notebook" in languages, "quick": matcher.is_quick}
    return {
        "matcher": matcher.key,
        "files": files,
        **{key: part[key] for key in OPTIONS if key in part},
        **{flag: True for flag, is_set in flags.items() if is_set},
        **matcher.compile(part),
    }
