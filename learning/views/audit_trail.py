"""The audit trail, in words."""

import re
from collections.abc import Sequence

from django.apps import apps
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from learning import audit
from learning.accounts.access import Actor, get_project
from learning.models import AuditEntry, Role
from learning.views.pages import paginate, project_context

# For each kind of subject that has a name: its model, the columns, and how they are worded.
NAMED = [
    ("auth.User", ["username"], "{}"),
    ("auth.Group", ["name"], "Group {}"),
    ("learning.Project", ["slug"], "{}"),
    ("learning.Token", ["label", "owner__username"], "Token “{}” of {}"),
    ("pipeline.Target", ["name"], "Target {}"),
    ("pipeline.Artifact", ["version", "target__name"], "Version {} of {}"),
    ("pipeline.Candidate", ["artifact__version", "target__name"], "Version {} of {}"),
    ("pipeline.Run", ["id", "target__name"], "Run {} of {}"),
]
UNNAMED = {
    "link": "An invitation",
    "token": "A token",
    "remote": "A git remote",
    "batch": "An import",
}
VALUES = {"True": "Yes", "False": "No", "None": "Not set"}
ACTIONS = {
    "needs second person changed": "Require a second person",
    "retention days changed": "Days to keep messages",
    "daily model calls changed": "Model calls a day",
    "moved": "State changed",
    "candidate status changed": "Status",
}


@require_GET
def audit_trail(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug, Role.ADMIN)
    entries = audit.visible_entries(actor.user).filter(project=project)
    page = paginate(request, entries.select_related("person").order_by("-pk"))
    names = _subject_names(page.rows)
    rows = [(entry, _describe(entry), _subject(entry, names)) for entry in page]
    context = project_context(actor, project) | {"page": page, "rows": rows}
    return render(request, "projects/audit.html", context)


def _subject_names(entries: Sequence[AuditEntry]) -> dict[tuple[str, int], str]:
    names = {}
    for label, columns, wording in NAMED:
        model = apps.get_model(label)
        kind = audit.kind_of(model)
        ids = [entry.subject_id for entry in entries if entry.subject_kind == kind]
        rows = model._default_manager.filter(pk__in=[0, *ids])
        for pk, *values in rows.values_list("pk", *columns):
            names[kind, pk] = wording.format(*values)
    return names


def _subject(entry: AuditEntry, names: dict[tuple[str, int], str]) -> str:
    kind, pk = entry.subject_kind, entry.subject_id
    return names.get((kind, pk)) or UNNAMED.get(kind) or f"{kind.capitalize()} {pk}"


def _describe(entry: AuditEntry) -> str:
    is_version = entry.action.startswith(("version", "rolled"))
    old, new = (
        state if is_version else _in_words(state) for state in (entry.from_state, entry.to_state)
    )
    if entry.action == "role changed" and not (old and new):
        is_own = (
            entry.subject_kind == "user"
            and entry.subject_id == entry.person_id
            and entry.via == "page"
        )
        if new:
            return f"{'Joined' if is_own else 'Added'} as {new.lower()}"
        return "Left" if is_own else "Removed"
    action = ACTIONS.get(entry.action) or entry.action.capitalize()
    if new == action or not (old or new):
        return action
    return f"{action}: {old} → {new or 'Not set'}" if old else f"{action}: {new}"


def _in_words(state: str) -> str:
    if re.fullmatch(r"[a-z_]+", state):
        return state.replace("_", " ").capitalize()
    return VALUES.get(state, state)
