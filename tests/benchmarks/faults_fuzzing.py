"""Schemathesis at length: python -m tests.benchmarks.faults_fuzzing"""

import sys
import tempfile
from argparse import ArgumentParser
from contextlib import ExitStack

from tests.faults.fuzzing import KNOWN, fuzz
from tests.support.server import Server
from tests.support.services import Postgres

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=50, help="for each operation")
    parser.add_argument("--phases", default="coverage,fuzzing")
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--pinned", nargs="*", choices=KNOWN, default=list(KNOWN))
    options = parser.parse_args()
    with ExitStack() as stack:
        database = stack.enter_context(Postgres()).url if options.postgres else ""
        home = stack.enter_context(tempfile.TemporaryDirectory())
        unlimited = {"GENETREE_ANONYMOUS_REQUESTS_PER_MINUTE": "100000"}
        server = stack.enter_context(Server(home, DATABASE_URL=database, **unlimited))
        run = fuzz(server, examples=options.examples, phases=options.phases, pinned=options.pinned)
        print(run.stdout, run.stderr, server.output(), sep="\n")
    sys.exit(run.returncode)
