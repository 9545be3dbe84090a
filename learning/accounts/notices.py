"""Staff and the operator can reach any account. The people concerned are always told."""

from collections.abc import Iterable

from django.conf import settings
from django.contrib.auth.models import User

from learning import mail
from learning.accounts.links import absolute_url
from learning.jobs import enqueue, job
from learning.models import SecurityNotice


def notify(people: Iterable[User], text: str) -> None:
    for person in people:
        notice = SecurityNotice.objects.create(person=person, text=text, email=person.email)
        if settings.EMAIL_CONFIGURED and person.email:
            enqueue("email_security_notice", notice.pk)


@job("email_security_notice")
def email_security_notice(notice_id: int) -> None:
    if notice := SecurityNotice.objects.filter(pk=notice_id).first():
        body = f"{notice.text}\n\nAll such changes: {absolute_url('/settings/account/')}\n"
        mail.send("A change that concerns your account", body, notice.email)
