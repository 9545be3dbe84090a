"""Reads promptfoo's own examples as suites: python -m tests.benchmarks.promptfoo_examples FOLDER"""

import argparse
import os
import re
from collections import Counter
from pathlib import Path

import django

PATTERNS = ("promptfooconfig*.yaml", "test*.yaml", "test*.csv", "test*.json*")


def problems_in(file, **options):
    from learning.errors import InvalidInput
    from learning.pipeline.importing.columns import ImportOptions
    from learning.pipeline.importing.row_ids import RowIds
    from learning.pipeline.importing.rows import RowReader
    from learning.pipeline.vocabulary import Ledger

    with file.open("rb", buffering=0) as opened:
        try:
            steps = list(
                RowReader(opened, Ledger.SUITE, ImportOptions(**options)).steps(RowIds(""))
            )
        except InvalidInput as error:
            return [str(error)]
    return [each for step in steps for each in step.problems.values()] if steps else ["No tests."]


def main(folder):
    files = sorted(file for pattern in PATTERNS for file in folder.rglob(pattern))
    refused = {file: problems for file in files if (problems := problems_in(file))}
    partly = sum(not problems_in(file, skip_lacking=True) for file in refused)
    print(f"{len(files) - len(refused)} of {len(files)} files are read with no option,")
    print(f"and {partly} more with --skip-lacking. The first cause of each refusal:")
    causes = Counter(re.split(r"file:|;", problems[0])[0] for problems in refused.values())
    for cause, count in causes.most_common():
        print(f"{count:4}  {cause}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the examples folder of promptfoo's repository")
    given = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    main(given.folder)
