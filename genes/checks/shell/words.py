"""The text that a shell word stands for, as far as it can be known without running anything."""

from genes.checks.globs import expand_braces
from genes.checks.grammars import SgNode
from genes.checks.lazy import re

# Stands for a part that is known only at run time. A command that is checked never contains it.
UNKNOWN = "\0"
# Longer values count as unknown, or `a=$a$a` could fill the memory.
MAX_VARIABLE_LENGTH = 100_000
_ESCAPES = {"n": "\n", "t": "\t"}


def word_values(node: SgNode, variables: dict[str, str]) -> list[str]:
    """Usually one word, but `{a,b}` and an unquoted variable can make several."""
    if node.kind() == "command_name":
        node = node.children()[0]
    value = _value(node, variables)
    if node.kind() in ("simple_expansion", "expansion"):
        return value.split()
    if node.kind() == "concatenation" and any(child.text() == "{" for child in node.children()):
        try:
            return expand_braces(value)
        except ValueError:
            return [UNKNOWN]
    return [value]


def _value(node: SgNode, variables: dict[str, str]) -> str:
    kind, text = node.kind(), node.text()
    if kind == "raw_string":
        return text[1:-1]
    if kind == "ansi_c_string":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[2:-1])
    if kind == "string":
        return _expanded(text[1:-1], node, variables)
    if kind == "concatenation":
        return "".join(_value(child, variables) for child in node.children())
    if kind in ("simple_expansion", "expansion"):
        value = variables.get(text.strip().strip("${}"), UNKNOWN)
        return value if len(value) <= MAX_VARIABLE_LENGTH else UNKNOWN
    if kind == "command_substitution":
        return _printed_by(node, variables)
    if kind in ("process_substitution", "arithmetic_expansion"):
        return UNKNOWN
    if "\\" not in text:
        return text
    if re.match(r"[A-Za-z]:\\|\.\.?\\\w", text):  # A Windows path: these are no escapes.
        return text
    return re.sub(r"\\\n|\\(.)", lambda escape: escape[1] or "", text)


def _expanded(text: str, node: SgNode, variables: dict[str, str]) -> str:
    """The text of a string in double quotes, or of a here-document."""
    pieces, position = [], 0
    for child in node.named_children():
        if child.kind() not in ("string_content", "heredoc_content"):
            start = text.find(written := child.text().strip(), position)
            pieces += [_unescaped(text[position:start]), _value(child, variables)]
            position = start + len(written)
    return "".join([*pieces, _unescaped(text[position:])])


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    return re.sub(r'\\\n|\\(["$`\\])', lambda escape: escape[1] or "", text)


def _printed_by(substitution: SgNode, variables: dict[str, str]) -> str:
    """Agents pass long texts, such as commit messages, as "$(cat <<'EOF' ...)"."""
    heredoc = substitution.find(kind="heredoc_redirect")
    opening, _, rest = substitution.text().partition("<<")
    if heredoc and "".join(opening.split()) == "$(cat" and "|" not in rest.partition("\n")[0]:
        return heredoc_text(heredoc, variables).rstrip("\n")
    return variables.get(f"({' '.join(opening.strip().strip('$(`)').split())})", UNKNOWN)


def heredoc_text(redirect: SgNode, variables: dict[str, str]) -> str:
    body = next((child for child in redirect.children() if child.kind() == "heredoc_body"), None)
    if body is None:
        return ""
    text = _expanded(body.text(), body, variables) if body.named_children() else body.text()
    if redirect.children()[0].text() == "<<-":
        return "\n".join(line.lstrip("\t") for line in text.split("\n"))
    return text
