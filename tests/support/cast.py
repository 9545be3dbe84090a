"""The fixed cast: one project, and a person in each role."""

from dataclasses import dataclass
from functools import cached_property

from django.contrib.auth.models import User
from django.test import Client

from learning import projects
from learning.accounts import tokens
from learning.accounts.access import SYSTEM, Actor, Via
from learning.jobs import run_due_jobs
from learning.models import Job, Mode, Project, Role


def settle():
    """Runs every job that is due, and fails if one of them raised."""
    run_due_jobs()
    assert list(Job.objects.filter(attempts__gt=0).values_list("name", "cause")) == []


class Api:
    """The JSON API under one token. A path without a leading slash is inside the project."""

    def __init__(self, token, slug):
        self.token, self.slug = token, slug
        self.client = Client(headers={"Authorization": f"Bearer {token}"})

    def send(self, method, path, body=None):
        path = path if path.startswith("/") else f"/projects/{self.slug}/{path}"
        send = getattr(self.client, method)
        return send(f"/api/v1{path}", body, content_type="application/json")

    def get(self, path, **query):
        return self.send("get", path, query)

    def post(self, path, body=None):
        return self.send("post", path, body or {})

    def delete(self, path):
        return self.send("delete", path)


@dataclass
class Person:
    user: User
    project: Project

    @property
    def actor(self):
        return Actor(self.user, Via.PAGE)

    @cached_property
    def pages(self):
        client = Client()
        client.force_login(self.user, "django.contrib.auth.backends.ModelBackend")
        return client

    @cached_property
    def api(self):
        return Api(tokens.create_token(self.actor, "personal"), self.project.slug)

    @cached_property
    def agent(self):
        return Api(tokens.create_token(self.actor, "agent", self.project), self.project.slug)


@dataclass
class Cast:
    project: Project
    admin: Person
    teacher: Person
    teammate: Person
    viewer: Person
    outsider: Person
    staff: Person

    def set_mode(self, mode):
        projects.set_mode(self.admin.actor, self.project, Mode(mode))
        self.project.refresh_from_db()


def make_cast(slug="shop"):
    roles = {"teacher": Role.MEMBER, "teammate": Role.MEMBER, "viewer": Role.VIEWER}
    users = {
        name: User.objects.get_or_create(username=name, email=f"{name}@example.com")[0]
        for name in ["admin", *roles, "outsider"]
    }
    rights = {"is_staff": True, "is_superuser": True}
    users["staff"], _ = User.objects.get_or_create(username="staff", **rights)
    project = projects.create_project(Actor(users["admin"], Via.PAGE), slug)
    for name, role in roles.items():
        projects.set_role(SYSTEM, project, users[name], role)
    return Cast(project, **{name: Person(user, project) for name, user in users.items()})
