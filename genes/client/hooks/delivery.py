"""What an agent is told in advance, within its host's size limit."""

from __future__ import annotations

from collections.abc import Sequence

from genes.client.hooks.session import Session, fitting, size_of
from genes.client.remote.schema import AgendaItem, Gene
from genes.client.storage import cache
from genes.language.origin import MARK

HEADING = f"{MARK} The team has set these rules for work in this project:"
# Kept free for the heading, the line about omissions and the gaps between parts.
RESERVE = 300
PROPOSE = (
    f"{MARK} The person's last message may state a lasting rule that no guard checks yet. If it "
    "does, the `propose_gene` tool of the genetree MCP server records it, quoting their words."
)


class Delivery:
    def __init__(self, genes: Sequence[Gene], limit: int, prompt: str = "") -> None:
        told = [gene for gene in genes if gene["told"]]
        lines = {gene["id"]: _line(gene) for gene in told}
        room = limit - RESERVE
        if len(fitting(lines.values(), room)) < len(lines):
            lines = _best_fitting(_ranked(told, prompt) if prompt else told, room)
        self.delivered = list(lines)
        self.omitted = [gene["id"] for gene in told if gene["id"] not in lines]
        parts = [HEADING, *lines.values()]
        if self.omitted:
            parts.append(
                f"({len(self.omitted)} less relevant rules were left out for lack of room. "
                "Their guards still run.)"
            )
        self.text = "\n".join(parts) if told else ""


def _line(gene: Gene, *, brief: bool = False) -> str:
    sentence, body = gene["sentence"].strip(), "" if brief else gene["text"].strip()
    if sentence in body or body in sentence:
        sentence, body = max(sentence, body, key=len), ""
    return "- " + "\n  ".join(f"{sentence}\n{body}".strip().splitlines())


def _ranked(genes: Sequence[Gene], prompt: str) -> list[Gene]:
    from genes.language.ranking import rank

    return [genes[index] for index in rank(prompt, [_line(gene) for gene in genes])]


def _best_fitting(genes: Sequence[Gene], room: int) -> dict[int, str]:
    lines = {}
    for gene in genes:
        for line in _line(gene), _line(gene, brief=True):
            if size_of(line) < room:
                lines[gene["id"]] = line
                room -= size_of(line) + 1
                break
    return lines


def rules_again(session: Session, used_bytes: int = 0) -> str:
    """The turn's rules, for a context that has lost them or never had them."""
    turn = session.turn
    view = cache.load_view(session.connection, turn.view if turn.running else "")
    if view is None:
        return ""
    # The prompt is not kept, but the order in which it ranked the rules is.
    place = {gene: index for index, gene in enumerate(turn.delivered)}
    genes = sorted(view["genes"], key=lambda gene: (place.get(gene["id"], len(place)), -gene["id"]))
    return Delivery(genes, session.host.context_bytes - used_bytes).text


def agenda_text(items: Sequence[AgendaItem], limit: int) -> str:
    if not items:
        return ""
    lines = fitting((f"- {i['kind']} {i['id']}: {i['text'][:500]}" for i in items), limit - RESERVE)
    if len(lines) < len(items):
        lines.append(f"- and {len(items) - len(lines)} more; `genetree agenda` lists all")
    heading = (
        f"{MARK} These items wait on the project's agenda. The person decides whether to take "
        "one up; `genetree agenda --done ID` closes it."
    )
    return "\n".join([heading, *lines])
