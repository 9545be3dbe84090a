"""Readers for the values in a definition. Each returns a normal form or raises ValueError."""

from __future__ import annotations

from genes.checks.globs import compile_globs, expand_braces
from genes.checks.languages import ALIASES, EXTENSIONS
from learning.errors import InvalidInput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    Reader = Callable[[Any], Any]

MAX_UNKNOWN_KEYS_NAMED = 5
MAX_GLOBS = 2000


class DefinitionError(InvalidInput):
    def __init__(self, problems: list[str]) -> None:
        super().__init__(" ".join(problems))
        self.problems = problems


def read_keys(given: dict[str, Any], readers: Mapping[str, Reader]) -> dict[str, Any]:
    unknown = [key for key in given if key not in readers]
    problems = [_unknown_key(key, readers) for key in unknown[:MAX_UNKNOWN_KEYS_NAMED]]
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


def _unknown_key(key: str, readers: Mapping[str, Reader]) -> str:
    from difflib import get_close_matches

    guess = get_close_matches(key, readers, n=1)
    advice = f'Did you mean "{guess[0]}"?' if guess else f"The keys are: {', '.join(readers)}."
    return f'There is no key "{key[:60]}" here. {advice}'


def distinct(items: list[Any]) -> list[Any]:
    import json

    by_text = {json.dumps(item, sort_keys=True): item for item in items}
    return [by_text[text] for text in sorted(by_text)]


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def string(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError(f"expected a string that is not blank, not {value!r:.60}")
    return value


def strings(value: object) -> list[str]:
    return sorted({string(item).strip() for item in listed(value)})


def boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false")
    return value


def count(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not 0 <= value < 10**12:
        raise ValueError("expected a whole number, 0 or more")
    return value


def position(value: object) -> int:
    if count(value) == 0:
        raise ValueError("the first argument is number 1")
    return count(value)


def choices(*offered: str) -> Reader:
    def read(value: object) -> list[str]:
        if not set(strings(value)) <= set(offered):
            raise ValueError(f"choose from {', '.join(offered)}")
        return strings(value)

    return read


def choice(*offered: str) -> Reader:
    def read(value: object) -> str:
        if value not in offered:
            raise ValueError(f"choose one of {', '.join(offered)}")
        return str(value)

    return read


def languages(value: object) -> list[str]:
    names = {name.lower() for name in strings(value)}
    names = {name if name in EXTENSIONS else ALIASES.get(name, name) for name in names}
    if unknown := ", ".join(sorted(names - EXTENSIONS.keys())):
        raise ValueError(
            f'{unknown:.80} is not known; select such files with "paths", such as ["*.ext"], '
            f"or choose from {', '.join(EXTENSIONS)}"
        )
    return sorted(names)


def globs(value: object) -> list[str]:
    limit_globs(value)
    return any_globs(value)


def limit_globs(value: object) -> None:
    total = 0
    for glob in listed(value):
        if (total := total + len(expand_braces(str(glob)))) > MAX_GLOBS:
            raise ValueError(f"the globs have more than {MAX_GLOBS:,} alternatives together")


def any_globs(value: object) -> list[str]:
    patterns = sorted({glob.replace("\\", "/") for glob in strings(value)})
    for glob in patterns:
        if glob.startswith(("~", "../", "!")) or glob[1:3] == ":/":
            raise ValueError(f"{glob!r} must be a glob inside the checkout, such as src/**")
    compile_globs(patterns)
    return patterns


def regex(value: object) -> str:
    from genes.checks.regexes import validated

    return validated(value)


def regexes(value: object) -> list[str]:
    return sorted({regex(item) for item in listed(value)})
