"""Turns definitions into plain data that `marshal` stores and a hook searches without decoding.

Each matcher of each guard becomes one *check*. Checks that share a trigger share a `Bundle`.
"""

import marshal
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, Literal
from unicodedata import normalize

from genes.checks import literals
from genes.checks.definition import MATCHERS, DefinitionError, normalise
from genes.checks.globs import Glob, compile_globs
from genes.checks.haystack import Needs, key_of
from genes.checks.languages import WITH_CALLS, WITH_GRAMMAR

# Paths, exclusions, languages. An empty part restricts nothing.
Trigger = tuple[tuple[Glob, ...], tuple[Glob, ...], tuple[str, ...]]
# The genes, then for each way to hit a key to look up and its check's number.
Bundle = tuple[Trigger, list[int], list[tuple[bytes, int]]]
# {"write" | "command" | "reply": [Bundle], "checks": [bytes], "broken": {gene: why}}
CompiledChecks = dict[str, Any]

EVERYWHERE: Trigger = ((), (), ())
OPTIONS = ("case_sensitive", "within", "allow", "when", "max_matches", "against")
ALWAYS: Needs = [[]]
_CODE_MATCHERS = ("calls", "imports", "pattern", "rule")
_UNICODE_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")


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
            needs = _needs(kind, check)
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


def _checks(guard: dict[str, Any]) -> Iterator[tuple[str, Trigger, dict[str, Any]]]:
    for part in guard.get("any", [guard]):
        for matcher in MATCHERS:
            if matcher not in part or (matcher == "regex" and "words" in part):
                continue
            trigger = _file_trigger(matcher, part)
            check = _check(matcher, part, trigger)
            for kind in _action_types(matcher, part):
                if kind == "write":
                    yield kind, trigger, check
                else:
                    on_files = matcher == "protect" or matcher.startswith("name_")
                    yield kind, EVERYWHERE, check | ({"files": trigger} if on_files else {})


def _check(matcher: str, part: dict[str, Any], trigger: Trigger) -> dict[str, Any]:
    check = {key: part[key] for key in (matcher, *OPTIONS) if key in part} | {"matcher": matcher}
    if matcher == "words":
        check["regex"] = part.get("regex", [])  # One check, so that max_matches counts both.
        spellings = {normalize(form, words) for words in part["words"] for form in _UNICODE_FORMS}
        check["words"] = sorted(spellings.union(part["words"]))
    if matcher == "require" and "within" not in part:
        check["proofs"] = [literals.proof_of(regex) for regex in part["require"]]
    if "notebook" in trigger[2]:
        check["cells"] = True
    return check


def _action_types(matcher: str, part: dict[str, Any]) -> list[str]:
    if matcher == "commands":
        return ["command"]
    if matcher in ("protect", "name_must_not_match"):
        return ["write", "command"]
    if matcher in (*_CODE_MATCHERS, "name_must_match"):
        return ["write"]
    return list(part.get("on", ["write"]))


def _file_trigger(matcher: str, part: dict[str, Any]) -> Trigger:
    exclude = compile_globs(part.get("exclude", []))
    if matcher == "protect":
        return compile_globs(part["protect"]), exclude, ()
    languages = set(part.get("languages", ()))
    if "python" in languages and matcher in ("words", "regex", *_CODE_MATCHERS):
        languages.add("notebook")
    if matcher in _CODE_MATCHERS:
        supported = WITH_CALLS if matcher in ("calls", "imports") else WITH_GRAMMAR
        languages = (languages or set(supported)) & supported
    return compile_globs(part.get("paths", [])), exclude, tuple(sorted(languages))


def _needs(kind: str, check: dict[str, Any]) -> Needs:
    matcher = check["matcher"]
    if matcher in ("words", "regex"):
        phrases = [literals.phrase_needs(phrase) for phrase in check.get("words", [])]
        return phrases + [literals.regex_needs(regex) for regex in check["regex"]]
    if matcher in ("calls", "imports"):
        return [literals.whole_words(name) for name in check[matcher]]
    if matcher == "pattern":
        return [literals.pattern_needs(pattern) for pattern in check["pattern"]]
    if matcher == "rule":
        return [literals.rule_needs(check["rule"])]
    if matcher == "commands":
        return [literals.command_needs(entry) for entry in check["commands"]]
    if matcher == "protect" and kind == "command":
        return literals.protect_needs(check["files"][0], check.get("against", []))
    if matcher == "name_must_not_match" and kind == "command":
        return [literals.regex_needs(check[matcher])]
    if "when" in check:
        return [literals.regex_needs(regex) for regex in check["when"]]
    return ALWAYS
