"""For a host that shows the person nothing: the agent passes our lines on."""

import re

from genes.client.hooks.session import Session
from genes.client.storage import cache


def relay_notes(session: Session) -> None:
    """Keeps the lines for the next tool result."""
    view = cache.load_view(session.connection)
    genes = view["genes"] if view else []
    own = [f"“{gene['sentence'].removesuffix('.')}”" for gene in genes]
    own += [gene["reminder"] for gene in genes if gene["reminder"]]
    session.turn.keep_notes([_without_other_rules(line, own) for line in session.notes.lines])
    session.notes.lines = []


def _without_other_rules(line: str, own: list[str]) -> str:
    """A question can quote a teammate's unapproved rule, which must not reach this agent."""
    text, reply, choices = line.rpartition(" Reply “") if " Reply “" in line else (line, "", "")
    quoted = [re.escape(words) for words in own if words in text]
    parts = re.split(f"({'|'.join(quoted)})", text) if quoted else [text]
    parts[::2] = [re.sub("(?s)^[^“]*”|“.*”|“.*", "another rule", part) for part in parts[::2]]
    return "".join([*parts, reply, choices])
