"""Validates definitions and gives equal guards one spelling. Each message teaches its fix."""

import json
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from genes.checks import fields
from genes.checks.actions import Reply
from genes.checks.fields import Reader
from genes.checks.isolation import run_isolated
from genes.checks.languages import WITH_CALLS, WITH_GRAMMAR, grammars_of
from learning.errors import InvalidInput

MAX_JSON_CHARACTERS = 20_000

MATCHERS: dict[str, Reader] = {
    "words": fields.phrases,
    "regex": fields.regexes,
    "require": fields.regexes,
    "calls": fields.call_names,
    "imports": fields.module_names,
    "pattern": fields.strings,
    "rule": fields.rule,
    "commands": lambda value: _commands(value),
    "protect": fields.globs,
    "name_must_match": fields.regex,
    "name_must_not_match": fields.regex,
    "max_lines": fields.count,
    "max_line_length": fields.count,
    "max_words": fields.count,
    "max_characters": fields.count,
    "max_bytes": fields.count,
    "code": fields.code,
}
_KEYS: dict[str, Reader] = {
    "on": fields.choices("write", "command", "reply"),
    "paths": fields.globs,
    "exclude": fields.globs,
    "languages": fields.languages,
    **MATCHERS,
    "case_sensitive": fields.boolean,
    "within": fields.choices("code", "comments", "strings", "prose"),
    "allow": fields.regexes,
    "when": fields.regexes,
    "max_matches": fields.count,
    "against": fields.choices("create", "edit", "delete", "read"),
}
_COMMAND_KEYS: dict[str, Reader] = {
    "run": fields.command,
    "without": fields.strings,
    "unless_via": fields.strings,
    "piped_to": fields.command,
    "cwd": fields.globs,
    "flag": fields.flag,
    "argument": fields.position,
    "must_match": fields.regex,
    "must_not_match": fields.regex,
}
_LIMITS = {"max_lines", "max_line_length", "max_words", "max_characters", "max_bytes"}
_READS_ANY_ACTION = {"words", "regex", "require", "code", *_LIMITS}
_LOCATED = {"words", "regex", "calls", "imports", "pattern", "rule", "max_line_length"}
# The matchers that give each option a meaning.
_OPTIONS = {
    "within": {"words", "regex", "require", "when", "calls", "imports", "pattern", "rule"},
    "allow": {"commands", "protect", *_LOCATED},
    "when": set(MATCHERS) - {"protect"},
    "max_matches": {"words", "regex"},
    "against": {"protect"},
    "paths": set(MATCHERS) - {"commands", "protect"},
    "languages": set(MATCHERS) - {"commands", "protect"},
    "exclude": set(MATCHERS) - {"commands"},
}


class DefinitionError(InvalidInput):
    def __init__(self, problems: list[str]) -> None:
        super().__init__(" ".join(problems))
        self.problems = problems


def is_tool(definition: Mapping[str, Any]) -> bool:
    return "code" in definition


def validate_definition(definition: Mapping[str, Any]) -> dict[str, Any]:
    guard = normalise(definition)
    problems = [problem for part in guard.get("any", [guard]) for problem in _rule_problems(part)]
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
    read = _distinct([_read_part(_with_shared(part, guard, parts)) for part in parts])
    return read[0] if len(read) == 1 else {"any": read}


def _with_shared(
    part: dict[str, Any], shared: dict[str, Any], parts: list[dict[str, Any]]
) -> dict[str, Any]:
    """A key beside "any" goes to the parts that can use it."""
    if twice := sorted(part.keys() & shared.keys()):
        raise DefinitionError([f'Put "{twice[0]:.60}" either beside "any" or in its parts.'])

    def uses(key: str, some_part: dict[str, Any]) -> bool:
        return key not in _OPTIONS or bool((shared | some_part).keys() & _OPTIONS[key])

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


def _distinct(items: list[Any]) -> list[Any]:
    by_text = {json.dumps(item, sort_keys=True): item for item in items}
    return [by_text[text] for text in sorted(by_text)]


def _read_keys(given: dict[str, Any], readers: dict[str, Reader]) -> dict[str, Any]:
    problems = [_unknown_key(key, readers) for key in given if key not in readers]
    read = {}
    for key, reader in readers.items():
        try:
            if given.get(key) not in (None, []):
                read[key] = reader(given[key])
        except ValueError as error:
            problems.append(f'"{key}": {error}.')
        except DefinitionError as error:
            problems += [f'In "{key}": {problem}' for problem in error.problems]
    if problems:
        raise DefinitionError(problems)
    return read


def _unknown_key(key: str, readers: dict[str, Reader]) -> str:
    if key in _COMMAND_KEYS and readers is _KEYS:
        return f'"{key}" belongs inside an entry of "commands": [{{"run": "...", "{key}": ...}}].'
    guess = get_close_matches(key, readers, n=1)
    advice = f'Did you mean "{guess[0]}"?' if guess else f"The keys are: {', '.join(readers)}."
    return f'There is no key "{key[:60]}" here. {advice}'


def _read_part(given: dict[str, Any]) -> dict[str, Any]:
    part = _read_keys(_with_exclusions_apart(given), _KEYS)
    if problems := _combination_problems(part):
        raise DefinitionError(problems)
    if part.get("on") == ["write"] or not part.keys() & _READS_ANY_ACTION:
        part.pop("on", None)
    if part.get("against") == ["create", "delete", "edit"]:
        del part["against"]
    return part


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
    matchers = part.keys() & MATCHERS
    if not matchers:
        return [f"A guard needs at least one matcher: {', '.join(MATCHERS)}."]
    problems = [
        f'"{option}" has no effect here: it works with {", ".join(sorted(users))}.'
        for option, users in _OPTIONS.items()
        if option in part and not part.keys() & users
    ]
    if "code" in part and len(matchers) > 1:
        problems.append('A check tool ("code") cannot have other matchers.')
    reads_no_file = "write" not in part.get("on", ["write"]) and matchers <= _READS_ANY_ACTION
    if reads_no_file and part.keys() & {"paths", "languages"}:
        problems.append('"paths" and "languages" select files: add "write" to "on", or drop them.')
    if "reply" in part.get("on", []) and not matchers & _READS_ANY_ACTION:
        problems.append('Only words, regex, require, limits and code can read a "reply".')
    return problems + _language_problems(part)


def _language_problems(part: dict[str, Any]) -> list[str]:
    problems, languages = [], set(part.get("languages", []))
    for matcher in part.keys() & {"calls", "imports", "pattern", "rule"}:
        supported = WITH_CALLS if matcher in ("calls", "imports") else WITH_GRAMMAR
        if unsupported := ", ".join(sorted(languages - supported)):
            problems.append(
                f'"{matcher}" cannot read {unsupported}: use "regex" with "within": ["code"].'
            )
        if not languages and matcher in ("pattern", "rule"):
            problems.append(f'"{matcher}" needs "languages", such as ["python"].')
    return sorted(problems)


def _commands(value: object) -> list[Any]:
    return _distinct([_command(entry) for entry in fields.listed(value)])


def _command(given: object) -> str | dict[str, Any]:
    entry = _read_keys(given if isinstance(given, dict) else {"run": given}, _COMMAND_KEYS)
    selectors = entry.keys() & {"flag", "argument"}
    if "run" not in entry:
        raise ValueError('each entry needs "run", such as {"run": "git push --force"}')
    if len(selectors) > 1:
        raise ValueError('use "flag" or "argument", not both')
    if selectors and not entry.keys() & {"must_match", "must_not_match"}:
        raise ValueError(
            '"flag" and "argument" pick the value for "must_match" or "must_not_match"; '
            'to ban a flag, write it in "run"'
        )
    return entry if len(entry) > 1 else str(entry["run"])


def _rule_problems(part: dict[str, Any]) -> list[str]:
    rules = [(f"pattern {p!r}", {"pattern": p}) for p in part.get("pattern", [])]
    if "rule" in part:
        rules.append(("rule", part["rule"]))
    tries = [(name, rule, language) for name, rule in rules for language in part["languages"]]
    checks = [
        {"matcher": "compiles", "rule": rule, "grammars": grammars_of(language)}
        for _, rule, language in tries
    ]
    return [
        f"The {name} does not work for {language}: {outcome}"
        for (name, _, language), outcome in zip(tries, run_isolated(checks, Reply("")), strict=True)
        if isinstance(outcome, str)
    ]
