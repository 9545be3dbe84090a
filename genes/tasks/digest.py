"""The weekly digest. It holds figures, gene numbers and a link, and so nobody's words."""

from datetime import timedelta

from django.conf import settings
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from genes.queries.figures import Scope
from genes.queries.impact import Impact
from learning.accounts.access import SYSTEM
from learning.accounts.links import absolute_url
from learning.approvals.notifications import mail_admins, post_to_webhook
from learning.jobs import enqueue, job, periodic
from learning.models import Approval, Project

DAYS = 7


@periodic("start_digests", timedelta(days=DAYS))
def start_digests(_: int) -> None:
    """Each channel is a job of its own, so that one that is down repeats no other."""
    for project in Project.objects.filter(deleting=False, is_sample=False):
        if settings.EMAIL_CONFIGURED:
            enqueue("mail_digest", project.pk, project)
        if settings.NOTIFICATION_WEBHOOK:
            enqueue("post_digest", project.pk, project)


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
def mail_digest(project_id: int) -> None:
    project = Project.objects.filter(pk=project_id, deleting=False).first()
    if project and (text := _digest(project)):
        mail_admins(project, f"The week in {project}", text)


@job("post_digest", queue="long")
def post_digest(project_id: int) -> None:
    project = Project.objects.filter(pk=project_id, deleting=False).first()
    if project and (text := _digest(project)):
        post_to_webhook(text)
