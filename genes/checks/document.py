"""One text under check, and the problems found in it."""

from __future__ import annotations

from genes.checks.actions import Action, Write, text_of
from genes.checks.languages import language_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Self, TypeVar

    T = TypeVar("T")

# One matcher of a guard with its options, as `compiled` makes it.
Check = dict[str, "Any"]
Span = tuple[int, int]
# Line, the offending text, detail.
Finding = tuple[int, str, str]
# Path, line, excerpt, detail.
Report = tuple[str, int, str, str]
# What a check made of an action: its new problems and the count of old ones, or why it failed.
Outcome = tuple[list[Report], int] | str

EXCERPT_LENGTH = 160
_REDACTED_MARGIN = 300
MAX_CHARACTERS = 2_000_000
ACTION_SECONDS = 8
BINARY = "it is binary"


class Unchecked(Exception):
    """The check could not decide. The message says why."""


def unreadable(text: str | None) -> str:
    if text and len(text) > MAX_CHARACTERS:
        return f"it is longer than {MAX_CHARACTERS:,} characters"
    return BINARY if text and "\0" in text else ""


def clean_text(text: str) -> str:
    """Text that native libraries accept, with one kind of line end."""
    if not text.isascii():
        text = text.removeprefix("\ufeff").encode(errors="replace").decode()
    return text.replace("\r\n", "\n") if "\r" in text else text


class Derivable:
    def __init__(self) -> None:
        self._derived: dict[object, Any] = {}

    def derived(self, compute: Callable[[Self], T]) -> T:
        """Computes something from this once, however many guards ask for it."""
        if compute not in self._derived:
            try:
                self._derived[compute] = compute(self)
            except (Unchecked, RecursionError) as error:
                self._derived[compute] = error
        value: T = self._derived[compute]
        if isinstance(value, Exception):
            raise value
        return value


class Document(Derivable):
    def __init__(self, text: str, path: str = "", kind: str = "write") -> None:
        super().__init__()
        self._stripped: dict[int, str] = {}
        self._excerpts: dict[tuple[int, str], str] = {}
        self.raw = text
        self.text = clean_text(text)
        self.path = path
        self.kind = kind
        self.language = {"command": "bash", "reply": "markdown"}.get(kind) or language_of(path)

    @property
    def lines(self) -> list[str]:
        return self.derived(_lines)

    def line(self, number: int) -> str:
        """Without its indentation; "" if there is no such line."""
        if number not in self._stripped:
            is_there = 0 < number <= len(self.lines)
            self._stripped[number] = self.lines[number - 1].strip() if is_there else ""
        return self._stripped[number]

    def findings_at(self, spans: list[Span]) -> list[Finding]:
        findings = []
        line, counted = 1, 0
        for start, end in sorted(set(spans)):
            text = self.text[start:end]
            start += len(text) - len(text.lstrip()) if text.strip() else 0
            line += self.text.count("\n", counted, max(start, counted))
            counted = max(start, counted)
            findings.append((line, text, ""))
        return findings

    def report(self, finding: Finding) -> Report:
        number, text, detail = finding
        if (number, text) not in self._excerpts:
            self._excerpts[number, text] = excerpt(self.line(number) or self.path, text)
        return self.path, number, self._excerpts[number, text], detail


class Subject(Derivable):
    """An action whose texts are parsed once for all of its checks."""

    def __init__(self, action: Action) -> None:
        super().__init__()
        self.action = action
        path = action.path if isinstance(action, Write) else ""
        self.now = Document(text_of(action) or "", path, action.type)
        self.before = None
        if isinstance(action, Write) and action.before is not None:
            self.before = Document(action.before, action.moved_from or path)
            # A rename can give a script its extension, and the old text is no less code for that.
            self.before.language = self.now.language


def _lines(document: Document) -> list[str]:
    return document.text.removesuffix("\n").split("\n") if document.text else []


def excerpt(line: str, around: str = "") -> str:
    line = line.strip()
    if len(line) <= EXCERPT_LENGTH:
        return line
    from learning.privacy.redaction import redact

    # A secret that was cut in two, or parted from its label, would no longer be recognised.
    around = around.strip().partition("\n")[0]
    start = max(0, line.find(around) - _REDACTED_MARGIN)
    shown = redact(line[start : start + 3 * _REDACTED_MARGIN])
    first = max(0, shown.find(around) - EXCERPT_LENGTH // 4, bool(start) * _REDACTED_MARGIN // 2)
    words = shown[first : first + EXCERPT_LENGTH].split(" ")
    whole = words[bool(first) : -1 if first + EXCERPT_LENGTH < len(shown) else None]
    return ("… " if first else "") + " ".join(whole or words) + " …"
