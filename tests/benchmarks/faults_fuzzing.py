"""Schemathesis at length, then odd values in every input of the API and the pages.

python -m tests.benchmarks.faults_fuzzing
"""

import sys
import tempfile
from argparse import ArgumentParser
from collections import Counter
from contextlib import ExitStack

from tests.faults.fuzzing import VARIABLES, fuzz
from tests.faults.odd_values import faults_in, trials
from tests.faults.scratch import every_input
from tests.support.server import Server
from tests.support.services import Postgres


def run_schemathesis(options, database):
    with tempfile.TemporaryDirectory() as home:
        server = Server(home, DATABASE_URL=database, **VARIABLES)
        statuses, problems = fuzz(server, examples=options.examples, phases=options.phases)
    for operation, counts in statuses.items():
        print(f"{operation:75} {dict(sorted(counts.items()))}")
    total = sum(statuses.values(), Counter())
    print(f"{total.total():,} requests to {len(statuses)} operations: {sorted(total.items())}")
    return problems


def run_odd_values(options, database):
    tried = trials(inputs := every_input(database, options.inputs))
    print(f"{len(tried):,} odd values in {len(inputs)} inputs", flush=True)
    return faults_in(tried)


if __name__ == "__main__":
    parts = {"schemathesis": run_schemathesis, "odd-values": run_odd_values}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--examples", type=int, default=50, help="for each operation")
    parser.add_argument("--phases", default="coverage,fuzzing")
    parser.add_argument("--inputs", default="", metavar="REGEX", help="which get odd values")
    parser.add_argument("--postgres", action="store_true")
    options, problems = parser.parse_args(), []
    for name in [options.only] if options.only else parts:
        with ExitStack() as stack:
            database = stack.enter_context(Postgres()).url if options.postgres else ""
            problems += parts[name](options, database)
    print(*problems, f"{len(problems)} problems", sep="\n")
    sys.exit(bool(problems))
