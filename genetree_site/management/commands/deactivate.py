from typing import Any

from django.core.management import CommandParser

from genetree_site.install import find_account, installed
from learning.accounts.access import Actor, Via
from learning.accounts.people import set_active
from learning.command import ServerCommand
from learning.projects.members import projects_with_sole_admin


class Command(ServerCommand):
    help = "Switch an account off, and revoke its tokens. The Django admin switches it on again."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user", metavar="NAME")

    def handle(self, user: str, **options: Any) -> None:
        with installed():
            person = find_account(user)
            set_active(Actor(None, Via.COMMAND), person, False)
            print(f"{person} is deactivated, and their tokens are revoked.")
            for project in projects_with_sole_admin(person):
                print(f"{project} now has no admin. Name one in the Django admin.")
