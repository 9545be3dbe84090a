"""One change to a tree: it holds the project's lock and commits at most one generation.

Actions only alter facts (approved, earned, who taught it). When they are done, each gene that they
touched is placed again from its facts, so the rules of who gets what are written once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import Q
from django.utils import timezone

from genes.actions import invitations, lifecycle
from genes.actions.generations import commit_generation
from genes.actions.wording_erasure import drop_words_that_outlived_their_source
from genes.models import Gene, Invitation, Rivalry
from learning import approvals
from learning.accounts.access import Actor, locked
from learning.errors import NotFound
from learning.models import Project
from learning.projects import audit


class Change:
    def __init__(self, actor: Actor, project: Project, reason: str) -> None:
        self.actor, self.project, self.reason = actor, project, reason
        self.skills_changed = False
        self._touched: set[int] = set()
        self._unplaced: set[int] = set()

    def gene(self, gene_id: int) -> Gene:
        """The gene as it is now. It will be placed again when the change ends."""
        genes = Gene.objects.select_related("wording", "entry")
        gene = genes.filter(pk=gene_id, project=self.project).first()
        if gene is None:
            raise NotFound("There is no such gene.")
        gene.project = self.project
        if gene_id not in self._touched:
            self.touch(gene_id)
        return gene

    def touch(self, gene_id: int) -> None:
        rivalries = Rivalry.objects.filter(Q(challenger=gene_id) | Q(rival=gene_id), open=True)
        affected = {gene_id}.union(*rivalries.values_list("challenger", "rival"))
        self._touched |= affected
        self._unplaced |= affected

    def update(self, gene: Gene, **facts: Any) -> None:
        for name, value in facts.items():
            setattr(gene, name, value)
        gene.save(update_fields=facts)

    def note(self, gene: Gene, action: str, reason: str = "") -> None:
        audit.record(self.actor, self.project, gene, action, reason=reason)

    def move(self, gene: Gene, state: Gene.State, reason: str, **facts: Any) -> None:
        before = gene.state
        self.update(gene, state=state, **facts)
        audit.record(
            self.actor,
            self.project,
            gene,
            "moved",
            from_state=before,
            to_state=state,
            reason=reason,
        )
        self.touch(gene.pk)

    def end(self, gene: Gene, state: Gene.State, cause: Gene.Cause, reason: str = "") -> None:
        if gene.ended:
            return
        self.move(
            gene,
            state,
            reason or str(cause.label),
            cause=cause,
            waiting="",
            tool_slot=None,
            ended_at=timezone.now(),
        )
        self.update(gene, reason=reason)
        approvals.withdraw_approval(gene, str(cause.label))
        rivalries = Rivalry.objects.filter(Q(challenger=gene) | Q(rival=gene), open=True)
        questions = Invitation.objects.filter(Q(gene=gene) | Q(rivalry__in=rivalries))
        invitations.withdraw(questions)
        rivalries.update(open=False)
        gene.agenda_items.filter(done_at=None).delete()
        for derived in gene.derived.exclude(state__in=Gene.ENDED):
            lifecycle.retire_or_ask(self, self.gene(derived.pk), Gene.Cause.LESSON_GONE)

    def retire(self, gene: Gene, cause: Gene.Cause, reason: str = "") -> None:
        self.end(gene, Gene.State.RETIRED, cause, reason)

    def fail(self, gene: Gene, cause: Gene.Cause, reason: str = "") -> None:
        self.end(gene, Gene.State.DID_NOT_PASS, cause, reason)

    def finish(self) -> None:
        while self._unplaced:
            gene_id = min(self._unplaced)
            self._unplaced.remove(gene_id)
            lifecycle.place(self, self.gene(gene_id))
        genes = Gene.objects.filter(pk__in=self._touched).select_related("entry").order_by("pk")
        entries = [entry for gene in genes if (entry := lifecycle.new_entry(self.project, gene))]
        if entries or self.skills_changed:
            commit_generation(self.actor, self.project, self.reason, entries)
        drop_words_that_outlived_their_source(self, (gene for gene in genes if gene.ended))


@contextmanager
def changing(actor: Actor, project: Project, reason: str) -> Iterator[Change]:
    """`reason` labels the generation for good, so it holds nobody's words."""
    with locked(project) as project:
        change = Change(actor, project, reason)
        yield change
        change.finish()
