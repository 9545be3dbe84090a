from typing import Any

from django.core.management import CommandParser

from genetree_site.install import borrow_account, installed
from learning.accounts import links
from learning.command import ServerCommand


class Command(ServerCommand):
    help = "Print a link that signs in once, within 15 minutes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--user", help="the account to act for (default: the first admin)")

    def handle(self, user: str | None, **options: Any) -> None:
        with installed():
            print(links.create_sign_in_link(borrow_account(user, "a sign-in link")))
