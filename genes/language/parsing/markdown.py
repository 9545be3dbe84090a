"""Read through Markdown's emphasis, links and ornaments."""

import re

# Each alternative keeps its group and drops the rest. Code spans come first, and stay whole.
_MARKUP = re.compile(
    r"""
      (```.*?```|`[^`\n]{1,300}`)
    | (?<![\w/*.])\*{2,3}([^\s*/.][^*\n]{0,300}(?<![\s/]))\*{2,3}(?![/*])
    | (?<![\w/*.])\*([^\W\d_][^*/\n]{0,200}(?<![\s.]))\*(?![\w/*.])
    | (?<![\w\]])\[([^\]\n]{1,200})\]\([^)\s]{1,500}\)
    | [✅✔⚠🚨❗]\ufe0f?[ ]*()
    """,
    re.VERBOSE | re.DOTALL,
)


def strip_markup(text: str) -> tuple[str, list[int]]:
    """The plain text, and the position in `text` of each of its characters."""
    positions: list[int] = []
    done = 0
    for match in _MARKUP.finditer(text):
        positions += [*range(done, match.start()), *range(*match.span(match.lastindex or 0))]
        done = match.end()
    positions += range(done, len(text))
    return "".join(text[position] for position in positions), positions
