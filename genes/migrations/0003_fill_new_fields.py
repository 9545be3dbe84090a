"""Its own transaction: PostgreSQL cannot alter a table whose rows have just been changed."""

from typing import Any

from django.db import migrations
from django.db.models import F


def describe_standing(apps: Any, _: Any) -> None:
    genes = apps.get_model("genes", "Gene").objects
    genes.filter(verified=True).update(verified_at=F("created_at"))
    genes.filter(held=True).update(demoted_at=F("alarms_since"))
    genes.filter(needs_approval=True).update(clearance="awaited")
    genes.filter(for_everyone=True).update(clearance="automatic")
    genes.filter(approved=True).update(clearance="approved")

    # From the weakest ground to the firmest, so that the firmest is what stays.
    earned = genes.filter(earned=True)
    earned.update(earned_by="repository")
    earned.filter(sets_counted__gt=0).update(earned_by="trial")
    earned.filter(approved=True, earned_by="repository").update(earned_by="approval")
    earned.filter(kind="schedule").update(earned_by="acceptance")
    earned.filter(said_right__isnull=False).update(earned_by="right")

    history = apps.get_model("learning", "AuditEntry").objects.filter(subject_kind="gene")
    for entry in history.filter(action="kept being broken"):
        genes.filter(pk=entry.subject_id).update(hardened_at=entry.created_at)

    entries = apps.get_model("genes", "Entry").objects
    entries.filter(everyone=True).update(except_for=F("people"))
    entries.filter(everyone=False).update(only_for=F("people"))


class Migration(migrations.Migration):
    dependencies = [("genes", "0002_new_fields")]
    operations = [migrations.RunPython(describe_standing, migrations.RunPython.noop)]
