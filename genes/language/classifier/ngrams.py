"""The detector's linear half: it knows exact turns of phrase."""

import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from genes.language.classifier.passages import words

BUCKETS = 1 << 18
_LETTERS_SHARE = 0.7
_OUTLINE_SHARE = 0.6


@dataclass(frozen=True)
class NgramModel:
    weights: NDArray[np.float16]
    bias: float
    common_words: frozenset[str]

    def score(self, passage: str) -> float:
        """The log odds that the passage is lasting."""
        buckets, values = features(passage, self.common_words)
        return float(self.weights[buckets] @ np.array(values)) + self.bias


def features(passage: str, common_words: Container[str]) -> tuple[list[int], list[float]]:
    """Hashed n-grams and their values. Each family has a fixed length as a vector."""
    tokens = words(passage)
    families = (
        ("w", 1.0, _phrases(tokens, (1, 2, 3))),
        ("l", _LETTERS_SHARE, _letter_runs(tokens)),
        ("o", _OUTLINE_SHARE, _phrases(_outline(tokens, common_words), (2, 3, 4))),
    )
    buckets: list[int] = []
    values: list[float] = []
    for family, share, grams in families:
        seed = ord(family)
        hashed = sorted({text_hash(gram, seed) % BUCKETS for gram in grams})
        buckets += hashed
        values += [share / math.sqrt(len(hashed) or 1)] * len(hashed)
    return buckets, values


def text_hash(text: str, seed: int = 0) -> int:
    """The same in every process, unlike `hash`."""
    return crc32(text.encode(errors="replace"), seed)


def _phrases(tokens: Sequence[str], sizes: Sequence[int]) -> Iterator[str]:
    edged = ["<s>", *tokens, "</s>"]
    for size in sizes:
        for start in range(len(edged) - size + 1):
            yield " ".join(edged[start : start + size])


def _letter_runs(tokens: Sequence[str]) -> Iterator[str]:
    for token in set(tokens):
        edged = f" {token} "
        for size in (3, 4, 5):
            for start in range(len(edged) - size + 1):
                yield edged[start : start + size]


def _outline(tokens: Sequence[str], common_words: Container[str]) -> list[str]:
    """Hides the topic: `stop using left pad` becomes `stop using X`."""
    return [token for token, _ in groupby(t if t in common_words else "X" for t in tokens)]
