"""The weekly digest. It holds figures, gene numbers and a link, and so nobody's words."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from genes.queries.figures import Scope
from genes.queries.impact import Impact
from learning import mail
from learning.accounts.access import SYSTEM, Actor, Via, visible_projects
from learning.accounts.links import absolute_url
from learning.accounts.people import reachable_by_mail
from learning.approvals.notifications import post_to_webhook
from learning.jobs import enqueue, job, periodic
from learning.models import Approval, Project, Role

DAYS = 7


@periodic("start_digests", timedelta(days=DAYS))
def start_digests(_: int) -> None:
    """Each reader is a job of its own, so that one who cannot be reached repeats no other."""
    if settings.EMAIL_CONFIGURED:
        for person_id in _readers().values_list("pk", flat=True):
            enqueue("mail_digest", person_id)
    if settings.NOTIFICATION_WEBHOOK:
        for project in Project.objects.filter(deleting=False, is_sample=False):
            enqueue("post_digest", project.pk, project)


def _readers() -> QuerySet[User]:
    return reachable_by_mail(User.objects.filter(digestoptout=None))


def _digest(project: Project) -> str:
    """Of the seven days up to yesterday. Empty if nothing happened in them."""
    scope = Scope(SYSTEM, [project], DAYS, timezone.localdate() - timedelta(days=1))
    impact = Impact(scope)
    if not (
        impact.hits["all"] or impact.corrections["all"] or impact.exceptions or impact.followed_hits
    ):
        return ""
    waiting = Approval.objects.filter(project=project, state=Approval.State.OPEN, earned=True)
    context = {
        "project": project,
        "scope": scope,
        "impact": impact,
        "waiting": waiting.count(),
        "url": absolute_url(f"{reverse('impact', args=[project.slug])}?{scope.period}"),
    }
    return render_to_string("genes/digest.txt", context)


@job("mail_digest", queue="long")
def mail_digest(person_id: int) -> None:
    """One message for all the projects that the person manages."""
    if not (person := _readers().filter(pk=person_id).first()):
        return
    managed = visible_projects(Actor(person, Via.PAGE), Role.ADMIN).filter(is_sample=False)
    texts = {project: text for project in managed.order_by("slug") if (text := _digest(project))}
    if texts:
        where = next(iter(texts)) if len(texts) == 1 else f"{len(texts)} projects"
        off = f"To stop these messages: {absolute_url(reverse('account'))}#email\n"
        mail.send(f"The week in {where}", "\n\n\n".join([*texts.values(), off]), person.email)


@job("post_digest", queue="long")
def post_digest(project_id: int) -> None:
    project = Project.objects.filter(pk=project_id, deleting=False).first()
    if project and (text := _digest(project)):
        post_to_webhook(text)
