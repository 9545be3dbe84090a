"""What guards have found, and how that is put to an agent."""

from __future__ import annotations

from genes.client.storage import files
from genes.language.origin import MARK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

DENY, ASK, WARN = "deny", "ask", "warn"


class Problem:
    """A guard's hit, with the rule that it breaks."""

    def __init__(
        self,
        gene: int,
        rule: str,
        path: str,
        line: int,
        excerpt: str,
        detail: str = "",
        strength: str = DENY,
        locked: bool = False,
    ) -> None:
        self.gene = gene
        self.rule = rule
        self.path = path
        self.line = line
        self.excerpt = excerpt
        self.detail = detail
        self.strength = strength
        self.locked = locked

    @property
    def fingerprint(self) -> str:
        """The same for the same problem after its line has moved."""
        return files.digest(str(self.gene), self.excerpt.strip())

    @property
    def can_be_allowed(self) -> bool:
        """To confirm what a guard asks about is no exception, so a lock does not forbid it."""
        return not self.locked or self.strength == ASK

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.path and self.line else self.path
        found = ": ".join(dict.fromkeys(filter(None, [place, self.excerpt])))
        return f"{found} ({self.detail})" if found and self.detail else found or self.detail

    def __repr__(self) -> str:
        return f"<Problem G{self.gene} {self.rule!r}: {self}>"


class Findings:
    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.old = 0
        self.ran: set[int] = set()
        self.unchecked: dict[int, str] = {}

    def add(self, other: Findings) -> None:
        self.problems += other.problems
        self.old += other.old
        self.ran |= other.ran
        self.unchecked |= other.unchecked


def size_of(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))


def truncate(text: str, limit: int) -> str:
    """The start of a text. Redaction would not recognise a secret that was cut in two."""
    if len(text) <= limit:
        return text
    return text[: max(text.rfind(gap, 0, limit - 1) for gap in " \t\n") + 1] + "…"


def fitting(lines: Iterable[str], limit: int) -> list[str]:
    """The first lines that fit in `limit` bytes, with their line breaks."""
    kept = []
    for line in lines:
        limit -= size_of(line) + 1
        if limit < 0:
            break
        kept.append(line)
    return kept


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def labels(genes: Iterable[int], most: int = 10) -> str:
    return " ".join([f"G{gene}" for gene in dict.fromkeys(genes)][:most])


def describe(
    opening: str, problems: list[Problem], closing: str = "", old: int = 0, limit: int = 4_000
) -> str:
    """Problems for an agent to read, each rule's first ones before any rule's later ones."""
    if not problems:
        return ""
    by_gene: dict[int, list[Problem]] = {}
    for problem in problems:
        by_gene.setdefault(problem.gene, []).append(problem)
    share = max(limit // len(by_gene) - 400, 400)
    blocks = []
    for gene, found in by_gene.items():
        places = fitting((f"  - {problem}"[:300] for problem in found), share)
        more = [f"  - and {len(found) - len(places)} more"] * (len(places) < len(found))
        blocks.append("\n".join([f"Rule G{gene}: {found[0].rule[:600]}", *places, *more]))
    lines = [f"{MARK} {opening}", *fitting(blocks, limit - 400 - size_of(closing))]
    if hidden := len(blocks) - len(lines) + 1:
        lines.append(f"And {hidden} more rules; `genetree check` lists every problem.")
    if old:
        lines.append(f"Older problems in the same files: {old}. Those need no fix now.")
    return "\n".join(filter(None, [*lines, closing]))


def way_out(problems: list[Problem]) -> str:
    binding = [problem for problem in problems if problem.strength != WARN]
    parts = []
    if genes := labels(problem.gene for problem in binding if problem.can_be_allowed):
        parts.append(f"Only the person can make an exception, by replying `allow {genes}`.")
    if genes := labels(problem.gene for problem in binding if not problem.can_be_allowed):
        parts.append(f"An admin has locked {genes}, and only an admin can lift that.")
    return " ".join([*parts, "The dispute_hit tool reports a hit that is mistaken."])
