"""Scoring runs in a child process with a home of its own, away from real data and workers."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db.models import Sum

from genes.scoring.cases import Cases, read_cases
from genes.scoring.measures import Scorer
from learning.accounts.access import Actor, Via
from learning.judge.asking import BUILT_IN
from learning.models import ModelUse, Project

SCRATCH_MARK = "GENETREE_SCORING_HOME"
OWN_VARIABLES = ("GENETREE_", "DATABASE_URL", "CELERY_")


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="genetree score",
        description="Measure the configured judge and author on labelled cases, in a throw-away "
        "database. A configured model is really called, a few times for each case.",
    )
    parser.add_argument("folder", type=Path, help="holds messages.jsonl, guards.jsonl and so on")
    parser.add_argument("--format", choices=["text", "json"], default="text")
    parser.add_argument("--failing", action="store_true", help="list the ids of failing cases")
    options = parser.parse_args(argv)
    cases = read_cases(options.folder)
    if os.environ.get(SCRATCH_MARK) != str(settings.SERVER_HOME.parent):
        return _run_in_scratch_home(argv)
    report = _score(cases, with_failing=options.failing)
    print(json.dumps(report, indent=2) if options.format == "json" else _as_text(report))
    return 0


def _run_in_scratch_home(argv: list[str]) -> int:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(OWN_VARIABLES)}
    with tempfile.TemporaryDirectory(prefix="genetree-score-") as home:
        own = {
            SCRATCH_MARK: home,
            "GENETREE_HOME": home,
            "GENETREE_JUDGE_MODEL": settings.JUDGE_MODEL,
            "GENETREE_AUTHOR_MODEL": settings.AUTHOR_MODEL,
            "GENETREE_MODEL_TIMEOUT": str(settings.MODEL_TIMEOUT_SECONDS),
        }
        command = [sys.executable, "-P", "-m", "genetree_site", "score", *argv]
        return subprocess.run(command, env=inherited | own).returncode


def _score(cases: Cases, *, with_failing: bool) -> dict[str, Any]:
    call_command("migrate", verbosity=0, interactive=False)
    assert not Project.objects.exists(), "Scoring needs a database of its own."
    scorer = Scorer(Actor(User.objects.create_user("teacher"), Via.PERSONAL_TOKEN))
    scorer.score(cases)
    figures = {name: asdict(figure) for name, figure in scorer.figures.items() if figure.total}
    for figure in () if with_failing else figures.values():
        del figure["failing"]
    seconds = scorer.gate_seconds
    use = ModelUse.objects.aggregate(calls=Sum("calls", default=0), cost=Sum("cost", default=0))
    return {
        "judge": settings.JUDGE_MODEL or BUILT_IN,
        "author": settings.AUTHOR_MODEL or BUILT_IN,
        "figures": figures,
        "median_gate_seconds": statistics.median(seconds) if seconds else None,
        "model_calls": use["calls"],
        "known_cost_dollars": use["cost"],
    }


def _as_text(report: dict[str, Any]) -> str:
    lines = [f"Judge: {report['judge']}. Author: {report['author']}.", ""]
    for figure in report["figures"].values():
        count, total = figure["count"], figure["total"]
        lines.append(f"{figure['label']:54}{f'{count:,} of {total:,}':>15}{count / total:8.1%}")
        if figure.get("failing"):
            lines.append(f"    failing: {' '.join(figure['failing'])}")
    if (seconds := report["median_gate_seconds"]) is not None:
        lines += ["", f"Median time from a message to its settled gates: {seconds:.3f} s"]
    if calls := report["model_calls"]:
        lines.append(f"Model calls: {calls:,}. Known cost: ${report['known_cost_dollars']:.4f}")
    return "\n".join(lines)
