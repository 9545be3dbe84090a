"""An agent goes through the backlog: it writes guards, drops junk and merges repeats."""

from collections.abc import Sequence

from genes.actions import editing
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.withdrawal import stop_for_person
from genes.models import Gene, Revision, Source
from genes.protocol.proposals import Decision, PersonsWords
from genes.queries.backlog import backlog_of
from genes.queries.genes import get_gene
from genes.queries.quotes import required_words, zone_of
from genes.queries.reading import rules_of
from learning.accounts.access import Actor, require_role
from learning.errors import GeneTreeError, InvalidInput, NotAllowed, NotFound
from learning.models import Project, Role


def resolve_backlog(
    actor: Actor, project: Project, words: PersonsWords, decisions: Sequence[Decision]
) -> dict[int, str]:
    """What came of each decision. One that is refused leaves its rule in the backlog."""
    require_role(actor, project, Role.MEMBER)
    request = required_words(project, actor.person, words)
    if "backlog" not in request.quote.casefold():
        raise NotAllowed(
            'Quote the words in which the person asked you to go through the "backlog".'
        )
    outcomes = {}
    for decision in decisions:
        try:
            outcomes[decision.gene] = _resolve(actor, project, request, decision)
        except GeneTreeError as refusal:
            outcomes[decision.gene] = f"Refused: {refusal}"
    return outcomes


def _resolve(actor: Actor, project: Project, request: Source, decision: Decision) -> str:
    gene = backlog_of(project, actor.person).filter(pk=decision.gene).first()
    if gene is None:
        raise NotFound("It is not in this person's backlog.")
    if decision.action == "rewrite":
        return _rewrite(actor, gene, request, decision)
    with changing(actor, project, "The backlog was read") as change:
        gene = change.gene(gene.pk)
        change.update(gene, in_backlog=False)
        if decision.action == "keep":
            return "It stays as text."
        if decision.action == "drop":
            return stop_for_person(change, gene, reason="An agent found no rule in it.")
        return _merge(change, gene, decision.of)


def _rewrite(actor: Actor, gene: Gene, request: Source, decision: Decision) -> str:
    draft = decision.applied_to(gene.draft(), zone_of(request))
    revision = editing.revise_gene(actor, gene, draft, source=request)
    if revision.state == Revision.State.DID_NOT_PASS:
        raise InvalidInput(revision.detail)
    if revision.number == gene.revision:
        raise InvalidInput('Nothing was changed. Give the new fields, or use "keep".')
    return "Rewritten. It holds once it has passed its gates, and an admin if it was approved."


def _merge(change: Change, gene: Gene, first_id: int | None) -> str:
    if first_id == gene.pk or first_id not in rules_of(change.project, change.actor.person):
        raise InvalidInput("`of` must name another rule of this person's.")
    first = get_gene(change.actor, change.project, first_id, followed=True)
    if (first.personal and not gene.personal) or (gene.for_everyone and not first.for_everyone):
        raise InvalidInput(f"{first.label} reaches fewer people, so merge the other way round.")
    if first.project_id == gene.project_id:
        change.update(gene, parent=change.gene(first.pk))
    return stop_for_person(change, gene, Gene.Cause.DUPLICATE, f"It repeats {first}.")
