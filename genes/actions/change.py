"""What an action can do to genes while it holds the project's lock. See `commit.changing`."""

from typing import Any

from django.db.models import Q
from django.utils import timezone

from genes.actions import invitations
from genes.models import Gene, Invitation, Revision, Rivalry, Tree
from genes.queries.genes import load_gene
from learning import approvals, audit, sql
from learning.accounts.access import Actor, is_signed_in_admin
from learning.errors import NotFound
from learning.models import Project

_RIVALS = """SELECT challenger_id, rival_id FROM genes_rivalry
WHERE open AND (challenger_id = %(gene)s OR rival_id = %(gene)s)"""


class Change:
    def __init__(self, actor: Actor, project: Project, reason: str) -> None:
        self.actor, self.project, self.reason = actor, project, reason
        self.needs_generation = False
        self.touched: set[int] = set()
        self.outdated: set[int] = set()

    def gene(self, gene_id: int) -> Gene:
        """The gene as it is now. Its state is worked out again when the change ends."""
        gene = load_gene(gene_id)
        if gene is None or gene.project_id != self.project.pk:
            raise NotFound("There is no such gene.")
        gene.project = self.project
        if gene_id not in self.touched:
            self.touch(gene_id)
        return gene

    def touch(self, gene_id: int) -> None:
        affected = {gene_id}.union(*sql.rows(_RIVALS, gene=gene_id))
        self.touched |= affected
        self.outdated |= affected

    def update(self, gene: Gene, **facts: Any) -> None:
        for name, value in facts.items():
            setattr(gene, name, value)
        gene.save(update_fields=facts)
        # Clients are told of these too, although no generation records them.
        if facts.keys() & {"owner", "locked", "everywhere"}:
            Tree.outdate_views(self.project)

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
        self.withdraw_revisions(gene, "Its gene ended.")
        rivalries = Rivalry.objects.filter(Q(challenger=gene) | Q(rival=gene), open=True)
        questions = Invitation.objects.filter(Q(gene=gene) | Q(rivalry__in=rivalries))
        invitations.withdraw(questions)
        rivalries.update(open=False)
        gene.agenda_items.filter(done_at=None).delete()
        for derived in gene.derived.live():
            self.retire_or_ask(self.gene(derived.pk), Gene.Cause.LESSON_GONE)

    def withdraw_revisions(self, gene: Gene, reason: str, **which: Any) -> None:
        for revision in gene.revisions.filter(state__in=Revision.PENDING, **which):
            revision.state, revision.detail = Revision.State.WITHDRAWN, reason
            revision.save(update_fields=["state", "detail"])
            approvals.withdraw_approval(revision, reason)

    def retire(self, gene: Gene, cause: Gene.Cause, reason: str = "") -> None:
        self.end(gene, Gene.State.RETIRED, cause, reason)

    def fail(self, gene: Gene, cause: Gene.Cause, reason: str = "") -> None:
        self.end(gene, Gene.State.DID_NOT_PASS, cause, reason)

    def may_end(self, gene: Gene) -> bool:
        protected = gene.is_protected_in(self.project)
        return not protected or is_signed_in_admin(self.actor, self.project)

    def retire_or_ask(self, gene: Gene, cause: Gene.Cause) -> None:
        if self.may_end(gene):
            self.retire(gene, cause)
        else:
            invitations.invite_to_retire(gene, Invitation.Cause(cause.value))
