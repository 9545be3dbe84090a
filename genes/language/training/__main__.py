"""Trains the detector: `python -m genes.language.training`."""

import random
from pathlib import Path

import numpy as np

from genes.language.detector import BUCKETS, WEIGHTS_PATH, features

LASTING = {"guard", "skill", "lesson", "schedule"}
RULES = ["never call {}", "never run {}", "stop using {}", "use {}, not {}", "Never use {}."]
TASKS = ["call {}", "run {}", "add {} to {}", "Add a {} function.", "fix {}, then {}"]


def main() -> None:
    chance = random.Random(0)
    rows = []
    for path in sorted(Path(__file__).with_name("messages").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            label, text = line.split("\t", 1)
            rows.append((features(text), label in LASTING))
    for shape in (RULES + TASKS) * 20:
        names = ("".join(chance.choices("abcdefgh", k=6)) for _ in range(2))
        rows.append((features(shape.format(*names)), shape in RULES))
    weights = np.zeros(BUCKETS, dtype=np.float32)
    for _ in range(30):
        chance.shuffle(rows)
        for columns, lasting in rows:
            weights[columns] += 0.1 * (lasting - 1 / (1 + np.exp(-weights[columns].sum())))
    np.savez_compressed(WEIGHTS_PATH, weights=weights)


main()
