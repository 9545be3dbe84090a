"""An account's address, its password reset and its deactivation."""

from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.template.loader import render_to_string
from django.utils.http import urlsafe_base64_encode

from learning import audit, mail
from learning.accounts.access import Actor, Via, suspended_people, visible_projects
from learning.accounts.links import absolute_url
from learning.accounts.tokens import revoke_all
from learning.jobs import enqueue, job
from learning.models import Identity, Job, Link


def address_is_taken(email: str, person: User | None = None) -> bool:
    others = User.objects.exclude(pk=person.pk) if person and person.pk else User.objects.all()
    return bool(email) and others.filter(email__iexact=email).exists()


def uses_single_sign_on(person: User) -> bool:
    """Such an account has no password, which would outlast its removal at the provider."""
    return Identity.objects.filter(person=person).exists()


def reachable_by_mail(people: QuerySet[User]) -> QuerySet[User]:
    return people.filter(is_active=True).exclude(email="").exclude(pk__in=suspended_people())


def request_password_reset(email: str) -> None:
    for person in User.objects.filter(email__iexact=email, is_active=True):
        waiting = Job.objects.filter(name="email_password_reset", state=Job.State.WAITING)
        if not waiting.filter(subject_id=person.pk).exists():
            enqueue("email_password_reset", person.pk)


@job("email_password_reset")
def email_password_reset(person_id: int) -> None:
    if not (person := User.objects.filter(pk=person_id, is_active=True).first()):
        return
    context = {"user": person, "site": absolute_url("")}
    if not uses_single_sign_on(person):
        context["uid"] = urlsafe_base64_encode(str(person.pk).encode())
        context["token"] = default_token_generator.make_token(person)
    body = render_to_string("account/reset_email.txt", context)
    mail.send("Reset your password", body, person.email)


@transaction.atomic
def set_active(actor: Actor, person: User, is_active: bool) -> None:
    """Roles stay, so that an account can be switched on again."""
    person.is_active = is_active
    person.save(update_fields=["is_active"])
    for project in visible_projects(Actor(person, Via.PAGE)):
        audit.record(actor, project, person, f"account {'re' if is_active else 'de'}activated")


@receiver(post_save, sender=User)
def end_access_when_deactivated(
    instance: User, update_fields: frozenset[str] | None, **_: Any
) -> None:
    """On the model, so that it holds however the account was switched off."""
    if not instance.is_active and (update_fields is None or "is_active" in update_fields):
        revoke_all(instance.tokens.all())
        Link.objects.filter(person=instance).delete()
