"""Finds calls by name, in any language with a grammar, following import aliases."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ast_grep_py import SgNode

from genes.checks.globs import name_matches
from genes.checks.imports import dotted, imports_in
from genes.checks.source import Source, Span
from genes.checks.syntax import nodes_of, span_of

_CALL_KINDS = (
    *("call", "call_expression", "new_expression", "method_invocation", "invocation_expression"),
    *("object_creation_expression", "macro_invocation", "function_call", "builtin_function"),
    *("function_call_expression", "member_call_expression", "nullsafe_member_call_expression"),
    *("scoped_call_expression", "exit_statement", "constructor_expression"),
)
_ARGUMENT_KINDS = frozenset(
    {"(", "!", "arguments", "argument_list", "call_suffix", "constructor_suffix", "block"}
    | {"do_block", "template_string", "generator_expression", "initializer_list"}
)
_GLOBAL_SCOPES = (
    "window.",
    "globalThis.",
    "global.",
    "builtins.",
    "std.",
    "Kernel.",
    "Swift.",
    ".",
)
# Where a call needs parentheses: they follow, or the name is given an alias.
_AFTER_A_CALLED_NAME = {
    "python": r"[\s\\]*(?:\(|as\b)",
    "go": r"\s*[(\[/]",
    "java": r"\s*[(</]",
}


def call_spans(names: list[str], source: Source) -> list[Span]:
    wanted = [dotted(name.rstrip("!")) for name in names]
    wanted = [name for name in wanted if _may_be_called(name, source)]
    if not wanted:
        return []
    origins = source.derived(_origins)
    return [
        span
        for span, callee in _callees(source, _mentioning(wanted, origins))
        if any(_is_named(each, name) for each in _spellings(callee, origins) for name in wanted)
    ]


def _may_be_called(name: str, source: Source) -> bool:
    """Most mentions of a name are no call, and this spares parsing the file for them."""
    last = name.rpartition(".")[2]
    if "*" in last or source.language not in _AFTER_A_CALLED_NAME:
        return True
    for mention in re.finditer(
        re.escape(last) + _AFTER_A_CALLED_NAME[source.language], source.text
    ):
        before = source.text[max(0, mention.start() - 9) : mention.start()]
        is_method = name == last and before.endswith(".") and before != "builtins."
        if not (is_method or before[-1:].isidentifier() or before.endswith(" def ")):
            return True
    return False


def _mentioning(names: list[str], origins: dict[str, list[str]]) -> dict[str, str]:
    """A condition that lets ast-grep pass over the calls that cannot be to these names."""
    endings = {name.rpartition(".")[2] for name in names}
    if any("*" in ending or "?" in ending for ending in endings):
        return {}
    aliases = [
        local
        for local, modules in origins.items()
        if any(module.rpartition(".")[2] in endings for module in modules)
    ]
    return {"regex": "|".join(re.sub(r"\W", ".", name) for name in sorted({*endings, *aliases}))}


@lru_cache(maxsize=4096)
def _is_named(callee: str, name: str) -> bool:
    if name.startswith((".", "*.")):
        return name_matches(f"*{name.removeprefix('*')}", callee)
    if "." in name:  # `datetime.utcnow` also means `datetime.datetime.utcnow`.
        parts = name.split(".")
        tail = callee.split(".")[-len(parts) :]
        return len(tail) == len(parts) and all(map(name_matches, parts, tail))
    scope = next((scope for scope in _GLOBAL_SCOPES if callee.startswith(scope)), "")
    bare = callee.removeprefix(scope)
    return "." not in bare and name_matches(name, bare)


def _origins(source: Source) -> dict[str, list[str]]:
    """What each imported name stands for."""
    origins: dict[str, list[str]] = {}
    for _, imports in source.derived(imports_in):
        for module, local in imports:
            origin = dotted(module.removeprefix("node:").replace("#", "."))
            origins.setdefault(local, []).append(origin)
    return {local: modules for local, modules in origins.items() if local}


def _spellings(callee: str, origins: dict[str, list[str]]) -> list[str]:
    """A call's name as written, and as the file's imports resolve it."""
    first, dot, rest = callee.partition(".")
    resolved = [origin + dot + rest for origin in origins.get(first, [])]
    if not dot:  # After `from a import b as c`, calling `c` is calling `b`.
        resolved += [origin.rpartition(".")[2] for origin in resolved]
    return [callee, *resolved, *(f"{origin}.{callee}" for origin in origins.get("*", []))]


def _callees(source: Source, conditions: dict[str, str]) -> Iterator[tuple[Span, str]]:
    for node in nodes_of(_CALL_KINDS, source, **conditions):
        start, end = span_of(node)
        written = source.text[start : _arguments_start(node) or end].rstrip()
        # In a chain that spans lines, the call is on the line of its own name.
        start += written.rfind("\n") + 1
        yield (start, end), _plain_name(written)
    if source.language == "rust":
        yield from _calls_in_macros(source)
    if source.language == "ruby":  # A name that stands alone as a statement is a call.
        bodies = ("program", "body_statement", "then", "else", "block_body")
        alone = {"any": [{"kind": kind} for kind in bodies]}
        for node in nodes_of(("identifier",), source, inside=alone):
            yield span_of(node), node.text()


def _arguments_start(call: SgNode) -> int:
    arguments = (child for child in call.children()[1:] if child.kind() in _ARGUMENT_KINDS)
    return next((span_of(child)[0] for child in arguments), 0)


@lru_cache(maxsize=4096)
def _plain_name(written: str) -> str:
    # Dart's grammar takes `(x) => f(x)` for a call of `(x) => f`.
    before, arrow, body = written.rpartition("=>")
    if arrow and before.count("(") == before.count(")"):
        written = body.lstrip()
    name = re.sub(r"^(?:new|await|try[?!]?)\s+", "", written)[-300:]
    name = re.sub(r"(?:::)?<[\w\s,.:<>\[\]|&?]*>$", "", name) if name.endswith(">") else name
    return dotted(name).rstrip(".!")


def _calls_in_macros(source: Source) -> Iterator[tuple[Span, str]]:
    """Rust's grammar leaves a macro's arguments as bare tokens."""
    for arguments in nodes_of(("token_tree",), source, inside={"kind": "token_tree"}):
        start, end = span_of(arguments)
        before = source.text[max(0, start - 200) : start]
        backwards = re.match(r"!?\w[\w.:]*\)?", before[::-1])
        if backwards and source.text[start] == "(":
            yield (start - backwards.end(), end), _plain_name(backwards[0][::-1])
