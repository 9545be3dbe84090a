"""Genes that come from reading turns, and not from a person's message."""

from django.utils import timezone

from genes.actions.commit import changing
from genes.actions.proposals import propose
from genes.language.draft import Draft
from genes.models import Gene, Source, Turn
from learning.accounts.access import SYSTEM, locked


def any_erased_since(shown: list[Turn]) -> bool:
    """If so, what an author made of these turns may repeat erased words, and is dropped."""
    return Turn.objects.filter(pk__in=[turn.pk for turn in shown]).exclude(erased="").exists()


def source_in(turn: Turn) -> Source:
    """A gene that no person said still goes when the conversation that it came from goes."""
    conversation = turn.conversation
    return Source(
        person_id=conversation.person_id,
        conversation=conversation,
        message_id=turn.message_id,
        teaches=False,
    )


def propose_hardened(gene: Gene, draft: Draft | None, shown: list[Turn]) -> None:
    """`draft` is the guard that an author wrote for a text rule, from the turns that broke it."""
    with changing(SYSTEM, gene.project, "Proposed again as a guard") as change:
        gene = change.gene(gene.pk)
        if not gene.in_force or gene.hardened_at or any_erased_since(shown):
            return
        change.update(gene, hardened_at=timezone.now())
        outcome = "A guard was proposed." if draft else "No program can check it."
        change.note(gene, "kept being broken", outcome)
        if draft:
            sources = [source.copy(repeat=False, reminded=True) for source in gene.sources.all()]
            # Its samples may repeat the turns that its author was shown.
            sources += map(source_in, shown)
            origin = Gene.Origin.HARDENING
            facts = {"derived_from": gene, "parent": gene, "owner": gene.owner}
            propose(SYSTEM, change.project, draft, origin, sources, **facts)


def propose_lesson(turn: Turn, draft: Draft | None) -> None:
    with locked(turn.project) as project:
        untouched = Turn.objects.filter(pk=turn.pk, erased="", concluded=False)
        if untouched.update(concluded=True) and draft:
            propose(SYSTEM, project, draft, Gene.Origin.AGENT, [source_in(turn)])
