"""How near two rules are in subject, whatever their words or language. It cannot see "not"."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from genes.language.classifier.word_pieces import Floats, WordPieces

WEIGHTS_PATH = Path(__file__).with_name("similarity_weights.npz")
UNSPACED = "\u3040"
_LONGEST_READ = 500
_WORD = re.compile(rf"[{UNSPACED}-\ud7af]+|\d+|[^\W\d_{UNSPACED}-\ud7af]+")


def words_of(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text[:_LONGEST_READ]).lower()
    return list(dict.fromkeys(_WORD.findall(re.sub("['’]", "", plain))))


def shares_of(text: str, pieces: WordPieces) -> dict[int, float]:
    """By row. A word counts once, mostly by its longest piece; an unspaced run is many words."""
    shares: dict[int, float] = defaultdict(float)
    for word in words_of(text):
        parts = list(pieces.split(word))
        whole = sum(length**2 for _, length in parts)
        for row, length in parts:
            shares[row] += 1 if word >= UNSPACED else length**2 / whole
    return shares


@dataclass(frozen=True)
class Embedder:
    pieces: WordPieces
    weights: NDArray[np.float16]

    def embed(self, text: str) -> Floats:
        shares = shares_of(text, self.pieces)
        rows = list(shares)
        weights = np.array(list(shares.values()), dtype=np.float32) * self.weights[rows]
        total: Floats = weights @ self.pieces.vectors(rows)
        return total

    def save(self, path: Path) -> None:
        np.savez(path, allow_pickle=False, weights=self.weights, **asdict(self.pieces))

    @classmethod
    def load(cls, path: Path) -> "Embedder":
        with np.load(path, allow_pickle=False) as arrays:
            return cls(WordPieces(arrays["hashes"], arrays["packed_vectors"]), arrays["weights"])


@lru_cache(maxsize=8192)
def vector_of(text: str) -> Floats:
    total = sum(map(_word_vector, words_of(text)), _word_vector(""))
    return total / (np.linalg.norm(total) or np.float32(1))


@lru_cache(maxsize=20_000)
def _word_vector(word: str) -> Floats:
    """Rules share most of their words, and splitting a word is the slow step."""
    return _built_in().embed(word)


@cache
def _built_in() -> Embedder:
    return Embedder.load(WEIGHTS_PATH)
