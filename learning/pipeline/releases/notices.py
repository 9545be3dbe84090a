"""Telling people, in their inbox, that a version was denied or could not be deployed."""

from django.db.models import QuerySet

from learning.accounts.access import Actor, visible_projects
from learning.pipeline.models import Candidate, VersionNotice


def notify_authors(actor: Actor, candidate: Candidate) -> None:
    """Whoever staged, submitted or approved it, but not the one who has just decided."""
    approvers = candidate.deployment_set.values_list("approver", flat=True)
    people = {candidate.artifact.author_id, candidate.run.person_id, *approvers}
    for person in filter(None, people - {actor.user.pk if actor.user else None}):
        VersionNotice.objects.create(
            project_id=candidate.project_id, person_id=person, candidate=candidate
        )


def notices_of(actor: Actor) -> QuerySet[VersionNotice]:
    own = VersionNotice.objects.filter(person=actor.person, project__in=visible_projects(actor))
    own = own.select_related("project", "candidate__artifact", "candidate__target")
    return own.defer("candidate__artifact__content_json").order_by("-pk")


def dismiss_notice(actor: Actor, notice_id: int) -> None:
    VersionNotice.objects.filter(pk=notice_id, person=actor.person).delete()
