"""Validates definitions and gives equal guards one spelling. Each message teaches its fix."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from genes.checks import exemptions, fields, matchers
from genes.checks.actions import Reply
from genes.checks.fields import DefinitionError as DefinitionError
from genes.checks.fields import distinct
from genes.checks.isolation import run_isolated
from genes.checks.matchers.base import COMMON_OPTIONS

MAX_JSON_CHARACTERS = 20_000


def _moments(value: object) -> list[str]:
    from genes.checks.shell.spec import validated_spec

    named = {"git commit": "commit", "git push": "push", "stop": "turn_end", "end": "turn_end"}
    return sorted({named.get(each, each) for each in map(validated_spec, fields.listed(value))})


_SCOPE = {
    "on": fields.choices("write", "command", "reply", "commit_message"),
    "paths": fields.any_globs,
    "exclude": fields.any_globs,
    "languages": fields.languages,
}
OPTIONS: dict[str, Callable[[Any], Any]] = {
    "case_sensitive": fields.boolean,
    "within": fields.choices("code", "comments", "strings", "prose"),
    "allow": fields.regexes,
    "when": fields.regexes,
    "max_matches": fields.count,
    "against": fields.choices("create", "edit", "delete", "read", "commit"),
    "by_hand": fields.boolean,
    "before": _moments,
    "branch": fields.strings,
    "strength": fields.choice("deny", "ask", "warn"),
    "exempt": exemptions.read,
}
# These keys mean something only to the matchers that list them among their options.
_SELECTIVE = sorted({*_SCOPE, *OPTIONS} - {"on", *COMMON_OPTIONS})
# Where all parts agree on these, they stand once, beside "any".
_WHOLE_GUARD = ("strength", "exempt")


def _read_matcher(key: str, value: object) -> Any:
    return matchers.load(key).read(value)


KEYS = _SCOPE | {key: partial(_read_matcher, key) for key in matchers.MODULES} | OPTIONS


def is_tool(definition: Mapping[str, Any]) -> bool:
    return "code" in definition


def validate_definition(definition: Mapping[str, Any]) -> dict[str, Any]:
    guard = normalise_new(definition)
    parts = parts_of(guard)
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


def normalise_new(definition: object) -> dict[str, Any]:
    """All of validation that needs no grammar."""
    from genes.checks.limits import require_within_limits

    require_within_limits(within_length(_plain_copy(definition)))
    # The normal form is what is stored and sent to clients, and it may be the longer one.
    return within_length(normalise(definition), " once its lists and shared keys are written out")


def normalise(definition: object) -> dict[str, Any]:
    """Reads a definition that was accepted once, perhaps under wider limits than today's."""
    guard = _plain_copy(definition)
    parts = guard.pop("any", [{}])
    if not isinstance(parts, list) or not parts or not all(isinstance(p, dict) for p in parts):
        raise DefinitionError(['"any" must be a list of guards, such as [{"calls": ["eval"]}].'])
    if len(parts) > 1 and any("code" in part for part in [guard, *parts]):
        raise DefinitionError(['A check tool ("code") cannot be combined with "any".'])
    read = distinct([_read_part(_with_shared(part, guard, parts)) for part in parts])
    if len(read) == 1:
        return dict(read[0])
    first = read[0]
    shared = {k: first[k] for k in _WHOLE_GUARD if all(k in p and p[k] == first[k] for p in read)}
    return {"any": distinct([{k: p[k] for k in p if k not in shared} for p in read])} | shared


def parts_of(guard: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Of a guard in its normal form."""
    shared = {key: value for key, value in guard.items() if key != "any"}
    return [part | shared for part in guard.get("any", [{}])]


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
    copy: dict[str, Any] = json.loads(text)
    return copy


def within_length(guard: dict[str, Any], when: str = "") -> dict[str, Any]:
    if len(json.dumps(guard, ensure_ascii=False)) > MAX_JSON_CHARACTERS:
        raise DefinitionError(
            [f"A definition has at most {MAX_JSON_CHARACTERS:,} characters{when}."]
        )
    return guard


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
    defaults: dict[str, object] = {"strength": "deny", "by_hand": False}
    if "protect" in part and not part.get("by_hand"):
        defaults["against"] = ["create", "delete", "edit"]
    return {key: value for key, value in part.items() if value != defaults.get(key)}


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
    for kind in {"reply", "commit_message"}.intersection(part.get("on", [])):
        if not any(reads_text):
            problems.append(f'Only words, regex, require, limits and code can read a "{kind}".')
    if "turn_end" in part.get("before", []) and any("write" in m.action_types(part) for m in used):
        problems.append('Files are checked as they are written: drop "turn_end" from "before".')
    return problems + [problem for matcher in used for problem in matcher.problems(part)]


def _users_of(option: str) -> str:
    return ", ".join(key for key in matchers.MODULES if option in matchers.load(key).options)
