from typing import Any

from django.core.management import CommandParser

from genetree_site.install import borrow_account, installed
from learning.accounts import tokens
from learning.accounts.access import Actor, Via
from learning.command import ServerCommand
from learning.errors import InvalidInput


class Command(ServerCommand):
    help = "Print a new personal token."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--user", help="the account to act for (default: the first admin)")
        parser.add_argument("--label", default="command line", help="its name on the tokens page")

    def handle(self, user: str | None, label: str, **options: Any) -> None:
        if len(label) > 200:
            raise InvalidInput("A label is at most 200 characters.")
        with installed():
            person = borrow_account(user, "a personal token")
            print(tokens.create_token(Actor(person, Via.COMMAND), label))
