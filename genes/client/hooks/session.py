"""Everything that one step of one agent needs, and the running of guards on its actions."""

from __future__ import annotations

from genes.checks.actions import Command, Reply
from genes.checks.engine import run_checks
from genes.client.storage import cache, checked_files, files
from genes.client.storage.turn import Turn
from genes.language.origin import MARK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from genes.checks.actions import Action, Write
    from genes.client.hosts.base import Host
    from genes.client.storage.connection import Connection
    from genes.client.storage.notes import Notes

# In these files a secret needs no label or known shape, so redaction would miss it.
SECRET_PREFIXES = (".env", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
SECRET_SUFFIXES = (
    *(".env", ".pem", ".key", ".p12", ".tfvars", ".tfstate"),
    *("netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", "credentials"),
)


class Problem:
    """A guard's hit, with the rule that it breaks."""

    def __init__(
        self, gene: int, rule: str, path: str, line: int, excerpt: str, detail: str = ""
    ) -> None:
        self.gene = gene
        self.rule = rule
        self.path = path
        self.line = line
        self.excerpt = excerpt
        self.detail = detail

    @property
    def fingerprint(self) -> str:
        """The same for the same problem after its line has moved."""
        return files.digest(str(self.gene), self.excerpt.strip())

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.path and self.line else self.path
        found = ": ".join(filter(None, [place, self.excerpt]))
        return f"{found} ({self.detail})" if found and self.detail else found or self.detail

    def __repr__(self) -> str:
        return f"<Problem {self.rule!r}: {self}>"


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


class Session:
    def __init__(
        self,
        connection: Connection,
        host: Host,
        conversation: str,
        notes: Notes,
        *,
        subagent: str = "",
    ) -> None:
        self.connection = connection
        self.host = host
        self.conversation = conversation
        self.subagent = subagent
        self.notes = notes
        self.turn = Turn.load(connection, conversation, subagent)
        self.checks: cache.Checks | None = None

    def inspect(self, action: Action) -> Findings:
        """Run the guards of the generation that this turn is pinned to."""
        findings = Findings()
        pinned = self.turn.view if self.turn.running else ""
        self.checks = checks = self.checks or cache.load_checks(self.connection, pinned)
        if checks is None or not checks.sentences:
            return findings
        verdict = run_checks(checks.compiled, action)
        findings.problems = [
            Problem(h.gene, checks.sentences[h.gene], h.path, h.line, h.excerpt, h.detail)
            for h in verdict.hits
        ]
        findings.old = sum(verdict.old.values())
        findings.ran = set(verdict.ran)
        name = "a command" if isinstance(action, Command) else "a reply"
        if not isinstance(action, Command | Reply):
            name = action.path
        findings.unchecked = {gene: f"{name}: {why}" for gene, why in verdict.unchecked.items()}
        return findings

    def is_held(self, problem: Problem) -> bool:
        return bool(self.checks and problem.gene in self.checks.held)

    def record(self, findings: Findings, **more: object) -> list[Problem]:
        """Journal the findings, and return the problems that the agent should hear of now."""
        hits = [
            {
                "id": files.unique_id(),
                "gene": problem.gene,
                "path": problem.path,
                "line": problem.line,
                "excerpt": _reportable(problem),
                "held": self.is_held(problem),
            }
            for problem in findings.problems
        ]
        with self.notes:
            self.turn.record(
                hits=hits, ran=list(findings.ran), unchecked=list(findings.unchecked), **more
            )
        fresh = [why for gene, why in findings.unchecked.items() if self._first_failure(gene, why)]
        if fresh:
            self.notes.tell(f"Not every guard could check {fresh[0]}")
        return [problem for problem in findings.problems if not self.is_held(problem)]

    def mark_checked(self, root: str, write: Write, problems: list[Problem]) -> None:
        fingerprints = [problem.fingerprint for problem in problems]
        checked_files.note_checked(self.connection, self.turn, root, write, fingerprints)

    def _first_failure(self, gene: int, why: str) -> bool:
        return self.notes.is_new(f"unchecked {gene} {why.rpartition(': ')[2]}")


def _reportable(problem: Problem) -> str:
    from learning.privacy.redaction import redact  # It needs `re`, so only a hit pays for it.

    # A hit with no line quotes a command or a path, not the file.
    if problem.line and holds_secrets(problem.path):
        return ""
    return redact(problem.excerpt or problem.detail)


def holds_secrets(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return name.startswith(SECRET_PREFIXES) or name.endswith(SECRET_SUFFIXES)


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


def size_of(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))


def describe(opening: str, problems: list[Problem], old: int = 0, limit: int = 4_000) -> str:
    """Problems for an agent to read, each rule's first ones before any rule's later ones."""
    if not problems:
        return ""
    by_rule: dict[str, list[Problem]] = {}
    for problem in problems:
        by_rule.setdefault(problem.rule, []).append(problem)
    share = max(limit // len(by_rule) - 400, 400)
    blocks = []
    for rule, found in by_rule.items():
        places = fitting((f"  - {problem}"[:300] for problem in found), share)
        more = [f"  - and {len(found) - len(places)} more"] * (len(places) < len(found))
        blocks.append("\n".join([f"Rule: {rule[:600]}", *places, *more]))
    lines = [f"{MARK} {opening}", *fitting(blocks, limit - 400)]
    if hidden := len(blocks) - len(lines) + 1:
        lines.append(f"And {hidden} more rules; `genetree check` lists every problem.")
    if old:
        lines.append(f"Older problems in the same files: {old}. Those need no fix now.")
    return "\n".join(lines)
