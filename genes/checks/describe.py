"""Says in plain words what a definition does, for people who review it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

_ON_FILES = {
    "calls": "a call to {}",
    "imports": "an import of {}",
    "pattern": "code shaped like {}",
    "name_must_match": "a new file whose name does not match {}",
    "name_must_not_match": "a new file whose name matches {}",
}
_ON_TEXT = {"words": "the wording {}", "regex": "text that matches {}", "require": "the lack of {}"}
_LIMITS = {
    "max_lines": "more than {:,} lines",
    "max_line_length": "a line longer than {:,} characters",
    "max_words": "more than {:,} words",
    "max_characters": "more than {:,} characters",
    "max_bytes": "more than {:,} bytes",
}
_COMMAND_CONDITIONS = {
    "without": "without {}",
    "unless_via": "other than through {}",
    "piped_to": "piped to {}",
    "cwd": "in {}",
}
_CHANGES = {"create": "creating", "edit": "editing", "delete": "deleting", "read": "reading"}


def describe(definition: Mapping[str, Any]) -> str:
    return " ".join(_describe_part(part) for part in definition.get("any", [definition]))


def _describe_part(part: Mapping[str, Any]) -> str:
    caught = [f"running {_command(entry)}" for entry in part.get("commands", [])]
    if "protect" in part:
        changes = _either(_CHANGES[change] for change in part.get("against", list(_CHANGES)[:3]))
        caught.append(f"{changes} {_quoted(part['protect'])}{_exclusions(part)}")
    on_files = [text.format(_quoted(part[key])) for key, text in _ON_FILES.items() if key in part]
    if "rule" in part:
        on_files.append(f"code that matches the rule `{json.dumps(part['rule'])}`")
    if on_files:
        caught.append(f"{_either(on_files)} in {_files(part)}")
    if on_text := list(_text_matchers(part)):
        places = {"write": _files(part), "command": "commands", "reply": "replies"}
        caught.append(
            f"{_either(on_text)} in {_either(map(places.get, part.get('on', ['write'])))}"
        )
    return f"Catches {'; '.join(caught)}{''.join(_qualifiers(part))}."


def _text_matchers(part: Mapping[str, Any]) -> Iterator[str]:
    yield from (text.format(_quoted(part[key])) for key, text in _ON_TEXT.items() if key in part)
    yield from (text.format(part[key]) for key, text in _LIMITS.items() if key in part)
    if "code" in part:
        yield "whatever its Python function reports"


def _qualifiers(part: Mapping[str, Any]) -> Iterator[str]:
    if "within" in part:
        yield f", looking only at {' and '.join(part['within'])}"
    if "max_matches" in part:
        yield f", beyond {part['max_matches']:,} matches"
    if "case_sensitive" in part:
        yield ", in exactly this letter case" if part["case_sensitive"] else ", in any letter case"
    if "when" in part:
        yield f", when the text contains {_quoted(part['when'])}"
    if "allow" in part:
        yield f", except where {_quoted(part['allow'])} matches"


def _command(entry: str | Mapping[str, Any]) -> str:
    if isinstance(entry, str):
        return _quoted(entry)
    words = [_quoted(entry["run"])]
    words += [
        text.format(_quoted(entry[k])) for k, text in _COMMAND_CONDITIONS.items() if k in entry
    ]
    subject = f"argument {entry['argument']}" if "argument" in entry else "an argument"
    subject = f"the value of `{entry['flag']}`" if "flag" in entry else subject
    for key, verb in ("must_match", "does not match"), ("must_not_match", "matches"):
        if key in entry:
            words.append(f"when {subject} {verb} {_quoted(entry[key])}")
    return " ".join(words)


def _files(part: Mapping[str, Any]) -> str:
    files = f"{_either(part['languages'])} files" if "languages" in part else "files"
    if "paths" in part:
        files += f" matching {_quoted(part['paths'])}"
    return ("any file" if files == "files" else files) + _exclusions(part)


def _exclusions(part: Mapping[str, Any]) -> str:
    return f" (but not {_quoted(part['exclude'])})" if "exclude" in part else ""


def _quoted(value: str | list[str]) -> str:
    return _either(f"`{item}`" for item in ([value] if isinstance(value, str) else value))


def _either(items: Iterable[object]) -> str:
    *first, last = map(str, items)
    return f"{', '.join(first)} or {last}" if first else last
