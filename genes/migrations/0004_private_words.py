"""What people said in conversations becomes theirs alone, unless the team already relies on it."""

from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import F, Q

ENDED = ("retired", "did_not_pass")
# "remember:" in any language.
MARKER = r"^\s*[^\s:：]+( [^\s:：]+)?\s*[:：]"


def mark_what_was_said_to_the_team(apps: Any) -> None:
    """`explicit` also stood for "remember:" and for a confirmed suggestion."""
    messages = apps.get_model("genes", "Message").objects.filter(explicit=True)
    messages.update(marked=True)
    messages.filter(imported=True).update(explicit=False)  # Nobody has confirmed these yet.
    by_form_or_command = Q(key__startswith="form-") | Q(conversation__host="cli")
    confirmed = Q(said_at__gt=F("created_at") + timedelta(seconds=1))
    by_api = Q(conversation__host__in=["", "custom"]) & ~Q(text__regex=MARKER) & ~confirmed
    messages.exclude(by_form_or_command | by_api).update(explicit=False)

    sources = apps.get_model("genes", "Source").objects
    own_right = Q(gene__origin="person", gene__said_right=F("person"))
    sources.filter(Q(message__explicit=True) | own_right).update(shared=True)
    private = sources.filter(shared=False, message__isnull=False).exclude(quote="")
    experiences = apps.get_model("pipeline", "Experience").objects
    for gene_id, message_id in private.values_list("gene", "message"):
        quoting = experiences.filter(source=f"message:{message_id}", metadata__gene=gene_id)
        quoting.update(input="", input_digest="")


def make_own_words_personal(apps: Any) -> None:
    genes, sources = (apps.get_model("genes", name).objects for name in ("Gene", "Source"))
    worded = sources.filter(gave_words=True, teaches=True)
    unshared = genes.filter(origin__in=["person", "hardening"], clearance__in=["", "awaited"])
    unshared = unshared.exclude(pk__in=worded.filter(shared=True).values("gene"))
    for source in worded.filter(gene__in=unshared).order_by("-pk"):
        genes.filter(pk=source.gene_id).update(owner=source.person_id, clearance="")
    for gene in genes.filter(owner__isnull=False).exclude(state__in=ENDED):
        others = sources.filter(gene=gene).exclude(person=gene.owner_id)
        repeats = genes.filter(parent=gene, cause="duplicate", wording__isnull=False)
        for repeat in repeats.filter(sources__message__in=others.values("message")).distinct():
            _verify_again(apps, repeat)
        others.update(teaches=False, shared=False, quote="")


def _verify_again(apps: Any, repeat: Any) -> None:
    """A teammate who had repeated a rule that is now personal gets their own back."""
    afresh = {"state": "proposed", "cause": "", "reason": "", "ended_at": None, "parent": None}
    type(repeat).objects.filter(pk=repeat.pk).update(**afresh)
    _queue(apps, "admit_gene", repeat.pk, repeat.project_id)


def _queue(apps: Any, name: str, subject_id: int, project_id: int) -> None:
    apps.get_model("learning", "Job").objects.create(
        name=name, subject_id=subject_id, project_id=project_id, serial_key=f"{name}:{project_id}"
    )


def withdraw_questions(apps: Any) -> None:
    """Those that show a personal gene to others, and those that likeness alone had raised."""
    rivalries = apps.get_model("genes", "Rivalry").objects
    rivalries.exclude(challenger__origin="person").exclude(relation="includes").update(
        by_person=False
    )
    read_by_model = apps.get_model("learning", "Judgment").objects.exclude(model="built-in")
    alike = rivalries.filter(open=True, granted=False, relation="doubtful")
    for rivalry in alike.exclude(project__in=read_by_model.values("project")):
        rivalry.challenger.look_alikes.add(rivalry.rival)
        rivalry.rival.look_alikes.add(rivalry.challenger)
        rivalries.filter(pk=rivalry.pk).update(open=False)
    for rivalry in rivalries.filter(open=True, rival__owner__isnull=False):
        teachers = rivalry.challenger.sources.filter(teaches=True)
        if not teachers.filter(person=rivalry.rival.owner_id).exists():
            rivalries.filter(pk=rivalry.pk).update(open=False)

    asked = apps.get_model("genes", "Invitation").objects.filter(state="open")
    asked.filter(rivalry__open=False).update(state="withdrawn")
    is_personal = Q(gene__owner__isnull=False) | Q(rivalry__rival__owner__isnull=False)
    # What still applies is asked again, of the owner.
    asked.filter(is_personal, kind="replace").update(state="withdrawn", rivalry=None)
    for invitation in asked.filter(is_personal):
        invitation.recipients.set([invitation.gene.owner_id])
        asked.filter(pk=invitation.pk).update(for_admins=False)


def keep_words_private(apps: Any, _: Any) -> None:
    mark_what_was_said_to_the_team(apps)
    make_own_words_personal(apps)
    withdraw_questions(apps)
    genes = apps.get_model("genes", "Gene").objects.exclude(state__in=ENDED)
    genes.filter(origin="person", kind__in=["skill", "lesson"]).update(in_backlog=True)
    personal = genes.filter(owner__isnull=False)
    approvals = apps.get_model("learning", "Approval").objects.filter(subject_kind="gene")
    all_personal = apps.get_model("genes", "Gene").objects.filter(owner__isnull=False)
    approvals.filter(subject_id__in=all_personal.values("pk")).delete()
    for project_id in set(personal.values_list("project", flat=True)):
        _queue(apps, "update_states", project_id, project_id)


class Migration(migrations.Migration):
    dependencies = [("genes", "0003_fill_new_fields"), ("pipeline", "0001_initial")]
    operations = [migrations.RunPython(keep_words_private, migrations.RunPython.noop)]
