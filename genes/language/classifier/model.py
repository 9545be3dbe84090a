"""The detector's two halves, their weights, and the scale of its answer."""

import heapq
import math
from dataclasses import asdict, dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from genes.language.classifier import LIKELY, SURE
from genes.language.classifier.network import Networks
from genes.language.classifier.ngrams import NgramModel
from genes.language.classifier.passages import passages
from genes.language.classifier.word_pieces import WordPieces

WEIGHTS_PATH = Path(__file__).with_name("weights.npz")

# The networks cost most, so they read only the passages that the n-grams rank highest.
_PASSAGES_READ_CLOSELY = 2


@dataclass(frozen=True)
class Detector:
    ngrams: NgramModel
    pieces: WordPieces
    networks: Networks
    likely_score: float = 0.0
    sure_score: float = 1.0

    def probability(self, words: str) -> float:
        """A logistic curve through the two scores that training chose as thresholds."""
        score = self.score(words, floor=self.likely_score)
        progress = (score - self.likely_score) / (self.sure_score - self.likely_score)
        log_odds = _log_odds(LIKELY) + progress * (_log_odds(SURE) - _log_odds(LIKELY))
        return (1 + math.tanh(log_odds / 2)) / 2

    def score(self, words: str, floor: float = -math.inf) -> float:
        """The best passage's log odds, less what many passages would gain by chance.

        Far below `floor`, it is an estimate.
        """
        ranked = [(self.ngrams.score(passage), passage) for passage in passages(words)]
        chance, best = math.log(len(ranked) or 1) / 2, -math.inf
        for linear, passage in heapq.nlargest(_PASSAGES_READ_CLOSELY, ranked):
            vectors = self.pieces.vectors(self.pieces.rows(passage))
            neural = self.networks.score(vectors, 2 * (max(floor, best) + chance) - linear)
            best = max(best, (linear + neural) / 2 - chance)
        return best

    def save(self, path: Path) -> None:
        np.savez_compressed(
            path,
            allow_pickle=False,
            ngram_weights=self.ngrams.weights,
            ngram_bias=self.ngrams.bias,
            common_words=sorted(self.ngrams.common_words),
            thresholds=[self.likely_score, self.sure_score],
            **asdict(self.pieces),
            **{name: array.astype(np.float16) for name, array in asdict(self.networks).items()},
        )

    @classmethod
    def load(cls, path: Path) -> "Detector":
        with np.load(path, allow_pickle=False) as arrays:
            common_words = frozenset(arrays["common_words"].tolist())
            return cls(
                NgramModel(arrays["ngram_weights"], float(arrays["ngram_bias"]), common_words),
                WordPieces(arrays["hashes"], arrays["packed_vectors"]),
                Networks(*(arrays[field.name].astype(np.float32) for field in fields(Networks))),
                *arrays["thresholds"].tolist(),
            )


@cache
def built_in() -> Detector:
    return Detector.load(WEIGHTS_PATH)


def _log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))
