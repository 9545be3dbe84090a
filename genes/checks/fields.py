"""Readers for the values in a definition. Each returns a normal form or raises ValueError."""

import ast
import re
import warnings
from collections.abc import Callable
from typing import Any

import re2

from genes.checks.command_spec import is_flag, read_spec
from genes.checks.globs import compile_globs
from genes.checks.languages import ALIASES, EXTENSIONS
from genes.checks.text import compile_regex

Reader = Callable[[Any], Any]
MAX_RULE_DEPTH = 12


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def string(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError(f"expected a string that is not blank, not {value!r:.60}")
    return value


def strings(value: object) -> list[str]:
    return sorted({string(item).strip() for item in listed(value)})


def phrases(value: object) -> list[str]:
    return sorted({" ".join(phrase.split()) for phrase in strings(value)})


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
    patterns = sorted({glob.replace("\\", "/") for glob in strings(value)})
    for glob in patterns:
        if glob.startswith(("~", "../", "!")) or glob[1:3] == ":/":
            raise ValueError(f"{glob!r} must be a glob inside the checkout, such as src/**")
    compile_globs(patterns)
    return patterns


def regex(value: object) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError(f"expected a regex as a string, not {value!r:.60}")
    if "\b" in value:
        raise ValueError(r'it holds a backspace: in JSON a word boundary is written "\\b"')
    try:
        compile_regex(value)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise ValueError(f"{value!r:.200} is not valid RE2 ({reason:.200}){_hint(value)}") from None
    return value


def _hint(regex: str) -> str:
    if re.search(r"\(\?<?[=!]", regex):
        return '; RE2 has no lookaround, so match broadly and put the exceptions in "allow"'
    if re.search(r"\\[uU]", regex):
        return r"; write a code point as \x{1F600}"
    if "\\Z" in regex:
        return r"; the end of the text is \z"
    return "; RE2 has no backreferences" if re.search(r"\\[1-9]", regex) else ""


def regexes(value: object) -> list[str]:
    return sorted({regex(item) for item in listed(value)})


def call_names(value: object) -> list[str]:
    names = {name.removesuffix("()").removeprefix("new ") for name in strings(value)}
    for name in names:
        if not re.fullmatch(r"[\w$@*.:!?>\\/-]+", name) or not re.search(r"\w", name):
            raise ValueError(
                f"{name!r:.80} is not a name such as print, time.sleep or .unwrap; "
                'to match arguments, use "pattern"'
            )
    return sorted({name[1:] if name.startswith("*.") else name for name in names})


def module_names(value: object) -> list[str]:
    for name in strings(value):
        if not re.fullmatch(r"[\w$@~*.:+\\/-]+", name):
            raise ValueError(f"{name!r:.80} is not a module name such as lodash or os.path")
    return strings(value)


def rule(value: object) -> dict[str, Any]:
    if not isinstance(value, dict) or not value:
        raise ValueError('expected an ast-grep rule object, such as {"kind": "except_clause"}')
    level: list[Any] = [value]
    for _ in range(MAX_RULE_DEPTH):
        inner = [v for item in level for v in (item.values() if isinstance(item, dict) else item)]
        level = [item for item in inner if isinstance(item, dict | list)]
    if level:
        raise ValueError(f"a rule nests at most {MAX_RULE_DEPTH} deep")
    return value


def command(value: object) -> str:
    text = string(value).strip()
    spec = read_spec(text)
    if not all(map(all, [spec.programs, *spec.words])) or re.search(r"\s(&&|;|>>?)\s", text):
        raise ValueError(
            f"{text!r:.80} must be one command, with alternatives written a|b without spaces; "
            'for a pipe, use {"run": "curl", "piped_to": "sh"}'
        )
    if is_flag(spec.programs[0]):
        raise ValueError(f"{text!r:.80} must start with a program, or with * for any program")
    return text if re.search("[\"']", text) else " ".join(text.split())


def flag(value: object) -> str:
    flags = sorted({flag for item in strings(value) for flag in item.split("|")})
    if not all(map(is_flag, flags)):
        raise ValueError("expected a flag with its dashes, such as -m|--message")
    return "|".join(flags)


def code(value: object) -> str:
    source = string(value)
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"this is not valid Python: {error}") from None
    if not any(isinstance(node, ast.FunctionDef) and node.name == "check" for node in module.body):
        raise ValueError("define `def check(action):` and return a list of (line, message) pairs")
    return source
