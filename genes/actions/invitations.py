"""Putting a question to people, once, in their conversation and their inbox."""

from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from genes.models import Gene, Invitation, Notice, Rivalry, Skill
from learning.accounts.access import people_with
from learning.models import Mode, Project, Role


def withdraw(invitations: QuerySet[Invitation]) -> None:
    invitations.filter(state=Invitation.State.OPEN).update(state=Invitation.State.WITHDRAWN)


def address(invitation: Invitation, people: Collection[int]) -> None:
    """With nobody named, the question goes to the project's admins."""
    project = invitation.project
    if owners := {gene.owner_id for gene in invitation.genes if gene.owner_id}:
        people = owners  # Nobody else may see a personal gene.
    invitation.for_admins = not people
    invitation.save(update_fields=["for_admins"])
    invitation.recipients.set(people)
    Notice.objects.filter(invitation=invitation, told_at=None).delete()
    Notice.objects.bulk_create(
        Notice(project=project, person_id=person, invitation=invitation)
        for person in people or people_with(project, Role.ADMIN).values_list("pk", flat=True)
    )


def hand_to_admins(gene: Gene) -> None:
    """Once a gene is approved, open questions that could end it are no longer its teachers'."""
    if gene.is_protected_in(gene.project):
        asked = Invitation.objects.filter(Q(gene=gene) | Q(rivalry__rival=gene), for_admins=False)
        could_end_it = (Invitation.Kind.RETIRE, Invitation.Kind.REPLACE)
        for invitation in asked.filter(kind__in=could_end_it, state=Invitation.State.OPEN):
            address(invitation, ())


def hand_over_orphaned_questions(project: Project) -> None:
    """A question whose people have all left, or may no longer answer, goes to the admins."""
    asked = Invitation.objects.filter(
        project=project, state=Invitation.State.OPEN, for_admins=False
    )
    for invitation in asked.visible_to(None).exclude(
        recipients__in=people_with(project, Role.MEMBER)
    ):
        address(invitation, ())


def _invite(
    project: Project, kind: Invitation.Kind, topic: str, people: Collection[int], **fields: Any
) -> Invitation:
    asked = Invitation.objects.filter(project=project, topic=topic)
    invitation = asked.exclude(state=Invitation.State.WITHDRAWN).first()
    if invitation is None:
        invitation = Invitation.objects.create(project=project, kind=kind, topic=topic, **fields)
        address(invitation, people)
    elif invitation.state == Invitation.State.OPEN and invitation.for_admins == bool(people):
        address(invitation, people)
    return invitation


def _deciders(project: Project, gene: Gene, *others: Gene) -> set[int]:
    """Who is asked about ending one of these: their teachers, or nobody if it takes an admin."""
    if any(each.is_protected_in(project) for each in (gene, *others)):
        return set()
    return _members_among(project, gene.teachers().union(*(other.teachers() for other in others)))


def _members_among(project: Project, people: set[int]) -> set[int]:
    return set(people_with(project, Role.MEMBER).filter(pk__in=people).values_list("pk", flat=True))


def invite_to_replace(gene: Gene, rivalry: Rivalry) -> None:
    people = _deciders(gene.project, rivalry.rival, gene)
    if rivalry.rival.for_everyone and gene.project.activation_mode != Mode.TRUSTED_AUTOMATIC:
        people = set()
    topic = f"rivalry {rivalry.pk}"
    _invite(gene.project, Invitation.Kind.REPLACE, topic, people, gene=gene, rivalry=rivalry)


def invite_to_retire(
    gene: Gene, cause: Invitation.Cause, asked_by: User | None = None
) -> Invitation:
    return _invite(
        gene.project,
        Invitation.Kind.RETIRE,
        f"{gene} {cause} {asked_by.pk if asked_by else ''}".strip(),
        _deciders(gene.project, gene),
        gene=gene,
        cause=cause,
        asked_by=asked_by,
    )


def invite_to_disable(project: Project, skill: Skill, merge_into: Skill | None = None) -> None:
    cause = Invitation.Cause.SKILL_MERGE if merge_into else Invitation.Cause.SKILL_UNUSED
    topic = f"skill {skill.pk} {cause}"
    fields = {"skill": skill, "merge_into": merge_into, "cause": cause}
    _invite(project, Invitation.Kind.RETIRE, topic, (), **fields)


def invite_to_fix(gene: Gene, problems: int, files: int) -> None:
    people = _members_among(gene.project, gene.teachers())
    topic = f"{gene} fix {problems} in {files}"
    withdraw(gene.invitations.filter(kind=Invitation.Kind.FIX).exclude(topic=topic))
    fields = {"gene": gene, "problems": problems, "files": files}
    _invite(gene.project, Invitation.Kind.FIX, topic, people, **fields)


def invite_to_schedule(gene: Gene) -> None:
    people = _deciders(gene.project, gene)
    _invite(gene.project, Invitation.Kind.SCHEDULE, f"{gene} schedule", people, gene=gene)
