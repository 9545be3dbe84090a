"""Tells admins that an approval waits. Each channel is its own job, and fails alone."""

import html
from typing import Any

from django.conf import settings
from django.dispatch import receiver
from django.urls import reverse

from learning import mail, signals
from learning.accounts.access import people_with
from learning.accounts.links import absolute_url
from learning.accounts.people import reachable_by_mail
from learning.approvals.subjects import SUBJECTS
from learning.jobs import RetryLater, enqueue, job
from learning.models import Approval, Role
from learning.outbound import OutboundFailure, post_json

RETRY_SECONDS = 120


@receiver(signals.approval_waiting)
def queue_notifications(approval: Approval, **_: Any) -> None:
    if approval.project.is_sample:
        return
    if settings.EMAIL_CONFIGURED:
        enqueue("email_admins", approval.pk, approval.project)
    if settings.NOTIFICATION_WEBHOOK:
        enqueue("notify_webhook", approval.pk, approval.project)


def _still_waiting(approval_id: int) -> Approval | None:
    waiting = Approval.objects.filter(state=Approval.State.OPEN, project__deleting=False)
    return waiting.filter(pk=approval_id).select_related("project").first()


def _wording(approval: Approval) -> tuple[str, str, str]:
    """The headline, which holds nobody's words, then the subject's title and the link."""
    titles = SUBJECTS[approval.subject_kind].titles([approval.subject_id])
    url = absolute_url(reverse("approval", args=[approval.pk]))
    return f"An approval waits in {approval.project}", titles.get(approval.subject_id, ""), url


@job("email_admins")
def email_admins(approval_id: int) -> None:
    if not (approval := _still_waiting(approval_id)):
        return
    headline, title, url = _wording(approval)
    admins = reachable_by_mail(people_with(approval.project, Role.ADMIN))
    postponed = None
    # One busy mailbox neither holds up the others nor has them mailed again.
    for admin in admins.exclude(pk__in=approval.mailed):
        try:
            mail.send(headline, f"{title}\n\nReview it: {url}\n", admin.email)
        except RetryLater as delay:
            postponed = delay
        else:
            approval.mailed.append(admin.pk)
            approval.save(update_fields=["mailed"])
    if postponed:
        raise postponed


@job("notify_webhook")
def notify_webhook(approval_id: int) -> None:
    if not (approval := _still_waiting(approval_id)):
        return
    headline, title, url = _wording(approval)
    # Slack reads <...> as a link or a mention. Its compatible rivals also act on a bare @channel.
    inert = html.escape(title, quote=False).replace("@", "@\N{WORD JOINER}")
    post_to_webhook(f"{headline}: {inert}\n{url}")


def post_to_webhook(text: str) -> None:
    """Call it from a job, which an outage postpones."""
    message = {"text": text, "mrkdwn": False, "unfurl_links": False}
    try:
        post_json(settings.NOTIFICATION_WEBHOOK, message, from_operator=True)
    except OutboundFailure as failure:
        if failure.is_outage:
            raise RetryLater(str(failure), RETRY_SECONDS) from None
        raise
