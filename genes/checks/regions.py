"""Which parts of a text are comments, strings, or Markdown's code."""

import re

from genes.checks.document import Document, Span
from genes.checks.languages import grammars_of

PLAIN, COMMENT, STRING, QUOTED_CODE = range(4)

_COMMENT_KINDS = (
    *("comment", "line_comment", "block_comment", "multiline_comment", "js_comment", "haddock"),
)
_STRING_KINDS = (
    *("string", "string_literal", "template_string", "raw_string", "raw_string_literal"),
    *("interpreted_string_literal", "verbatim_string_literal", "interpolated_string"),
    *("interpolated_string_expression", "line_string_literal", "multi_line_string_literal"),
    *("multiline_string", "encapsed_string", "heredoc_body", "nowdoc_body", "ansi_c_string"),
    *("string_value", "string_lit", "quoted_template", "heredoc_template", "string_expression"),
    *("indented_string_expression", "double_quote_scalar", "single_quote_scalar", "jsx_text"),
    *("quoted_attribute_value", "regex"),
)
_INTERPOLATION_KINDS = (
    *("interpolation", "template_substitution", "interpolated_expression"),
    *("template_interpolation", "command_substitution"),
)

_DOUBLE = r'"(?:[^"\\\n]|\\.)*+"'
_QUOTES = _DOUBLE + r"|'(?:[^'\\\n]|\\.)*+'"
_TRIPLE = r'"""[\s\S]*?(?:"""|\Z)' + r"|'''[\s\S]*?(?:'''|\Z)"
_BLOCK = r"/\*[\s\S]*?(?:\*/|\Z)"
_MARKUP = r"<!--[\s\S]*?(?:-->|\Z)"
_HASH = r"(?<!\S)#.*"
# Comments and strings of the languages that have no grammar.
_LEXERS = {
    "cmake": (_HASH, _DOUBLE),
    "dockerfile": (r"^[ \t]*#.*", _QUOTES),
    "gdscript": ("#.*", f"{_TRIPLE}|{_QUOTES}"),
    "graphql": ("#.*", f"{_TRIPLE}|{_DOUBLE}"),
    "groovy": (f"//.*|{_BLOCK}", f"{_TRIPLE}|{_QUOTES}"),
    "ini": (r"(?<!\S)[#;].*", _DOUBLE),
    "julia": ("#.*", f"{_TRIPLE}|{_DOUBLE}"),
    "latex": (r"(?<!\\)%.*", r"\\verb\|[^|\n]*\|"),
    "makefile": (_HASH, _QUOTES),
    "objc": (f"//.*|{_BLOCK}", _QUOTES),
    "perl": (_HASH, _QUOTES),
    "powershell": (rf"<#[\s\S]*?(?:#>|\Z)|{_HASH}", r""""[^"]*+"|'[^']*+'"""),
    "protobuf": (f"//.*|{_BLOCK}", _QUOTES),
    "r": ("#.*", _QUOTES),
    "sql": (rf"--.*|{_BLOCK}|\{{#[\s\S]*?(?:#\}}|\Z)", r"'[^']*+'"),
    "toml": ("#.*", rf"{_TRIPLE}|{_DOUBLE}|'[^'\n]*+'"),
    "xml": (_MARKUP, r'(?<==)"[^"]*+"'),
}
_FENCE = r"^[ \t>]*+(`{3,}+(?!.*`)|~{3,}+).*[\s\S]*?(?:^[ \t>]*+\1[`~]*[ \t]*$|\Z)"
_CODE_SPAN = r"(?<!`)(`++)(?!`).+?(?<!`)\2(?!`)"


def is_within(places: list[str], span: Span, document: Document) -> bool:
    """A match counts as being where it starts, so code may run on into a string."""
    start, end = span
    matched = document.text[start:end]
    start += len(matched) - len(matched.lstrip()) if matched.strip() else 0
    region = document.derived(_regions)[start]
    if document.language == "markdown":
        place = {PLAIN: "prose", COMMENT: "comments", QUOTED_CODE: "code"}[region]
        return place in places
    is_document = document.language in ("", "html", "latex", "xml")
    if "prose" in places and region == (PLAIN if is_document else COMMENT):
        return True
    return {PLAIN: "code", COMMENT: "comments", STRING: "strings"}[region] in places


def _regions(document: Document) -> bytearray:
    """The kind of region at each position."""
    regions = bytearray(len(document.text) + 1)
    # Outer spans first, so that code inside a string, and a string inside that, paint over them.
    for (start, end), kind in sorted(_marked(document), key=lambda item: (item[0][0], -item[0][1])):
        regions[start:end] = bytes([kind]) * (end - start)
    return regions


def _marked(document: Document) -> list[tuple[Span, int]]:
    if document.language == "markdown":
        code = re.finditer(f"{_FENCE}|{_CODE_SPAN}|(?P<comment>{_MARKUP})", document.text, re.M)
        return [(match.span(), COMMENT if match["comment"] else QUOTED_CODE) for match in code]
    if document.language in _LEXERS:
        comment, string = _LEXERS[document.language]
        tokens = re.finditer(f"(?P<comment>{comment})|{string}", document.text, re.M)
        return [(token.span(), COMMENT if token["comment"] else STRING) for token in tokens]
    if document.language == "notebook":  # Read as JSON, since the guard named no language.
        return []
    return _marked_by_grammar(document) if grammars_of(document.language) else []


def _marked_by_grammar(document: Document) -> list[tuple[Span, int]]:
    from genes.checks.syntax import nodes_of, span_of

    kinds = (
        dict.fromkeys(_COMMENT_KINDS, COMMENT)
        | dict.fromkeys(_STRING_KINDS, STRING)
        | dict.fromkeys(_INTERPOLATION_KINDS, PLAIN)
    )
    marked = [(span_of(node), kinds[node.kind()]) for node in nodes_of(tuple(kinds), document)]
    if document.language in ("vue", "svelte"):
        marked += [(match.span(), COMMENT) for match in re.finditer(_MARKUP, document.text)]
    return marked
