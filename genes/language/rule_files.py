"""Find the candidate rules in an AGENTS.md-like file."""

import re
from collections.abc import Iterator

LONGEST_RULE = 600

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?")
_HEADING = re.compile(r"\s{0,3}#{1,6}\s+")
_NOT_PROSE = re.compile(
    r"\s*(?:\||[-=*_]{3,}\s*$|</?\w+[^>]*>\s*$|@\S+\s*$|!?\[[^\]]*\]\(\S*\)\s*$)"
)
_FORBIDDING = re.compile(
    r"(?i)(?:(?:you (?:must|should) |things to |what )?(?:never|do not|don[’']?ts?|avoid|not to do)"
    r"(?: do)?(?: (?:this|these|the following|any of these))?|forbidden|prohibited|not allowed)\W*$"
)
_ALREADY_NEGATIVE = re.compile(r"(?i)(?:never|do not|don[’']t|no|avoid)\b")
_NOT_A_RULE = re.compile(r"(?i)`[^`]+`\s*(?:[-–—:].*)?$|this (?:file|document) ")


def rules_in(markdown: str) -> list[str]:
    """List items and paragraphs, each on one line, without headings, code, tables or repeats."""
    rules = []
    forbidding = False
    for is_item, text in _blocks(markdown):
        if not is_item:
            forbidding = bool(_FORBIDDING.match(text.lstrip("❌🚫⛔ ")))
        elif (forbidding or text.startswith(("❌", "🚫"))) and not text.endswith(":"):
            text = _forbid(text.lstrip("❌🚫 "))
        if _is_candidate(text):
            rules.append(text)
    return list(dict.fromkeys(rules))


def _forbid(text: str) -> str:
    """Under "Never:", an item read alone would say the opposite of what its writer meant."""
    if _ALREADY_NEGATIVE.match(text):
        return text
    return f"Avoid: {text}"


def _is_candidate(text: str) -> bool:
    long_enough = len(text.split()) >= 2 or (not text.isascii() and len(text) >= 4)
    fits = long_enough and len(text) <= LONGEST_RULE
    return fits and not text.endswith((":", "：")) and not _NOT_A_RULE.match(text)


def _blocks(markdown: str) -> Iterator[tuple[bool, str]]:
    """Each block as (whether it is a list item, its text); a heading reads as a lead-in."""
    is_item, lines = False, list[str]()
    for line in (*_prose_lines(markdown), ""):
        item, heading = _ITEM.match(line), _HEADING.match(line)
        if lines and (item or heading or not line.strip()):
            yield is_item, _plain(" ".join(lines))
            lines = []
        if heading:
            yield False, _plain(line[heading.end() :]) + ":"
        elif line.strip():
            is_item = is_item if lines else bool(item)
            lines.append(line[item.end() :] if item else line.lstrip("> "))


def _prose_lines(markdown: str) -> Iterator[str]:
    text = "\n".join(markdown.removeprefix("\ufeff").splitlines()) + "\n"
    fence = ""
    for line in _COMMENT.sub("", _FRONT_MATTER.sub("", text)).splitlines():
        marker = line.lstrip()[:3]
        if marker in ("```", "~~~") and fence in ("", marker):
            fence = "" if fence else marker
            yield ""
        elif not fence:
            yield "" if _NOT_PROSE.match(line) else line


def _plain(text: str) -> str:
    unbolded = re.sub(r"(?<![\w/*`])\*\*([^\s*/][^*]{0,200})\*\*(?![/*])", r"\1", text)
    return " ".join(unbolded.split())
