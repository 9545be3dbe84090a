"""The detector's neural half: it reads word order, and words that training never saw."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from genes.language.classifier.word_pieces import Floats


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
