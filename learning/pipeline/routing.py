"""Routing a text by its nearest examples. The gate and the client run this same code."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learning.errors import InvalidInput

NEIGHBOURS = 3
WORD = re.compile(r"\w+")


def routes_of(profile: Any) -> dict[str, list[str]]:
    routes = profile.get("routes") if isinstance(profile, dict) else None
    if not isinstance(routes, dict) or not all(
        isinstance(examples, list) and all(isinstance(text, str) for text in examples)
        for examples in routes.values()
    ):
        raise InvalidInput('A routing profile looks like {"routes": {"name": ["an example"]}}.')
    return routes


@lru_cache(maxsize=20_000)
def _pieces(word: str) -> list[str]:
    """Runs of letters, which survive typos and endings. Scripts without spaces need short ones."""
    padded = f"<{word}>"
    sizes = (3, 4) if max(word) < "\u0e00" else (1, 2)
    runs = [padded[at : at + size] for size in sizes for at in range(len(padded) - size + 1)]
    return [padded, *(run for run in runs if run not in "<>")]


def _features(text: str) -> Counter[str]:
    words = WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    features = Counter(piece for word in words for piece in _pieces(word[:200]))
    features.update(f"{first} {second}" for first, second in pairwise(words))
    return features


class Router:
    """Weighs features by rarity, and scores a route by its closest examples and its centre."""

    def __init__(self, profile: Any) -> None:
        routes = {name: texts for name, texts in routes_of(profile).items() if texts}
        self._names = list(routes)
        self._fallback = str(profile.get("fallback") or "")
        self._sizes = np.array([len(texts) for texts in routes.values()], dtype=np.int64)
        self._route_of = np.repeat(np.arange(len(routes)), self._sizes)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._ids: dict[str, int] = {}
        self._index([text for texts in routes.values() for text in texts])

    def _index(self, texts: list[str]) -> None:
        ids: list[int] = []
        counts: list[int] = []
        lengths = []
        for features in map(_features, texts):
            ids += [self._ids.setdefault(feature, len(self._ids)) for feature in features]
            counts += features.values()
            lengths.append(len(features))
        feature = np.array(ids, dtype=np.int64)
        example = np.repeat(np.arange(len(texts)), lengths)
        frequency = np.bincount(feature)
        self._rarity = np.log((1 + len(texts)) / (1 + frequency)) + 1
        weight = (1 + np.log(counts)) * self._rarity[feature]
        weight /= np.sqrt(np.bincount(example, weight**2))[example]
        by_feature = np.argsort(feature, kind="stable")
        self._examples, self._weights = example[by_feature], weight[by_feature]
        self._bounds = [0, *np.cumsum(frequency).tolist()]
        width = max(len(self._ids), 1)
        cells, cell_of = np.unique(self._route_of[example] * width + feature, return_inverse=True)
        squares = np.bincount(cells // width, np.bincount(cell_of, weight) ** 2, len(self._names))
        self._centre_lengths = np.maximum(np.sqrt(squares), 1e-9)

    def _similarities(self, text: str) -> NDArray[np.float64] | None:
        known = [(self._ids[f], count) for f, count in _features(text).items() if f in self._ids]
        if not known:
            return None
        spans = [slice(self._bounds[at], self._bounds[at + 1]) for at, _ in known]
        asked = (1 + np.log([count for _, count in known])) * self._rarity[[at for at, _ in known]]
        weights = np.concatenate([self._weights[span] for span in spans])
        weights *= np.repeat(asked / np.linalg.norm(asked), [s.stop - s.start for s in spans])
        examples = np.concatenate([self._examples[span] for span in spans])
        return np.asarray(np.bincount(examples, weights, len(self._route_of)), dtype=np.float64)

    def route(self, text: str) -> str:
        """The best route, or the profile's `fallback` for a text like none of its examples."""
        similar = self._similarities(text)
        if similar is None:
            return self._fallback
        if similar.max() > 1 - 1e-9:
            # Someone gave this very text a route, which no resemblance outweighs.
            return self._names[int(self._route_of[similar.argmax()])]
        centre = np.add.reduceat(similar, self._starts) / self._centre_lengths
        closest = np.zeros(len(self._names))
        for _ in range(NEIGHBOURS):
            best = np.maximum.reduceat(similar, self._starts)
            closest += best
            hits = np.flatnonzero(similar == np.repeat(best, self._sizes))
            similar[hits[np.searchsorted(hits, self._starts)]] = 0
        return self._names[(closest / np.minimum(self._sizes, NEIGHBOURS) + centre).argmax()]
