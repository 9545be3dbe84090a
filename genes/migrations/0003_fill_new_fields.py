"""Its own transaction: PostgreSQL cannot alter a table whose rows have just been changed."""

import hashlib
from typing import Any

from django.db import migrations
from django.db.models import F, Q

from learning.privacy.excerpts import safe_excerpt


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


def fill_evidence(apps: Any, _: Any) -> None:
    genes = apps.get_model("genes", "Gene").objects
    genes.update(counting_since=F("alarms_since"))
    genes.exclude(demoted_at=None).update(alarms_since=F("created_at"))

    # They name no checkout or file. Until a client sends them again, their rules are told.
    apps.get_model("genes", "Instructions").objects.all().delete()

    hits = apps.get_model("genes", "Hit").objects
    for pk, path, line, text in hits.values_list("pk", "path", "line", "excerpt").iterator():
        if (safe := safe_excerpt(path if line else "", text)) != text:
            hits.filter(pk=pk).update(excerpt=safe)

    turns, sets = (
        apps.get_model("genes", "Turn").objects,
        apps.get_model("genes", "GeneSet").objects,
    )
    still_read = turns.filter(Q(erased="") | Q(duty__isnull=False))
    by_set: dict[tuple[int, tuple[int, ...]], list[int]] = {}
    for pk, project, delivered in still_read.values_list("pk", "project", "delivered").iterator():
        if delivered:
            by_set.setdefault((project, tuple(sorted(delivered))), []).append(pk)
    for (project, ids), turn_ids in by_set.items():
        digest = hashlib.blake2b(str(list(ids)).encode(), digest_size=10).hexdigest()
        sets.create(digest=digest, project_id=project, genes=list(ids))
        for start in range(0, len(turn_ids), 500):
            turns.filter(pk__in=turn_ids[start : start + 500]).update(
                told=digest, in_context=digest
            )


class Migration(migrations.Migration):
    dependencies = [("genes", "0002_new_fields")]
    operations = [
        migrations.RunPython(describe_standing, migrations.RunPython.noop),
        migrations.RunPython(fill_evidence, migrations.RunPython.noop),
    ]
