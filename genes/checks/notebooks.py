"""A Jupyter notebook's code cells as Python, each line where the notebook's file has it."""

import json
import re

from genes.checks.document import Document, Unchecked

_OTHER_LANGUAGE = re.compile(r"\s*%%(?!time|capture)")


def code_of(notebook: Document) -> Document:
    try:
        cells = json.loads(notebook.text)["cells"] if notebook.text.strip() else []
        code = Document(_aligned(cells, notebook.text), notebook.path)
    except (ValueError, KeyError, TypeError):
        raise Unchecked("it is not a valid notebook") from None
    code.language = "python"
    return code


def _aligned(cells: list[dict[str, str | list[str]]], text: str) -> str:
    lines: list[str] = []
    position = line = 0
    for cell in cells:
        found = max(position, text.find('"source":', position + 1))
        line, position = line + text.count("\n", position, found), found
        source = "".join(cell["source"])
        if cell["cell_type"] == "code" and not _OTHER_LANGUAGE.match(source):
            first = line + text.startswith('"source": [\n', position)
            lines += [""] * (first - len(lines)) + source.split("\n")
    return "\n".join(lines)
