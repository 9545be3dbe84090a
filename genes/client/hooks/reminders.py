"""Shows a gene's teacher, once, that their words are at work."""

from __future__ import annotations

import os

from genes.client.storage import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from genes.client.hooks.session import Session

MOST_REMINDERS = 3


def note_opening(session: Session, prompt: str) -> None:
    """Remembers which of the person's rules are older than this conversation."""
    if not os.path.exists(path := session.state.path("older")):
        said, lines = " ".join(prompt.split()), session.checks.reminders
        quotes = {gene: line.partition("“")[2].removesuffix("”") for gene, line in lines.items()}
        files.write_records(path, [gene for gene in quotes if quotes[gene] not in said])


def remind_of_told(session: Session, genes: Iterable[int]) -> None:
    if session.checks.reminders:
        remind(session, set(files.read_records(session.state.path("older"))).intersection(genes))


def remind(session: Session, genes: Iterable[int]) -> None:
    lines, connection = session.checks.reminders, session.connection
    newest_first = sorted(lines.keys() & set(genes), reverse=True)
    due = [gene for gene in newest_first if files.claim(connection.path("reminded", str(gene)))]
    for gene in due[:MOST_REMINDERS]:
        session.notes.tell(lines[gene])
    if more := len(due[MOST_REMINDERS:]):
        session.notes.tell(f"{more} more of your rules apply: {connection.project_url}")
