"""The detector's neural half: it reads word order, and words that training never saw."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from genes.language.detector_ngrams import text_hash

WORD_START = "▁"
LONGEST_PIECE = 16
# Vectors are stored as four-bit steps on either side of zero, two to a byte.
VECTOR_STEP = 0.34
VECTOR_ZERO = 7.5

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class WordPieces:
    """A vector for each word piece. Rows are in order of the pieces' hashes."""

    hashes: NDArray[np.uint32]
    packed_vectors: NDArray[np.uint8]

    def rows(self, passage: str) -> list[int]:
        hashes = self.hashes.data
        return [row for word in f"^ {passage} $".split() for row in _split(word, hashes)]

    def vectors(self, rows: Sequence[int]) -> Floats:
        packed = self.packed_vectors[rows]
        steps = np.concatenate([packed >> 4, packed & 15], axis=1).astype(np.float32)
        return (steps - np.float32(VECTOR_ZERO)) * np.float32(VECTOR_STEP)


@dataclass(frozen=True)
class Networks:
    """Bidirectional LSTMs that run as one batch: the first axis is network, then direction."""

    input_weights: Floats
    state_weights: Floats
    gate_bias: Floats
    output_weights: Floats
    output_bias: Floats

    def score(self, vectors: Floats) -> float:
        """The mean of the networks' log odds that the passage is lasting."""
        both_ways = np.stack([vectors, vectors[::-1]])
        states = self._states(both_ways @ self.input_weights + self.gate_bias)
        pooled = np.concatenate([states.max(axis=2), states.mean(axis=2)], axis=1)
        scores = (pooled.reshape(len(pooled), -1) * self.output_weights).sum(axis=1)
        return float((scores + self.output_bias).mean())

    def _states(self, inputs: Floats) -> Floats:
        size = self.state_weights.shape[2]
        state: NDArray[np.floating] = np.zeros((*inputs.shape[:2], 1, size), dtype=np.float32)
        cell = state
        states = []
        for step in range(inputs.shape[2]):
            gates = inputs[:, :, step : step + 1] + state @ self.state_weights
            opened = np.tanh(gates / 2) / 2 + 0.5
            written = opened[..., :size] * np.tanh(gates[..., 2 * size : 3 * size])
            cell = opened[..., size : 2 * size] * cell + written
            state = opened[..., 3 * size :] * np.tanh(cell)
            states.append(state)
        return np.concatenate(states, axis=2)


def _split(word: str, hashes: Sequence[int]) -> Iterator[int]:
    """The longest known piece each time. A character that no piece covers is left out."""
    word = WORD_START + word
    start = 0
    while start < len(word):
        for end in range(min(len(word), start + LONGEST_PIECE), start, -1):
            wanted = text_hash(word[start:end])
            row = bisect_left(hashes, wanted)
            if row < len(hashes) and hashes[row] == wanted:
                yield row
                break
        start = end
