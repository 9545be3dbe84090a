"""Validates definitions and gives equal guards one spelling. Each message teaches its fix."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

from genes.checks import fields, matchers
from genes.checks.actions import Reply
from genes.checks.fields import DefinitionError as DefinitionError
from genes.checks.fields import distinct
from genes.checks.isolation import run_isolated

MAX_JSON_CHARACTERS = 20_000

_SCOPE = {
    "on": fields.choices("write", "command", "reply"),
    "paths": fields.globs,
    "exclude": fields.globs,
    "languages": fields.languages,
}
_OPTIONS = {
    "case_sensitive": fields.boolean,
    "within": fields.choices("code", "comments", "strings", "prose"),
    "allow": fields.regexes,
    "when": fields.regexes,
    "max_matches": fields.count,
    "against": fields.choices("create", "edit", "delete", "read"),
}
# These keys mean something only to the matchers that list them among their options.
_SELECTIVE = sorted({*_SCOPE, *_OPTIONS} - {"on", "case_sensitive"})


def _read_matcher(key: str, value: object) -> Any:
    return matchers.load(key).read(value)


KEYS = _SCOPE | {key: partial(_read_matcher, key) for key in matchers.MODULES} | _OPTIONS


def is_tool(definition: Mapping[str, Any]) -> bool:
    return "code" in definition


def validate_definition(definition: Mapping[str, Any]) -> dict[str, Any]:
    guard = normalise(definition)
    parts = guard.get("any", [guard])
    trials = [each for p in parts for m in matchers.used_by(p) for each in m.trial_checks(p)]
    outcomes = run_isolated([check for _, check in trials], Reply(""))
    problems = [
        f"{failure}: {outcome}"
        for (failure, _), outcome in zip(trials, outcomes, strict=True)
        if isinstance(outcome, str)
    ]
    if problems:
        raise DefinitionError(problems)
    return guard


def normalise(definition: object) -> dict[str, Any]:
    """All of validation that needs no grammar."""
    guard = _plain_copy(definition)
    parts = guard.pop("any", [{}])
    if not isinstance(parts, list) or not parts or not all(isinstance(p, dict) for p in parts):
        raise DefinitionError(['"any" must be a list of guards, such as [{"calls": ["eval"]}].'])
    if len(parts) > 1 and any("code" in part for part in [guard, *parts]):
        raise DefinitionError(['A check tool ("code") cannot be combined with "any".'])
    read = distinct([_read_part(_with_shared(part, guard, parts)) for part in parts])
    return read[0] if len(read) == 1 else {"any": read}


def _with_shared(
    part: dict[str, Any], shared: dict[str, Any], parts: list[dict[str, Any]]
) -> dict[str, Any]:
    """A key beside "any" goes to the parts that can use it."""
    if twice := sorted(part.keys() & shared.keys()):
        raise DefinitionError([f'Put "{twice[0]:.60}" either beside "any" or in its parts.'])

    def uses(key: str, some_part: dict[str, Any]) -> bool:
        return key not in _SELECTIVE or _has_effect(key, shared | some_part)

    return part | {
        key: value
        for key, value in shared.items()
        if uses(key, part) or not any(uses(key, other) for other in parts)
    }


def _plain_copy(definition: object) -> dict[str, Any]:
    if not isinstance(definition, Mapping):
        raise DefinitionError(['A definition is a JSON object, such as {"calls": ["print"]}.'])
    try:
        text = json.dumps(dict(definition), ensure_ascii=False, allow_nan=False)
        text.encode()
    except (TypeError, ValueError, RecursionError):
        raise DefinitionError(["A definition must be plain JSON with valid Unicode."]) from None
    if len(text) > MAX_JSON_CHARACTERS:
        raise DefinitionError([f"A definition has at most {MAX_JSON_CHARACTERS:,} characters."])
    copy: dict[str, Any] = json.loads(text)
    return copy


def _has_effect(option: str, part: dict[str, Any]) -> bool:
    if option == "within" and "when" in part:
        return True
    return any(option in matcher.options for matcher in matchers.used_by(part))


def _read_part(given: dict[str, Any]) -> dict[str, Any]:
    if given.keys() - KEYS.keys():
        _refuse_entry_keys(given)
    part = fields.read_keys(_with_exclusions_apart(given), KEYS)
    if problems := _combination_problems(part):
        raise DefinitionError(problems)
    if part.get("on") == ["write"] or not _has_effect("on", part):
        part.pop("on", None)
    if part.get("against") == ["create", "delete", "edit"]:
        del part["against"]
    return part


def _refuse_entry_keys(given: dict[str, Any]) -> None:
    from genes.checks.matchers.commands import ENTRY_KEYS

    for key in sorted(given.keys() & ENTRY_KEYS.keys()):
        example = f'[{{"run": "...", "{key}": ...}}]'
        raise DefinitionError([f'"{key}" belongs inside an entry of "commands": {example}.'])


def _with_exclusions_apart(given: dict[str, Any]) -> dict[str, Any]:
    """Accepts the habit of writing an exclusion as "!glob"."""
    for key in "paths", "protect":
        globs = given.get(key) if isinstance(given.get(key), list) else []
        negated = [glob for glob in globs or [] if isinstance(glob, str) and glob.startswith("!")]
        if negated:
            exclude = fields.listed(given.get("exclude") or []) + [glob[1:] for glob in negated]
            given = given | {key: [g for g in given[key] if g not in negated], "exclude": exclude}
    return given


def _combination_problems(part: dict[str, Any]) -> list[str]:
    used = matchers.used_by(part)
    if not used:
        return [f"A guard needs at least one matcher: {', '.join(matchers.MODULES)}."]
    problems = [
        f'"{option}" has no effect here: it works with {_users_of(option)}.'
        for option in _SELECTIVE
        if option in part and not _has_effect(option, part)
    ]
    if "code" in part and len(used) > 1:
        problems.append('A check tool ("code") cannot have other matchers.')
    reads_text = ["on" in matcher.options for matcher in used]
    reads_no_file = "write" not in part.get("on", ["write"]) and all(reads_text)
    if reads_no_file and part.keys() & {"paths", "languages"}:
        problems.append('"paths" and "languages" select files: add "write" to "on", or drop them.')
    if "reply" in part.get("on", []) and not any(reads_text):
        problems.append('Only words, regex, require, limits and code can read a "reply".')
    return problems + [problem for matcher in used for problem in matcher.problems(part)]


def _users_of(option: str) -> str:
    return ", ".join(key for key in matchers.MODULES if option in matchers.load(key).options)
