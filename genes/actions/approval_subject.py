"""Genes as subjects of the shared approval mechanism, and what a change of mode does to them."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q, QuerySet
from django.dispatch import receiver

from genes.actions import editing, invitations, notices, trial
from genes.actions.commit import changing
from genes.models import Gene, Invitation, Revision, Rivalry, Wording
from genes.queries.editing import preview
from learning import approvals, signals
from learning.accounts.access import Actor
from learning.models import Approval, Mode, Project


def displacing(*gene_ids: int) -> QuerySet[Rivalry]:
    """The rivalries that approving these genes settles in their favour."""
    rivalries = Rivalry.objects.filter(challenger__in=gene_ids, open=True, rival__owner=None)
    return rivalries.exclude(relation=Rivalry.Relation.DOUBTFUL, granted=False)


class GeneSubject:
    template = "genes/approval.html"

    def basis(self, subject_id: int) -> approvals.Basis:
        revision = Wording.objects.filter(gene=subject_id).values_list("pk", flat=True).first()
        replaced = displacing(subject_id).order_by("rival").values_list("rival__wording", flat=True)
        return approvals.Basis(str(revision), ",".join(map(str, replaced)))

    def authors(self, subject_id: int) -> set[int]:
        editors = Revision.objects.filter(gene=subject_id, state__in=["current", "replaced"])
        edited = editors.filter(person__isnull=False).values_list("person", flat=True)
        return Gene.objects.get(pk=subject_id).teachers().union(edited)

    def titles(self, subject_ids: Sequence[int]) -> dict[int, str]:
        return dict(Wording.objects.filter(gene__in=subject_ids).values_list("gene", "sentence"))

    def context(self, approval: Approval) -> dict[str, Any]:
        replaced = displacing(approval.subject_id).select_related("rival__wording")
        # A gene can become personal again, and its withdrawn approval must not show it.
        genes = Gene.objects.visible_to(None).select_related("wording", "project", "entry")
        return {
            "gene": genes.get(pk=approval.subject_id),
            "replaced": [rivalry.rival for rivalry in replaced],
        }

    def approve(self, actor: Actor, subject_id: int) -> None:
        with changing(actor, Project.objects.get(gene=subject_id), "Approved") as change:
            gene = change.gene(subject_id)
            displacing(subject_id).update(granted=True)
            change.update(gene, clearance=Gene.Clearance.APPROVED)
            change.note(gene, "approved")
            # A gene that no person said has had no trial yet; approval starts it.
            if gene.teachers():
                trial.confirm(change, gene)
            invitations.hand_to_admins(gene)
            notices.tell_teachers(gene)

    def deny(self, actor: Actor, subject_id: int, reason: str) -> None:
        with changing(actor, Project.objects.get(gene=subject_id), "Denied") as change:
            gene = change.gene(subject_id)
            change.fail(gene, Gene.Cause.DENIED, reason)
            notices.tell_teachers(gene)


class RevisionSubject:
    """An edit of a gene that holds other people than its editor."""

    template = "genes/revision_approval.html"

    def _get(self, subject_id: int) -> Revision:
        revisions = Revision.objects.select_related("project", "gene__wording", "gene__project")
        return revisions.get(pk=subject_id, gene__owner=None)

    def basis(self, subject_id: int) -> approvals.Basis:
        revision = self._get(subject_id)
        return approvals.Basis(str(revision.number), str(revision.gene.revision))

    def authors(self, subject_id: int) -> set[int]:
        return set(Revision.objects.filter(pk=subject_id).values_list("person", flat=True))

    def titles(self, subject_ids: Sequence[int]) -> dict[int, str]:
        edits = Revision.objects.filter(pk__in=subject_ids).select_related("gene__wording")
        return {edit.pk: f"Edit of {edit.gene.label}: {edit.gene.sentence}" for edit in edits}

    def context(self, approval: Approval) -> dict[str, Any]:
        revision = self._get(approval.subject_id)
        gene, draft = revision.gene, revision.draft()
        shown = preview(gene, draft) if draft and revision.pending else None
        return {"gene": gene, "revision": revision, "draft": draft, "preview": shown}

    def approve(self, actor: Actor, subject_id: int) -> None:
        revision = self._get(subject_id)
        with changing(actor, revision.project, "Edit approved") as change:
            revision.gene = change.gene(revision.gene_id)
            editing.apply(change, revision)

    def deny(self, actor: Actor, subject_id: int, reason: str) -> None:
        revision = self._get(subject_id)
        with changing(actor, revision.project, "Edit denied") as change:
            editing.reject(change, revision, f"An admin denied it: {reason}")


SUBJECT = GeneSubject()
approvals.register(Gene, SUBJECT)
approvals.register(Revision, RevisionSubject())


@receiver(signals.mode_changed)
def apply_mode(actor: Actor, project: Project, **_: Any) -> None:
    with changing(actor, project, f"Mode changed to {project.activation_mode}") as change:
        live = Gene.objects.live().filter(project=project, verified_at__isnull=False)
        unapproved = ~Q(clearance=Gene.Clearance.APPROVED) & ~Q(state=Gene.State.ACTIVE)
        if project.activation_mode != Mode.TRUSTED_AUTOMATIC:
            live.filter(unapproved, clearance=Gene.Clearance.AUTOMATIC).update(clearance="")
        for gene_id in live.filter(unapproved).values_list("pk", flat=True):
            change.touch(gene_id)
        for gene in live.filter(
            clearance=Gene.Clearance.APPROVED, invitations__state=Invitation.State.OPEN
        ):
            invitations.hand_to_admins(gene)
        if project.activation_mode != Mode.STAGE_ONLY:
            for revision in Revision.objects.filter(project=project, state=Revision.State.STAGED):
                revision.gene = change.gene(revision.gene_id)
                editing.advance(change, revision)
