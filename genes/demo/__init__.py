"""`genetree demo`: a sample project, built by the same actions that real use goes through."""

from django.contrib.auth.models import User

from genes.demo.people import SampleUser
from genes.demo.pipeline import release_a_router
from genes.demo.repository import create_repository
from genes.demo.rules import live_a_month
from learning import projects
from learning.accounts.access import SYSTEM, Actor, Via
from learning.models import Project, Role

TEAMMATE = "sample-teammate"


def build_sample(admin: User, slug: str) -> Project:
    project = projects.create_project(Actor(admin, Via.PAGE), slug, is_sample=True)
    projects.set_repository(SYSTEM, project, create_repository(project))
    project.refresh_from_db()
    you = SampleUser(Actor(admin, Via.PAGE), project, "claude")
    teammate = SampleUser(Actor(_teammate(project), Via.PAGE), project, "codex")
    live_a_month(you, teammate)
    release_a_router(you.actor, teammate.actor, project)
    return project


def _teammate(project: Project) -> User:
    is_taken = User.objects.filter(username__iexact=TEAMMATE).exists()
    person = User.objects.create_user(f"{TEAMMATE}-{project.pk}" if is_taken else TEAMMATE)
    projects.set_role(SYSTEM, project, person, Role.MEMBER)
    return person
