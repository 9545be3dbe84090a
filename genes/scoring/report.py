"""The figures of a run, as data and as text."""

import statistics
from dataclasses import asdict
from typing import Any

from django.conf import settings
from django.db.models import Sum

from genes.scoring.measures import Scorer
from learning.judge.asking import BUILT_IN
from learning.models import ModelUse


def report_of(scorer: Scorer, *, with_failing: bool) -> dict[str, Any]:
    figures = {name: asdict(figure) for name, figure in scorer.figures.items() if figure.total}
    for figure in () if with_failing else figures.values():
        del figure["failing"]
    seconds = scorer.gate_seconds
    use = ModelUse.objects.aggregate(calls=Sum("calls", default=0), cost=Sum("cost", default=0))
    return {
        "judge": settings.JUDGE_MODEL or BUILT_IN,
        "author": "agent" if scorer.has_reader else settings.AUTHOR_MODEL or BUILT_IN,
        "figures": figures,
        "median_gate_seconds": statistics.median(seconds) if seconds else None,
        "model_calls": use["calls"],
        "known_cost_dollars": use["cost"],
    }


def as_text(report: dict[str, Any]) -> str:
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
