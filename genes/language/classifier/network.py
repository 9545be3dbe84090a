"""The detector's neural half: it reads word order, and words that training never saw."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from statistics import fmean

import numpy as np

from genes.language.classifier.word_pieces import Floats

# Five times the standard deviation of the gap between two networks' mean and that of all.
_MARGIN = 4.0
_HALF = np.array(0.5, np.float32)


@dataclass(frozen=True)
class Networks:
    """Bidirectional LSTMs that run as one batch: the first axis is network, then direction."""

    input_weights: Floats
    state_weights: Floats
    gate_bias: Floats
    output_weights: Floats
    output_bias: Floats

    def score(self, vectors: Floats, floor: float = -math.inf) -> float:
        """The mean of the networks' log odds that the passage is lasting.

        Where the first two agree that it is far below `floor`, theirs stands for all.
        """
        scores: list[float] = []
        for group in self._groups:
            scores += group._scores(vectors).tolist()
            if fmean(scores) < floor - _MARGIN:
                break
        return fmean(scores)

    @cached_property
    def _groups(self) -> list["Networks"]:
        arrays = [getattr(self, field.name) for field in fields(self)]
        groups = (Networks(*(a[part] for a in arrays)) for part in (slice(2), slice(2, None)))
        return [group for group in groups if len(group.output_bias)]

    def _scores(self, vectors: Floats) -> Floats:
        states = self._states(vectors)[:, :, :, 0].transpose(0, 2, 1, 3)
        pooled = np.concatenate([states.max(axis=0), states.sum(axis=0) / len(states)], axis=1)
        scores: Floats = (pooled.reshape(len(pooled), -1) * self.output_weights).sum(axis=1)
        return scores + self.output_bias

    def _states(self, vectors: Floats) -> Floats:
        """By step, direction and network. The loop is most of the cost, so it works in place."""
        input_weights, state_weights, bias = self._for_running
        *batch, size, width = state_weights.shape
        inputs = np.array([vectors, vectors[::-1]]) @ input_weights
        inputs += bias
        steps = inputs.reshape(2, len(vectors), -1, 1, width).swapaxes(0, 1)
        gates = np.empty((*batch, 1, width), np.float32)
        opened = np.empty_like(gates)
        candidate = gates[..., 2 * size : 3 * size]
        write, keep, _, show = (opened[..., at : at + size] for at in range(0, width, size))
        state, cell = np.zeros((2, *batch, 1, size), np.float32)
        states = np.empty((len(vectors), *state.shape), np.float32)
        for step, following in zip(steps, states, strict=True):
            np.matmul(state, state_weights, out=gates)
            gates += step
            np.tanh(gates, out=gates)
            np.multiply(gates, _HALF, out=opened)
            opened += _HALF
            cell *= keep
            cell += write * candidate
            state = np.multiply(np.tanh(cell), show, out=following)
        return states

    @cached_property
    def _for_running(self) -> tuple[Floats, Floats, Floats]:
        """Direction first, so that one product gives the inputs of all the networks.

        The logistic gates are halved, since sigmoid(x) is (tanh(x / 2) + 1) / 2.
        """
        scale = np.array([0.5, 0.5, 1, 0.5], np.float32).repeat(self.state_weights.shape[2])
        inputs, bias = (
            np.concatenate(array * scale, axis=2) for array in (self.input_weights, self.gate_bias)
        )
        return inputs, np.ascontiguousarray((self.state_weights * scale).swapaxes(0, 1)), bias
