"""Find the candidate rules in an AGENTS.md-like file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from genes.language.parsing.clauses import LONGEST_CLAUSE
from genes.language.parsing.grammar import opens_with, tokens
from genes.language.parsing.markdown import strip_markup
from genes.language.parsing.normalization import locale_of, normalize
from genes.language.parsing.phrase import Phrase
from genes.language.parsing.scope import take_scope

LONGEST_RULE = 2000

_CROSSES = "❌🚫⛔ "

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?")
_HEADING = re.compile(r"\s{0,3}(#{1,6})\s+")
_NOT_PROSE = re.compile(
    r"\s*(?:\||[-=*_]{3,}\s*$|</?\w[^>]*>\s*$|@\S+\s*$|!?\[[^\]]*\]\(\S*\)\s*$)"
)
_FORBIDDING = re.compile(
    r"(?i)(?:(?:you (?:must|should) |things to |what )?(?:never|do not|don[’']?ts?|avoid|not to do)"
    r"(?: do)?(?: (?:this|these|the following|any of these))?|forbidden|prohibited|not allowed)\W*$"
)
_ASKING = re.compile(
    r"(?i)\W*(?:(?:always )?(?:ask|check|confirm)(?: (?:me|us|the user|permission))?"
    r" (?:first|before(?:hand)?)"
    r"|(?:requires?|needs?) (?:approval|permission|confirmation))\W*"
)
_INSTRUCTING = re.compile(
    r"(?i)\b(?:must|should|never|always|do not|don[’']t|avoid|prefer(?:red)?|required|forbidden|"
    r"instead of|rather than|make sure|ensure|ask first|we use|only use)\b"
    r"|^(?:important|critical|warning)\b|^(?:if|when(?:ever)?|any ?time|before|after)\b[^,]*,"
)
_FILES_OWN_TITLE = re.compile(r"(?i)(?:AGENTS|CLAUDE|GEMINI)\.md\b")
_QUANTIFIED = re.compile(r"(?i)(?:each|every)\b")
_SENTENCE_START = re.compile(r"(?<=[.!?:;]) +| [-–—] ")
_NOT_A_RULE = re.compile(r"(?i)`[^`]+`\s*(?:[-–—:].*)?$|this (?:file|document) ")


class _Block(NamedTuple):
    text: str
    indent: int = -1
    """Of a list item. Any other block stands above every item."""
    level: int = 0
    """Of a heading."""


def rules_in(markdown: str) -> list[str]:
    """List items and paragraphs, each on one line, without headings, code, tables or repeats."""
    rules = []
    # What the blocks above say of the items under them, by indentation.
    lead_ins: dict[int, str] = {}
    labels: dict[int, str] = {}
    for block in _blocks(markdown):
        text = block.text
        if block.level:
            labels = {level: label for level, label in labels.items() if level < block.level}
            labels[block.level] = _label(text)
        lead_ins = {indent: each for indent, each in lead_ins.items() if indent < block.indent}
        if own := _lead_in(text):
            lead_ins[block.indent] = own
            continue
        lead_in = next(reversed(lead_ins.values()), "")
        is_forbidden = lead_in == "never" and not text.startswith("✅")
        if lead_in == "ask":
            text = f"Ask first: {text}"
        elif is_forbidden or (block.indent >= 0 and _is_crossed_out(text)):
            text = _forbid(text.lstrip(_CROSSES))
        if not block.level and _is_candidate(text):
            rules.append("".join(labels.values()) + text)
    return list(dict.fromkeys(rules))


def front_matter_globs(markdown: str) -> list[str]:
    """The files that a rule file is attached to. Its front matter is often not valid YAML."""
    front = _FRONT_MATTER.match("\n".join(markdown.splitlines()) + "\n")
    if not front or re.search(
        r"^(?:alwaysApply: *true|(?:trigger|inclusion): *always)", front[0], re.MULTILINE
    ):
        return []
    listed = re.search(
        r"^(?:globs|paths|applyTo|fileMatchPattern):(.*(?:\n *- .*)*)", front[0], re.MULTILINE
    )
    globs = re.findall(r"(?:\{[^}]*\}|[^\s,\"'\[\]])+", listed[1]) if listed else []
    return [] if {"*", "**", "**/*"} & set(globs) else [glob for glob in globs if glob != "-"]


def is_instruction(line: str) -> bool:
    """Whether a line tells its reader what to do, as against describing the project."""
    if not line.isascii() and locale_of(line) != "en":
        return True  # Left to the reviewer, since the cues below are English.
    parts = (part.lstrip("✅ ") for part in _SENTENCE_START.split(line))
    orders = (opens_with("order", part) and not _QUANTIFIED.match(part) for part in parts)
    return bool(_INSTRUCTING.search(line)) or any(orders)


def _lead_in(text: str) -> str:
    """Whether a block only says that the items under it are forbidden, or need asking."""
    if _ASKING.fullmatch(text):
        return "ask"
    return "never" if _FORBIDDING.match(text.lstrip(_CROSSES)) else ""


def _label(heading: str) -> str:
    """A heading that names a language or a path limits the rules under it."""
    place = tokens("<<heading_filler>>").sub("", heading).strip(" :&")
    if len(place) > LONGEST_CLAUSE or _FILES_OWN_TITLE.match(place):
        return ""
    phrase = Phrase(place)
    scope = take_scope(phrase)
    names_place = scope.languages or (scope.without_single_files().paths and "/" in place)
    return f"{place}: " if names_place and not phrase.leftover() else ""


def _is_crossed_out(text: str) -> bool:
    """A cross also marks what is broken or still to do, so it forbids only a deed."""
    return text.startswith(tuple(_CROSSES.strip())) and opens_with("order", text.lstrip(_CROSSES))


def _forbid(text: str) -> str:
    """Under "Never:", an item read alone would say the opposite of what its writer meant."""
    if opens_with("negation", normalize(text[:200], locale_of(text))):
        return text
    plain = text[:1].lower() + text[1:] if opens_with("ordinary_opening", text) else text
    return f"Do not {plain}" if opens_with("verb", text) else f"Avoid {plain}"


def _is_candidate(text: str) -> bool:
    long_enough = len(text.split()) >= 2 or (not text.isascii() and len(text) >= 4)
    fits = long_enough and len(text) <= LONGEST_RULE
    return fits and not text.endswith((":", "：")) and not _NOT_A_RULE.match(text)


def _blocks(markdown: str) -> Iterator[_Block]:
    indent, lines = -1, list[str]()
    for line in (*_prose_lines(markdown), ""):
        item, heading = _ITEM.match(line), _HEADING.match(line)
        if lines and (item or heading or not line.strip() or _ends_rule(lines[-1], line)):
            yield _Block(_plain(" ".join(lines)), indent)
            lines = []
        if heading:
            yield _Block(_plain(line[heading.end() :]), level=len(heading[1]))
        elif line.strip():
            if not lines:
                indent = len(line) - len(line.lstrip()) if item else -1
            lines.append(line[item.end() :] if item else line.lstrip("> "))


def _ends_rule(line: str, following: str) -> bool:
    """Plain rule files have a rule per line, while Markdown wraps one over several."""
    was_wrapped = len(line) > 60 and not line.endswith((".", "。"))
    return not was_wrapped and (following[:1].isupper() or not following[:1].isascii())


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
    """A tick stays, since it sets an item apart from the forbidden ones around it."""
    return "✅ " * text.startswith("✅") + " ".join(strip_markup(text)[0].split())
