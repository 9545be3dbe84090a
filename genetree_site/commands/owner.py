"""Commands for whoever can run programs on the server's machine."""

import os
from argparse import ArgumentParser

from django.contrib.auth.models import User

from genetree_site.commands.install import first_admin, installed
from learning import projects
from learning.accounts import links, tokens
from learning.accounts.access import Actor, Via, get_project
from learning.errors import NotFound


def _person(username: str | None) -> User:
    if username is None:
        if admin := first_admin():
            return admin
        raise NotFound("No admin is active. Make one with: genetree manage createsuperuser")
    if person := User.objects.filter(username=username, is_active=True).first():
        return person
    raise NotFound(f"There is no active account named {username!r}.")


def _parser(name: str, description: str) -> ArgumentParser:
    parser = ArgumentParser(prog=f"genetree {name}", description=description)
    parser.add_argument("--user", help="the account to act for (default: the first admin)")
    return parser


def login_link(argv: list[str]) -> int:
    parser = _parser("login-link", "Print a link that signs in once, within 15 minutes.")
    options = parser.parse_args(argv)
    with installed():
        print(links.create_sign_in_link(_person(options.user)))
    return 0


def token(argv: list[str]) -> int:
    parser = _parser("token", "Print a new personal token.")
    parser.add_argument("--label", default="command line", help="its name on the tokens page")
    options = parser.parse_args(argv)
    with installed():
        print(tokens.create_token(Actor(_person(options.user), Via.COMMAND), options.label))
    return 0


def repository(argv: list[str]) -> int:
    parser = _parser("repository", "Set the repository that new guards are tried on.")
    parser.add_argument("project")
    parser.add_argument("location", metavar="PATH_OR_URL", help='"" unsets it')
    parser.add_argument("--if-unset", action="store_true", help="keep one that is already set")
    options = parser.parse_args(argv)
    location = options.location
    if os.path.isdir(location):
        location = os.path.abspath(location)
    with installed():
        actor = Actor(_person(options.user), Via.COMMAND)
        project = get_project(actor, options.project)
        if options.if_unset and project.repository:
            print(f"{project} keeps its repository.")
        else:
            projects.set_repository(actor, project, location)
            print(f"The repository of {project} is {'set' if location else 'unset'}.")
    return 0
