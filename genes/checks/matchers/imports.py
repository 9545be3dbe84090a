"""What a file imports, and under which local names."""

from __future__ import annotations

from genes.checks import fields
from genes.checks.document import Check, Document, Span
from genes.checks.globs import name_matches
from genes.checks.haystack import Needs
from genes.checks.lazy import re
from genes.checks.matchers.base import SyntaxMatcher
from genes.checks.syntax import grammar_of, nodes_of, span_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class Import:
    """`local` is the name that it has in this file: "*" for all of its members, "" for none."""

    def __init__(self, module: str, local: str = "") -> None:
        self.module = module
        self.local = local


_STATEMENT_KINDS = (
    *("import_statement", "import_from_statement", "future_import_statement", "import_spec"),
    *("import_declaration", "import_header", "import_directive", "import_or_export"),
    *("use_declaration", "extern_crate_declaration", "using_directive", "preproc_include"),
    *("namespace_use_declaration", "require_expression", "require_once_expression"),
    *("include_expression", "include_once_expression"),
)
_LOADER_KINDS = ("call", "call_expression", "function_call", "builtin_function")
# Functions that import, and what follows their name when they do.
_LOADERS = {
    "javascript": (("require", "import"), r"""\s*\(\s*["'`]"""),
    "python": (("__import__", "import_module"), r"""\s*\(\s*["']"""),
    "ruby": (("require", "require_relative", "gem"), r"""[\s(]+["']"""),
    "lua": (("require",), r"""[\s(]*["']"""),
    "zig": (("@import",), r"\s*\("),
    "elixir": (("import", "alias", "require", "use"), r"\s"),
}
_QUOTED = r"""["'`<]([^"'`<>\n]+)["'`>]"""
_COMMENT = r"(?<![^\s,({])(?:#(?!\s*include)|//).*|/\*[\s\S]*?\*/"
_KEYWORDS = (
    r"^(?:(?:@\w+|pub(?:\([^)]*\))?|global|import|using|use|alias|require|extern|crate|static"
    r"|function|const|class|struct|enum|func)\s+)+"
)


def is_plain(name: str) -> bool:
    """Most names are, and a hook then needs no regex."""
    return name.replace(".", "_").isidentifier()


def dotted(name: str) -> str:
    """One spelling for `a.b`, `a::b`, `a->b`, `a?.b`, `a\\b` and `a/b`."""
    if is_plain(name):
        return name
    return re.sub(r"[?!&]*\.|::?|\??->|[\\/]", ".", "".join(name.split()))


class Imports(SyntaxMatcher):
    reference = """imports: module and all inside it, in every import/require/use form; "os.path"
  also hits `from os import path`.
{"languages":["python"],"exclude":["scripts/**"],"calls":["os.system"],"imports":["pickle"]}"""
    phrase = "an import of {}"

    def read(self, value: object) -> list[str]:
        for name in fields.strings(value):
            if not re.fullmatch(r"[\w$@~*.:+\\/-]+", name):
                raise ValueError(f"{name!r:.80} is not a module name such as lodash or os.path")
        return fields.strings(value)

    def needs(self, action_type: str, check: Check) -> Needs:
        from genes.checks.literals import whole_words

        return [whole_words(name.removeprefix("node:")) for name in check["imports"]]

    def spans(self, check: Check, document: Document) -> list[Span]:
        return [
            span
            for span, imports in document.derived(imports_in)
            for module in check["imports"]
            if any(_is_inside(found.module, module, document) for found in imports)
        ]


MATCHERS = [Imports("imports")]


def _is_inside(found: str, module: str, document: Document) -> bool:
    found, module = found.removeprefix("node:"), module.removeprefix("node:")
    if document.language == "dart":
        found, module = found.removeprefix("package:"), module.removeprefix("package:")
    if _family(document) in ("javascript", "go"):  # There `lodash.get` is another package.
        names, wanted = re.split("[/#]", found), module.split("/")
        if name_matches(module, found.replace("#", ".")):  # One member, as in `react.useEffect`.
            return True
    else:
        names, wanted = dotted(found).split("."), dotted(module).split(".")
    return len(names) >= len(wanted) and all(map(name_matches, wanted, names))


def _family(document: Document) -> str:
    grammar = grammar_of(document)
    return "javascript" if grammar in ("typescript", "tsx") else grammar


def imports_in(document: Document) -> list[tuple[Span, list[Import]]]:
    family = _family(document)
    nodes = nodes_of(_STATEMENT_KINDS, document)
    if family == "go":
        nodes = [node for node in nodes if node.kind() == "import_spec"]
    if family == "javascript":
        nodes += [
            node for node in nodes_of(("export_statement",), document) if node.field("source")
        ]
    found = [(span_of(node), list(_read(node.text(), family))) for node in nodes]
    return found + list(_loaded(document, family))


def _loaded(document: Document, family: str) -> Iterator[tuple[Span, list[Import]]]:
    """Imports that are written as calls, such as `const fs = require("fs")`."""
    names, follows = _LOADERS.get(family, ((), ""))
    if not any(
        name in document.text and re.search(name + follows, document.text) for name in names
    ):
        return
    loader = rf"^(importlib\.)?({'|'.join(names)}){follows}"
    for node in nodes_of(_LOADER_KINDS, document, regex=loader):
        module = re.search(_QUOTED, node.text())
        if family == "elixir" or not module:
            yield span_of(node), list(_read(node.text(), family))
            continue
        holder = node.parent()
        if holder and holder.kind() == "await_expression":
            holder = holder.parent()
        target = holder.field("name") if holder and holder.kind() == "variable_declarator" else None
        yield span_of(node), list(_javascript_names(module[1], target.text() if target else ""))


def _read(statement: str, family: str) -> Iterator[Import]:
    statement = " ".join(re.sub(_COMMENT, "", statement).replace("\\\n", " ").split()).rstrip(";")
    quoted = re.search(_QUOTED, statement) if family != "csharp" else None
    if quoted and family == "javascript":
        clause = re.sub(
            r"^(import|export)( type\b)?|\bfrom\s*$|=.*", "", statement[: quoted.start()]
        )
        yield from _javascript_names(quoted[1], clause)
    elif quoted:
        alias = re.match(r"([\w.]+) [\"`]", statement) if family == "go" else None
        local = alias[1].replace(".", "*") if alias else quoted[1].rpartition("/")[2]
        yield Import(quoted[1], local)
    elif names := re.match(r"from (\S+) import\b(.*)", statement):
        yield from _listed(names[2].strip(" ()"), names[1].removesuffix(".") + ".")
    elif family == "python":
        for found in _listed(statement.removeprefix("import "), ""):
            yield found if f" as {found.local}" in statement else Import(found.module)
    elif alias := re.match(r"(?:global )?using (\w+) ?= ?(.+)", statement):
        yield Import(alias[2], alias[1])
    elif family == "csharp":
        yield Import(re.sub(_KEYWORDS, "", statement), "*")
    else:
        yield from _listed(re.sub(_KEYWORDS, "", statement).replace(", as: ", " as "), "")


def _listed(names: str, prefix: str) -> Iterator[Import]:
    """Reads `a, b as c` and nested groups such as `a::{b, c::{d as e}}`."""
    prefixes = [prefix]
    for item, mark in re.findall(r"([^{},]*)([{},]|$)", names):
        name, *alias = re.split(r" as | ?=> ?", item.strip())
        if mark == "{":
            prefixes.append(prefixes[-1] + name)
        elif name:
            module = dotted(prefixes[-1] + name.lstrip("\\:")).removesuffix(".self")
            parent, _, last = module.rpartition(".")
            yield Import(parent, "*") if last in "*_" else Import(module, (alias or [last])[0])
        if mark == "}" and len(prefixes) > 1:
            prefixes.pop()


def _javascript_names(module: str, clause: str) -> Iterator[Import]:
    yield Import(module)
    whole, _, members = clause.partition("{")
    for name in re.findall(r"[\w$]+", whole.replace("* as ", "")):
        yield Import(module, name)
    for member, alias in re.findall(r"(?:type )?([\w$]+)(?:(?: as |\s*:\s*)([\w$]+))?", members):
        yield Import(module if member == "default" else f"{module}#{member}", alias or member)
