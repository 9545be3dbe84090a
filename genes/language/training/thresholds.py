"""Chooses the two thresholds from held-out scores, and reports what they give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from genes.language.training.corpus import LABELS, Message

# Shares of held-out ordinary traffic that may pass. Corrections are rare, so it is these
# messages, not the hard examples, that decide how noisy a tree becomes.
LIKELY_FALSE_ALARMS = 0.025
SURE_FALSE_ALARMS = 0.003


@dataclass(frozen=True)
class Scored:
    message: Message
    score: float


def choose_thresholds(held_out: Sequence[Scored]) -> tuple[float, float]:
    others = [row.score for row in held_out if row.message.is_traffic]
    likely, sure = np.quantile(others, [1 - LIKELY_FALSE_ALARMS, 1 - SURE_FALSE_ALARMS])
    return float(likely), float(sure)


def report(held_out: Sequence[Scored], likely: float, sure: float) -> Iterator[str]:
    groups: dict[str, list[float]] = {label: [] for label in LABELS}
    for row in held_out:
        verdict = "lasting" if row.message.lasting else "other"
        verdict = "traffic" if row.message.is_traffic else verdict
        for name in (row.message.label, f"{row.message.writer}: {verdict}", f"all: {verdict}"):
            groups.setdefault(name, []).append(row.score)
    yield f"{'held out':<14}{'messages':>9}{'likely':>9}{'sure':>9}"
    for name in (*LABELS, *sorted(groups.keys() - set(LABELS))):
        if scores := groups[name]:
            shares = (np.mean(np.array(scores) >= threshold) for threshold in (likely, sure))
            yield f"{name:<14}{len(scores):>9}" + "".join(f"{share:>9.1%}" for share in shares)
