"""Brings earlier group grants, departures and deactivations into line with new ones."""

from typing import Any

from django.db import migrations
from django.utils import timezone


def move_group_grants(apps: Any, schema_editor: Any) -> None:
    projects = apps.get_model("learning", "Project").objects
    generic = apps.get_model("guardian", "GroupObjectPermission").objects.filter(
        content_type__app_label="learning", content_type__model="project"
    )
    for grant in generic:
        for project in projects.filter(pk=grant.object_pk):
            project.group_permissions.create(group=grant.group, permission=grant.permission)
    generic.delete()


def record_departures(apps: Any, schema_editor: Any) -> None:
    removals = apps.get_model("learning", "AuditEntry").objects.filter(
        subject_kind="user",
        action="role changed",
        to_state="",
        subject_id__in=apps.get_model("auth", "User").objects.values("pk"),
    )
    grants = apps.get_model("learning", "ProjectPermission").objects
    for project, person in set(removals.values_list("project", "subject_id")):
        if not grants.filter(content_object=project, user=person).exists():
            apps.get_model("learning", "Departure").objects.create(
                project_id=project, person_id=person
            )


def revoke_tokens_of_the_deactivated(apps: Any, schema_editor: Any) -> None:
    tokens = apps.get_model("learning", "Token").objects
    tokens.filter(owner__is_active=False, revoked_at=None).update(revoked_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [
        ("learning", "0002_people_and_submissions"),
        ("guardian", "0002_generic_permissions_index"),
    ]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (move_group_grants, record_departures, revoke_tokens_of_the_deactivated)
    ]
