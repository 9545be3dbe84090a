"""Tells an agent each rule once, where it applies, and within its host's size limit."""

from __future__ import annotations

from genes.client.hooks.problems import fitting, labels, paragraphs, size_of
from genes.client.hooks.reminders import remind_of_told
from genes.client.storage import cache, files
from genes.client.storage.conversation import Told
from genes.language.origin import MARK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from genes.client.hooks.session import Session
    from genes.protocol.answers import AgendaEntry, View, ViewGene

HEADING = f"{MARK} The team has set these rules for work in this project:"
LATER_HEADING = f"{MARK} These rules of the project also hold, or have changed:"
PATH_HEADING = f"{MARK} These rules of the project apply to the files in hand:"
# Kept free for the heading, the line about omissions and the gaps between parts.
RESERVE = 300
# Later prompts bring at most this much of what was left out at first.
REMINDER_BYTES = 600
MOST_ENDED = 100


class Delivery:
    """As many of the rules as fit. If not all do, those that bear on the prompt go first."""

    def __init__(self, genes: Sequence[ViewGene], limit: int, prompt: str = "") -> None:
        self.lines = {gene["id"]: _line(gene) for gene in genes}
        room = limit - RESERVE
        if len(fitting(self.lines.values(), room)) < len(genes):
            self.lines = _best_fitting(_ranked(genes, prompt) if prompt else genes, room)
        by_id = {gene["id"]: gene for gene in genes}
        self.marks = {gene: _mark(by_id[gene]) for gene in self.lines}
        self.omitted = [gene["id"] for gene in genes if gene["id"] not in self.lines]

    def text(self, heading: str = HEADING) -> str:
        parts = [heading, *self.lines.values()]
        if self.omitted:
            parts.append(
                f"({len(self.omitted)} less relevant rules were left out for lack of room. "
                "Their guards still run, and the list_rules tool shows them.)"
            )
        return "\n".join(parts) if parts[1:] else ""


def _line(gene: ViewGene, *, brief: bool = False) -> str:
    sentence, body = gene["sentence"].strip(), "" if brief else gene["text"].strip()
    if sentence in body or body in sentence:
        sentence, body = max(sentence, body, key=len), ""
    places = f" (in {', '.join(gene['paths'][:5])})" if gene["paths"] else ""
    return f"- G{gene['id']}{places}: " + "\n  ".join(f"{sentence}\n{body}".strip().splitlines())


def _mark(gene: ViewGene) -> str:
    return files.digest(_line(gene))


def _ranked(genes: Sequence[ViewGene], prompt: str) -> list[ViewGene]:
    from genes.language.ranking import rank

    return [genes[index] for index in rank(prompt, [_line(gene) for gene in genes])]


def _best_fitting(genes: Sequence[ViewGene], room: int) -> dict[int, str]:
    lines = {}
    for gene in genes:
        for line in _line(gene), _line(gene, brief=True):
            if size_of(line) < room:
                lines[gene["id"]] = line
                room -= size_of(line) + 1
                break
    return lines


def _to_tell(session: Session, view: View) -> dict[int, ViewGene]:
    """The rules in force, without those that the host reads in an instruction file."""
    suspended, read = session.suspended(), set(session.turn.instruction_files)
    genes = (gene for gene in view["genes"] if gene["told"] and gene["id"] not in suspended)
    return {gene["id"]: gene for gene in genes if read.isdisjoint(gene["stated_in"])}


def _bearing_on(prompt: str, genes: list[ViewGene]) -> list[ViewGene]:
    if not prompt.strip() or not genes:
        return []
    from genes.language.ranking import LONGEST_PROMPT
    from genes.language.terms import terms_in

    asked = set(terms_in(prompt[:LONGEST_PROMPT]))
    related = [gene for gene in genes if not asked.isdisjoint(terms_in(gene["sentence"]))]
    chosen = _best_fitting(_ranked(related, prompt), REMINDER_BYTES)
    return [gene for gene in related if gene["id"] in chosen]


def news(
    session: Session,
    view: View | None,
    limit: int,
    prompt: str = "",
    paths: Iterable[str] = (),
    *,
    arrives: bool = True,
) -> str:
    """The rules that the agent has not heard in their present words, and those that have ended.

    Unless the text surely `arrives`, they stay due.
    """
    if view is None:
        return ""
    rules, keeps = _to_tell(session, view), session.host.keeps_context
    told = session.told.read() if keeps else {}
    heard = {gene for gene, mark in told.items() if mark not in (Told.LEFT_OUT, Told.FORGOTTEN)}
    elsewhere = session.checks.scopes.keys() - session.rules_about(paths) if keeps else ()
    known = [rules[gene] for gene in told if gene in rules]
    due = [gene for gene in known if told[gene["id"]] not in (Told.LEFT_OUT, _mark(gene))]
    due += [rules[gene] for gene in rules if gene not in told and gene not in elsewhere]
    due += _bearing_on(prompt, [gene for gene in known if told[gene["id"]] == Told.LEFT_OUT])
    ended = heard - ({gene["id"] for gene in view["genes"]} - session.suspended())
    ending = f"{MARK} These rules no longer apply: {labels(sorted(ended), MOST_ENDED)}"
    delivery = Delivery(due, limit - size_of(ending) * bool(ended), prompt)
    marks = {gene: mark for gene, mark in told.items() if gene in rules or gene in heard - ended}
    with session.notes:
        _note_delivery(session, delivery)
        if arrives:
            left_out = dict.fromkeys(delivery.omitted, Told.LEFT_OUT)
            session.told.replace(marks | delivery.marks | left_out)
    text = delivery.text(LATER_HEADING if heard else HEADING)
    return paragraphs(text, ending if ended else "")


def _note_delivery(session: Session, delivery: Delivery) -> None:
    if delivery.lines or delivery.omitted:
        session.turn.record(delivered=list(delivery.lines), omitted=delivery.omitted)
    remind_of_told(session, delivery.lines)
    if delivery.omitted:
        session.notes.tell_once(
            "omissions",
            f"Not all rules fit at once: the {len(delivery.omitted)} least relevant wait until the "
            f"work bears on them. Every guard still runs. {session.connection.project_url}",
        )


def pinned_news(session: Session, used_bytes: int = 0) -> str:
    view = cache.load_view(session.connection, session.pinned_view)
    return news(session, view, session.host.context_bytes - used_bytes)


def without_path_rules(session: Session, told: dict[int, str]) -> dict[int, str]:
    return {gene: mark for gene, mark in told.items() if gene not in session.checks.scopes}


def path_rules(session: Session, due: list[int], used_bytes: int = 0) -> str:
    """Tells rules about the paths of a tool call, unless a parallel hook is first."""
    view = cache.load_view(session.connection, session.pinned_view) if due else None
    rules = _to_tell(session, view) if view else {}
    limit = session.host.context_bytes - used_bytes
    delivery = Delivery([rules[gene] for gene in due if gene in rules], limit)
    if not delivery.lines:
        return ""
    with session.notes:
        first = session.told.add(delivery.marks)
        delivery.lines = {gene: line for gene, line in delivery.lines.items() if gene in first}
        _note_delivery(session, delivery)
    return delivery.text(PATH_HEADING) if delivery.lines else ""


def agenda_text(items: Sequence[AgendaEntry], limit: int) -> str:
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
