"""Tells whether a message holds a lasting rule, preference, project fact or recurring duty."""

import math
import re
from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from genes.language.detector_text import sentences

SURE = 0.8
LIKELY = 0.4
BUCKETS = 1 << 16
WEIGHTS_PATH = Path(__file__).with_name("detector_weights.npz")

_TOKEN = re.compile(r"[\u3040-\u9fff]|\w+|[^\w\s]")


def lasting_probability(text: str) -> float:
    """A score from 0 to 1: `SURE` or more makes a gene, `LIKELY` or more a suggestion."""
    scores = [float(_weights()[features(part)].sum()) for part in sentences(text)]
    return (1 + math.tanh(max(scores) / 2)) / 2 if scores else 0.0


def features(sentence: str) -> list[int]:
    words = ["^", *_TOKEN.findall(sentence.lower()), "$"]
    grams = {" ".join(words[i : i + n]) for n in (1, 2, 3) for i in range(len(words))}
    return sorted({crc32(gram.encode(errors="replace")) % BUCKETS for gram in grams})


@cache
def _weights() -> NDArray[np.float32]:
    with np.load(WEIGHTS_PATH) as arrays:
        return np.asarray(arrays["weights"], dtype=np.float32)
