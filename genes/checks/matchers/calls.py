"""Finds calls by name, in any language with a grammar, following import aliases."""

from __future__ import annotations

from genes.checks import fields
from genes.checks.document import Check, Document, Span
from genes.checks.globs import name_matches
from genes.checks.grammars import SgNode
from genes.checks.haystack import Needs
from genes.checks.lazy import cached, re
from genes.checks.matchers.base import SyntaxMatcher
from genes.checks.matchers.imports import dotted, imports_in, is_plain
from genes.checks.syntax import nodes_of, span_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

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
_GLOBAL_SCOPES = ("window.", "globalThis.", "global.", "builtins.", "std.", "Kernel.", "Swift.")
_NO_OWNERS = (*_GLOBAL_SCOPES, "...")
# Where a call needs parentheses: what follows a name that is called, and one that gets an alias.
_IN_JAVASCRIPT = (
    r"\s*(?:[(<`]|[?!]\.?\s*\(|/\*)",
    r"""\s+as\s+[\w$]+\s*[,}/]|\s*:[\w\s,:$]*\}\s*=""",
)
_AFTER_A_NAME = {
    "python": (r"[\s\\]*\(", r"[\s\\]+as\b"),
    "go": (r"\s*[(\[/]", r"\Z"),
    "java": (r"\s*[(</]", r"\Z"),
    "javascript": _IN_JAVASCRIPT,
    "typescript": _IN_JAVASCRIPT,
}
UNCALLED, AS_WRITTEN, THROUGH_IMPORTS = range(3)
# Its start; where a method's own line starts in a chain that spans lines; its end; what it calls.
_Call = tuple[int, int, int, str]


class Calls(SyntaxMatcher):
    reference = r"""CODE (syntax tree: comments and strings never hit)
calls: "print" (that function, not obj.print), "os.system", "console.*", ".forEach" (method on
  anything), "dbg!", constructors. Import aliases are followed.
{"languages":["python"],"calls":["requests.get"],"allow":["timeout\\s*="]}"""
    phrase = "a call to {}"

    def read(self, value: object) -> list[str]:
        names = {name.removesuffix("()").removeprefix("new ") for name in fields.strings(value)}
        for name in names:
            if not re.fullmatch(r"[\w$@*.:!?>\\/-]+", name) or not re.search(r"\w", name):
                raise ValueError(
                    f"{name!r:.80} is not a name such as print, time.sleep or .unwrap; "
                    'to match arguments, use "pattern"'
                )
        return sorted({name[1:] if name.startswith("*.") else name for name in names})

    def needs(self, action_type: str, check: Check) -> Needs:
        from genes.checks.literals import whole_words

        return [whole_words(name) for name in check["calls"]]

    def spans(self, check: Check, document: Document) -> list[Span]:
        names = [dotted(name.rstrip("!")) for name in check["calls"]]
        uses = {name: _use_of(name, document) for name in names}
        wanted = [name for name in names if uses[name] != UNCALLED]
        if not wanted:
            return []
        origins = document.derived(_origins) if THROUGH_IMPORTS in uses.values() else {}
        return [
            (own_line if name.startswith(".") else start, end)
            for start, own_line, end, callee in _callees(document, _mentioning(wanted, origins))
            for name in wanted
            if any(_is_named(each, name) for each in _spellings(callee, origins))
        ]


MATCHERS = [Calls("calls")]


def _use_of(name: str, document: Document) -> int:
    """Most mentions of a name are no call, and this spares parsing the file for them."""
    if document.path.endswith(".d.ts"):  # It holds only declarations, and is often huge.
        return UNCALLED
    owner, dot, last = name.rpartition(".")
    if "*" in name or "?" in name or not last or document.language not in _AFTER_A_NAME:
        return THROUGH_IMPORTS
    called, renamed = _AFTER_A_NAME[document.language]
    owner, use = owner.rpartition(".")[2], UNCALLED
    for start in _mentions(last, document.text):
        before = document.text[max(0, start - 80) : start]
        after = document.text[start + len(last) : start + len(last) + 200]
        if before[-1:].isidentifier() or before.endswith(" def "):
            continue
        if document.language != "python" and _is_in_comment(document.text, start):
            continue
        is_call = after.startswith("(")
        if not is_call and (re.match(renamed, after) or _is_imported_module(before, after)):
            return THROUGH_IMPORTS
        is_method = not dot and before.endswith(".") and not before.endswith(_NO_OWNERS)
        if is_method or not (is_call or re.match(called, after) or "new " in before[-40:]):
            continue
        if dot and (name.count(".") > 1 or not before.endswith(f"{owner}.")):
            if not owner or _may_be_imported(name, document):
                return THROUGH_IMPORTS
            if not re.search(rf"{re.escape(owner)}[\s\\?!]*\.[\s\\]*\Z", before):
                continue
        use = AS_WRITTEN
    return use


def _mentions(word: str, text: str) -> Iterator[int]:
    """Where the word starts, unless more of a name follows it."""
    end = 0
    while (start := text.find(word, end)) >= 0:
        following = text[start + len(word) : start + len(word) + 1]
        is_whole = not following.isalnum() and following not in ("_", "$")
        yield from [start] * is_whole
        end = start + (len(word) if is_whole else 1)


def _is_imported_module(before: str, after: str) -> bool:
    """As in `import get from "axios"`, where calling `get` is calling `axios`."""
    is_quoted = after.startswith(("'", '"', "`"))
    return is_quoted and bool(re.search(r"""(?:from|require\(|import\()\s*["'`]\S*\Z""", before))


def _is_in_comment(text: str, position: int) -> bool:
    """Only where that is sure: on a line of its own, as most comments in C's family are."""
    nearby = text[max(0, position - 2000) : position]
    _, is_whole, line = nearby.rpartition("\n")
    if not is_whole or "${" in line or "*/" in line:
        return False
    line = line.lstrip()
    in_block = line.startswith("* ") and nearby.rfind("/**\n") > nearby.rfind("*/")
    return in_block or line.startswith("// ")


def _may_be_imported(name: str, document: Document) -> bool:
    """Whether an import could let the call be written without the name's last owner."""
    *outer, owner, _ = name.split(".")
    if document.language == "python" and not outer:
        follows = r"[\s\\]+(?:as|import)\b"
    elif document.language in ("javascript", "typescript"):
        follows = r"""(?:["'`]|\s+as\b|\s*[:,}])"""
    else:
        return True
    return bool(re.search(re.escape(owner) + follows, document.text))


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
    wanted = sorted({*endings, *aliases})
    return {"regex": "|".join(n if is_plain(n) else re.sub(r"\W", ".", n) for n in wanted)}


@cached
def _is_named(callee: str, name: str) -> bool:
    if name.startswith((".", "*.")):
        return name_matches(f"*{name.removeprefix('*')}", callee)
    if "." in name:  # `datetime.utcnow` also means `datetime.datetime.utcnow`.
        parts = name.split(".")
        tail = callee.split(".")[-len(parts) :]
        return len(tail) == len(parts) and all(map(name_matches, parts, tail))
    scope = next((scope for scope in (*_GLOBAL_SCOPES, ".") if callee.startswith(scope)), "")
    bare = callee.removeprefix(scope)
    return "." not in bare and name_matches(name, bare)


def _origins(document: Document) -> dict[str, list[str]]:
    """What each imported name stands for."""
    origins: dict[str, list[str]] = {}
    for _, imports in document.derived(imports_in):
        for each in imports:
            origin = dotted(each.module.removeprefix("node:").replace("#", "."))
            origins.setdefault(each.local, []).append(origin)
    return {local: modules for local, modules in origins.items() if local}


def _spellings(callee: str, origins: dict[str, list[str]]) -> list[str]:
    """A call's name as written, and as the file's imports resolve it."""
    first, dot, rest = callee.partition(".")
    resolved = [origin + dot + rest for origin in origins.get(first, [])]
    if not dot:  # After `from a import b as c`, calling `c` is calling `b`.
        resolved += [origin.rpartition(".")[2] for origin in resolved]
    return [callee, *resolved, *(f"{origin}.{callee}" for origin in origins.get("*", []))]


def _callees(document: Document, conditions: dict[str, str]) -> Iterator[_Call]:
    for node in nodes_of(_CALL_KINDS, document, **conditions):
        start, end = span_of(node)
        written = document.text[start : _arguments_start(node) or end].rstrip()
        yield start, start + written.rfind("\n") + 1, end, _plain_name(written)
    if document.language == "rust":
        yield from _calls_in_macros(document)
    if document.language == "ruby":  # A name that stands alone as a statement is a call.
        bodies = ("program", "body_statement", "then", "else", "block_body")
        alone = {"any": [{"kind": kind} for kind in bodies]}
        for node in nodes_of(("identifier",), document, inside=alone):
            start, end = span_of(node)
            yield start, start, end, node.text()


def _arguments_start(call: SgNode) -> int:
    arguments = (child for child in call.children()[1:] if child.kind() in _ARGUMENT_KINDS)
    return next((span_of(child)[0] for child in arguments), 0)


@cached
def _plain_name(written: str) -> str:
    if is_plain(written):
        return written[-300:].rstrip(".")
    # Grammars take `(x) => f(x)` for a call of `(x) => f`, and `*f(x)` for one of `*f`.
    before, arrow, body = written.rpartition("=>")
    if arrow and before.count("(") == before.count(")"):
        written = body.lstrip()
    name = re.sub(r"^[*!]+|^(?:new|await|try[?!]?)\s+", "", written)[-300:]
    name = re.sub(r"(?:::)?<[\w\s,.:<>\[\]|&?]*>$", "", name) if name.endswith(">") else name
    return dotted(name).rstrip(".!")


def _calls_in_macros(document: Document) -> Iterator[_Call]:
    """Rust's grammar leaves a macro's arguments as bare tokens."""
    for arguments in nodes_of(("token_tree",), document, inside={"kind": "token_tree"}):
        start, end = span_of(arguments)
        before = document.text[max(0, start - 200) : start]
        backwards = re.match(r"!?\w[\w.:]*\)?", before[::-1])
        if backwards and document.text[start] == "(":
            start -= backwards.end()
            yield start, start, end, _plain_name(backwards[0][::-1])
