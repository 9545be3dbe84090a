"""Simulated agents on PostgreSQL and Redis: python -m tests.benchmarks.load"""

import json
import sys
from argparse import ArgumentParser

from tests.faults.load import carry_load

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--pause", type=float, default=10, help="mean seconds between two syncs")
    parser.add_argument("--processes", type=int, default=2, help="web processes and quick workers")
    parser.add_argument("--flood-rows", type=int, default=100_000)
    parser.add_argument("--sqlite", dest="team", action="store_false")
    figures, problems = carry_load(**vars(parser.parse_args()))
    print(json.dumps(figures | {"problems": problems}, indent=2))
    sys.exit(bool(problems))
