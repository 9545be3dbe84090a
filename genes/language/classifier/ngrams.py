"""The detector's linear half: it knows exact turns of phrase."""

from array import array
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, repeat
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from genes.language.classifier.passages import words

BUCKETS = 1 << 18
CACHED_WORDS = 10_000
# Each family of n-grams has its own seed for hashing, and a fixed length as a vector.
_WORDS, _LETTERS, _OUTLINE = b"wlo"
_LENGTHS = np.array([1.0, 0.7, 0.6])
_FAMILY_STARTS = np.arange(len(_LENGTHS)) * BUCKETS


@dataclass(frozen=True)
class NgramModel:
    weights: NDArray[np.float16]
    bias: float
    common_words: frozenset[str]

    def score(self, passage: str) -> float:
        """The log odds that the passage is lasting."""
        buckets, values = features(passage, self.common_words)
        return float(self.weights.take(buckets) @ values) + self.bias


def features(
    passage: str, common_words: Container[str]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The buckets of the passage's distinct n-grams, family by family, and their values."""
    tokens = words(passage)
    families = (
        _phrase_hashes(tokens, _WORDS, shortest=1),
        b"".join(map(_letter_hashes, set(tokens))),
        _phrase_hashes(_outline(tokens, common_words), _OUTLINE, shortest=2),
    )
    hashes = np.frombuffer(b"".join(families), np.uint32)
    keys = hashes % BUCKETS + _FAMILY_STARTS.repeat([len(each) // 4 for each in families])
    keys.sort()
    distinct = np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])
    family = distinct // BUCKETS
    return distinct % BUCKETS, _LENGTHS[family] / np.sqrt(np.bincount(family))[family]


def text_hash(text: str, seed: int = 0) -> int:
    """The same in every process, unlike `hash`."""
    return crc32(text.encode(errors="replace"), seed)


def _phrase_hashes(tokens: Sequence[str], seed: int, *, shortest: int) -> bytes:
    """Of the phrases of three sizes. A longer phrase's checksum continues the shorter one's."""
    edged = " ".join(["<s>", *tokens, "</s>"]).encode(errors="replace").split(b" ")
    spaced = [b" " + token for token in edged]
    by_size = [list(map(crc32, edged, repeat(seed)))]
    for size in range(1, shortest + 2):
        by_size.append(list(map(crc32, spaced[size:], by_size[-1])))
    return b"".join(map(_packed, by_size[shortest - 1 :]))


@lru_cache(maxsize=CACHED_WORDS)
def _letter_hashes(token: str) -> bytes:
    edged = f" {token} "
    runs = (edged[at : at + size] for size in (3, 4, 5) for at in range(len(edged) - size + 1))
    return _packed([text_hash(run, _LETTERS) for run in runs])


def _packed(hashes: list[int]) -> bytes:
    return array("I", hashes).tobytes()


def _outline(tokens: Sequence[str], common_words: Container[str]) -> list[str]:
    """Hides the topic: `stop using left pad` becomes `stop using X`."""
    return [token for token, _ in groupby([t if t in common_words else "X" for t in tokens])]
