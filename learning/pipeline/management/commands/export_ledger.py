import sys
from typing import Any

from django.core.management import CommandParser

from learning.errors import GeneTreeError
from learning.pipeline.evidence import exports
from learning.pipeline.management.base import OPERATOR, LedgerCommand


class Command(LedgerCommand):
    help = "Write a ledger or a suite to standard output."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--format", choices=list(exports.CONTENT_TYPES), default="csv")

    def handle(self, **given: Any) -> None:
        parts = exports.export(OPERATOR, *self.find(given), given["format"], {})
        try:
            sys.stdout.buffer.writelines(parts)
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            sys.exit(1)
        except OSError as error:
            raise GeneTreeError(f"Cannot write the export: {error.strerror}.") from None
