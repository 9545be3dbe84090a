"""`kill -9` under load, on both set-ups: python -m tests.benchmarks.faults"""

import json
import sys
from argparse import ArgumentParser
from functools import partial

from tests.faults.kills import survive_kills

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50, help="on each set-up")
    parser.add_argument("--only", choices=["sqlite", "team"])
    options = parser.parse_args()
    found = []
    for set_up in [options.only] if options.only else ["sqlite", "team"]:
        figures, problems = survive_kills(
            team=set_up == "team",
            kills=options.kills,
            agents=20,
            upgrade=True,
            report=partial(print, file=sys.stderr),
        )
        print(f"== {set_up}")
        for name, stages in figures.pop("kills").items():
            print(f"{stages.total():3} {name}:", ", ".join(f"{n} {s}" for s, n in stages.items()))
        print(json.dumps(figures | {"problems": problems}, indent=2))
        found += problems
    sys.exit(bool(found))
