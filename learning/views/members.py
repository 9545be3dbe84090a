from typing import Any

from django.contrib import messages
from django.contrib.auth.models import Group, User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from learning import projects
from learning.accounts.access import (
    CODENAME,
    Actor,
    get_project,
    highest_roles,
    role_of,
    roles_in,
    suspended_people,
)
from learning.forms import ROLES, GroupRoleForm, InvitationForm, RemovalForm, RoleForm
from learning.models import Project, Role
from learning.projects import invitations
from learning.projects.members import group_roles
from learning.views.pages import (
    changes,
    cleaned,
    fetch,
    number,
    page_with_forms,
    paginate,
    project_context,
    project_page,
)


@page_with_forms
def members(request: HttpRequest, slug: str) -> HttpResponse:
    actor, project = project_page(request, slug, Role.ADMIN)
    for field, act in ("person", _change_role), ("group", _change_group), ("link", _revoke_link):
        if field in request.POST:
            messages.success(request, act(request, actor, project))
            return redirect("members", slug) if role_of(actor, project) else redirect("projects")
    context = project_context(actor, project)
    if request.method == "POST":
        sent = cleaned(InvitationForm(request.POST))
        context["new_link"] = invitations.create_join_link(
            actor, project, ROLES[sent["role"]], sent["label"]
        )
    context |= _listing(request, actor, project)
    return render(
        request, "projects/members.html", context, status=201 if "new_link" in context else 200
    )


def _listing(request: HttpRequest, actor: Actor, project: Project) -> dict[str, Any]:
    held, of_groups = roles_in(project), group_roles(project)
    own = highest_roles(project.permissions.values_list("user", CODENAME))
    page = paginate(request, User.objects.filter(pk__in=held).order_by("username"))
    groups = Group.objects.order_by("name")
    return {
        "page": page,
        "people": [
            (person, held[person.pk], own.get(person.pk) == held[person.pk]) for person in page
        ],
        "groups": [(group, of_groups[group.pk]) for group in groups.filter(pk__in=of_groups)],
        "own_groups": groups.filter(user=actor.person).exclude(pk__in=of_groups),
        "suspended": set(
            suspended_people().filter(person__in=held).values_list("person", flat=True)
        ),
        "roles": ROLES,
        "invitations": invitations.open_join_links(project)
        .select_related("person")
        .order_by("-pk"),
    }


def _member(project: Project, person_id: int) -> User:
    return fetch(User.objects.filter(pk__in=roles_in(project)), pk=person_id)


def _change_role(request: HttpRequest, actor: Actor, project: Project) -> str:
    form = RoleForm(request.POST)
    person = _member(project, cleaned(form)["person"])
    if not (role := changes(form).get("role")):
        return "Nothing was changed."
    projects.set_role(actor, project, person, ROLES[role])
    return f"{person} has the {role} role."


def _change_group(request: HttpRequest, actor: Actor, project: Project) -> str:
    form = GroupRoleForm(request.POST)
    group = fetch(Group.objects.all(), pk=cleaned(form)["group"])
    if not (role := changes(form).get("role")):
        return "Nothing was changed."
    projects.set_group_role(actor, project, group, ROLES.get(role))
    return f"The group {group} has {f'the {role}' if role in ROLES else 'no'} role."


def _revoke_link(request: HttpRequest, actor: Actor, project: Project) -> str:
    link_id = number(request.POST, "link")
    invitations.revoke_join_link(actor, fetch(invitations.open_join_links(project), pk=link_id))
    return "The link no longer works."


@page_with_forms
def remove(request: HttpRequest, slug: str, person_id: int) -> HttpResponse:
    actor = Actor.of(request)
    is_leaving = person_id == actor.person.pk
    project = get_project(actor, slug, Role.VIEWER if is_leaving else Role.ADMIN)
    person = _member(project, person_id)
    if request.method == "GET":
        context = project_context(actor, project) | {"person": person, "is_leaving": is_leaving}
        return render(request, "projects/remove_member.html", context)
    projects.set_role(actor, project, person, None, **cleaned(RemovalForm(request.POST)))
    if is_leaving:
        messages.success(request, f"You have left {project}.")
        return redirect("projects")
    messages.success(request, f"{person} is no longer in {project}.")
    return redirect("members", slug)
