from typing import Any

from django.core.management import CommandParser

from learning.accounts.access import Actor, Via
from learning.command import ServerCommand
from learning.pipeline.models import Target
from learning.pipeline.targets import get_target
from learning.pipeline.vocabulary import Ledger

OPERATOR = Actor(None, Via.COMMAND)


class LedgerCommand(ServerCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("project")
        parser.add_argument("target")
        parser.add_argument("ledger", choices=[ledger.value for ledger in Ledger])

    def find(self, given: dict[str, Any]) -> tuple[Target, Ledger]:
        return get_target(OPERATOR, given["project"], given["target"]), Ledger(given["ledger"])
