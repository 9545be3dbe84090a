"""Syntax trees, from ast-grep. Call this only inside a worker: see `isolation`."""

from __future__ import annotations

from genes.checks.document import Document, Span, Unchecked
from genes.checks.grammars import SgNode, SgRoot
from genes.checks.languages import grammars_of
from genes.checks.lazy import cached, re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SCRIPT = r"(?si)<script\b(?:[^<>\"']|\"[^\"]*\"|'[^']*')*>(.*?)(?:</script>|\Z)"
_MAGIC = r"(?m)^([ \t]*)[%!](.*)"


def grammar_of(document: Document) -> str:
    if document.path.lower().endswith(".tsx"):
        return "tsx"
    if document.path.endswith(".h"):  # The grammar of C++ reads a header in C too.
        return "cpp"
    return next(iter(grammars_of(document.language)), "")


def tree(document: Document) -> SgNode:
    return document.derived(_parse)


def _parse(document: Document) -> SgNode:
    text = _scripts_of(document.text) if document.language in ("vue", "svelte") else document.text
    if document.language == "python" and document.path.lower().endswith(".ipynb"):
        # A magic is no Python. A statement as long stands in, so that positions stay.
        text = re.sub(_MAGIC, lambda magic: f"{magic[1]}0{' ' * len(magic[2])}", text)
    return SgRoot(text, grammar_of(document)).root()


def _scripts_of(component: str) -> str:
    """Blanks all but the scripts, so that positions stay those of the whole file."""
    pieces, position = [], 0
    for script in re.finditer(_SCRIPT, component):
        pieces += [re.sub(r".", " ", component[position : script.start(1)]), script[1]]
        position = script.end(1)
    return "".join(pieces)


def span_of(node: SgNode) -> Span:
    extent = node.range()
    return extent.start.index, extent.end.index


def nodes_of(kinds: tuple[str, ...], document: Document, **conditions: Any) -> list[SgNode]:
    """The nodes of whichever of these kinds the file's grammar has."""
    known = _known_kinds(kinds, grammar_of(document))
    rule = {"any": [{"kind": kind} for kind in known], **conditions}
    return _find(tree(document), {"rule": rule}) if known else []


@cached
def _known_kinds(kinds: tuple[str, ...], grammar: str) -> list[str]:
    return [kind for kind in kinds if not rule_problem({"rule": {"kind": kind}}, [grammar])]


def _find(root: SgNode, config: dict[str, Any]) -> list[SgNode]:
    return root.find_all(config)  # type: ignore[call-overload,no-any-return]


def rule_spans(rule: dict[str, Any], document: Document) -> list[Span]:
    try:
        return [span_of(node) for node in _find(tree(document), rule)]
    except RuntimeError:
        # A rule about JSX suits TypeScript, though only one of its two grammars accepts it.
        if problem := rule_problem(rule, list(grammars_of(document.language))):
            raise Unchecked(problem) from None
        return []


def rule_problem(rule: dict[str, Any], grammars: list[str]) -> str:
    """Why none of the grammars accepts the rule; "" if one does."""
    problem = ""
    for grammar in grammars:
        try:
            _find(SgRoot("", grammar).root(), rule)
        except Exception as error:
            problem = " ".join(str(error).partition("Stack backtrace")[0].split())[:400]
        else:
            return ""
    return problem
