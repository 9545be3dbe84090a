"""Simulated agents on PostgreSQL and Redis: python -m tests.benchmarks.load [--peer CHECKOUT]"""

import json
import sys
from argparse import ArgumentParser
from pathlib import Path

from tests.faults.load import carry_load

# `pause` is the mean of the seconds between an agent's syncs.
SCENARIOS = {
    "saturated": {"agents": 200, "pause": 0.1},
    "2,000 agents": {"agents": 2000, "pause": 10},
}


def main(peer, only, **options):
    runs = {name: SCENARIOS[name] for name in ([only] if only else SCENARIOS)}
    if peer:
        interpreter = peer.absolute() / ".venv" / "bin" / "python"
        runs["peer, saturated"] = SCENARIOS["saturated"] | {"interpreter": interpreter}
    rates, has_problems = {}, False
    for name, scenario in runs.items():
        figures, problems = carry_load(**scenario, **options)
        print(f"{name}:", json.dumps(figures | {"problems": problems}, indent=2), flush=True)
        rates[name], has_problems = figures["events a second"], has_problems or bool(problems)
    if peer and "saturated" in rates:
        print(f"Times as many events a second: {rates['saturated'] / rates['peer, saturated']:.2f}")
    return has_problems


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="a checkout of version 0.1.0, with its .venv")
    parser.add_argument("--only", choices=SCENARIOS)
    parser.add_argument("--seconds", type=float, default=60, help="of each run")
    parser.add_argument("--processes", type=int, default=2, help="web processes and quick workers")
    parser.add_argument("--flood-rows", type=int, default=1000)
    parser.add_argument("--sqlite", dest="team", action="store_false")
    sys.exit(main(**vars(parser.parse_args())))
