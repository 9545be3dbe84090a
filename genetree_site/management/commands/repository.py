import os
from typing import Any

from django.core.management import CommandParser

from genetree_site.install import find_account, installed
from learning import projects
from learning.accounts.access import Actor, Via, get_project
from learning.command import ServerCommand


class Command(ServerCommand):
    help = "Set the repository that new guards are tried on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--user", help="the account to act for (default: the first admin)")
        parser.add_argument("project")
        parser.add_argument("location", metavar="PATH_OR_URL", help='"" unsets it')
        parser.add_argument("--if-unset", action="store_true", help="keep one that is already set")

    def handle(self, location: str, if_unset: bool, **options: Any) -> None:
        if os.path.isdir(location):
            location = os.path.abspath(location)
        with installed():
            actor = Actor(find_account(options["user"]), Via.COMMAND)
            project = get_project(actor, options["project"])
            if if_unset and project.repository:
                print(f"{project} keeps its repository.")
            else:
                projects.set_repository(actor, project, location)
                print(f"The repository of {project} is {'set' if location else 'unset'}.")
