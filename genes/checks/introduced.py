"""Tells the problems that a write introduced from those that the file already had."""

from __future__ import annotations

from genes.checks.document import Document, Finding, Report, Unchecked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# An edited line is compared with this many vanished ones, which keeps the cost linear.
MAX_COMPARISONS = 50


def judge(
    find: Callable[[Document], list[Finding]], now: Document, before: Document | None
) -> tuple[list[Report], int]:
    findings = find(now)
    new = findings
    if findings and before is not None:
        new = _introduced(findings, now, _older(find, before), before)
    return [now.report(finding) for finding in new], len(findings) - len(new)


def _older(find: Callable[[Document], list[Finding]], before: Document) -> list[Finding]:
    try:
        return find(before)
    except Unchecked:  # A text that made no sense to the check had no problem that it knows.
        return []


def _introduced(
    findings: list[Finding], now: Document, older: list[Finding], before: Document
) -> list[Finding]:
    """Pairs each problem with an older one, on the strongest evidence first."""
    for identity in _in_context, _on_its_line:
        findings, older = _unpaired(findings, now, older, before, identity)
    if not findings:
        return []
    old_words = {line: _words(before.line(line)) for line in {finding[0] for finding in older}}
    new_words = {line: _words(now.line(line)) for line in {finding[0] for finding in findings}}
    vanished: dict[str, list[set[str]]] = {}
    for line, text, _ in older:
        vanished.setdefault(_squeezed(text), []).append(old_words[line])
    return [
        (line, text, detail)
        for line, text, detail in findings
        if not _take_similar(vanished.get(_squeezed(text), []), new_words[line], text)
    ]


def _unpaired(
    findings: list[Finding],
    now: Document,
    older: list[Finding],
    before: Document,
    identity: Callable[[Finding, Document], object],
) -> tuple[list[Finding], list[Finding]]:
    waiting: dict[object, list[Finding]] = {}
    for finding in older:
        waiting.setdefault(identity(finding, before), []).append(finding)
    unpaired = []
    for finding in findings:
        if twins := waiting.get(identity(finding, now)):
            twins.pop()
        else:
            unpaired.append(finding)
    return unpaired, [finding for twins in waiting.values() for finding in twins]


def _on_its_line(finding: Finding, document: Document) -> object:
    return _squeezed(finding[1]), document.line(finding[0])


def _in_context(finding: Finding, document: Document) -> object:
    """Of two identical lines, this picks the one that was added as the new problem."""
    return _on_its_line(finding, document), document.line(finding[0] - 1)


def _take_similar(vanished: list[set[str]], words: set[str], text: str) -> bool:
    """An edit elsewhere on the line, or a formatter's rewrapping, leaves the same old problem."""
    if not vanished:
        return False
    speaks_for_itself = len(_words(text)) >= 3
    for index, old in enumerate(vanished[:MAX_COMPARISONS]):
        if speaks_for_itself or 2 * len(words & old) > len(words | old) or words == old:
            del vanished[index]
            return True
    return False


def _squeezed(text: str) -> str:
    """The same after a formatter has changed spacing, quotes and trailing commas."""
    return "".join(text.split()).replace("'", '"').replace(",)", ")")


def _words(line: str) -> set[str]:
    return set("".join(char if char.isalnum() else " " for char in line[:1000]).split())
