"""Routing a text by its nearest examples. The gate and the client run this same code."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from functools import lru_cache
from heapq import nlargest
from itertools import pairwise
from typing import Any

from learning.errors import InvalidInput

NEIGHBOURS = 3
WORD = re.compile(r"\w+")

Vector = dict[str, float]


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


class _Route:
    """One route's examples, indexed by feature."""

    def __init__(self, name: str, examples: list[Vector]) -> None:
        self.name, self.size = name, len(examples)
        self.neighbours = min(self.size, NEIGHBOURS)
        self.postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for number, example in enumerate(examples):
            for feature, weight in example.items():
                self.postings[feature].append((number, weight))

    def summary(self) -> dict[str, tuple[float, float]]:
        """Each feature's weight in the centre, and the most that it can add to `closest`."""
        weights = {feature: [w for _, w in found] for feature, found in self.postings.items()}
        length = math.hypot(*map(sum, weights.values())) or 1
        return {
            feature: (sum(found) / length, sum(sorted(found)[-NEIGHBOURS:]) / self.neighbours)
            for feature, found in weights.items()
        }

    def closest(self, query: Vector) -> list[float]:
        similar = [0.0] * self.size
        for feature, asked in query.items():
            for number, weight in self.postings.get(feature, ()):
                similar[number] += asked * weight
        return nlargest(NEIGHBOURS, similar)


class Router:
    """Weighs features by rarity, and scores a route by its closest examples and its centre."""

    def __init__(self, profile: Any) -> None:
        counted = {
            name: [_features(text) for text in texts]
            for name, texts in routes_of(profile).items()
            if texts
        }
        examples = [features for route in counted.values() for features in route]
        frequency = Counter(feature for features in examples for feature in features)
        self._rarity = {
            f: math.log((1 + len(examples)) / (1 + n)) + 1 for f, n in frequency.items()
        }
        self._fallback = str(profile.get("fallback") or "")
        self._routes = [_Route(name, [*map(self._vector, each)]) for name, each in counted.items()]
        self._summaries: dict[str, list[tuple[int, float, float]]] = defaultdict(list)
        self._known: dict[int, str] = {}
        for place, route in enumerate(self._routes):
            for feature, weights in route.summary().items():
                self._summaries[feature].append((place, *weights))
            for features in counted[route.name]:
                self._known.setdefault(hash(frozenset(features.items())), route.name)

    def _vector(self, features: Counter[str]) -> Vector:
        rarity = self._rarity
        weights = {f: (1 + math.log(n)) * rarity[f] for f, n in features.items() if f in rarity}
        length = math.hypot(*weights.values())
        return {feature: weight / length for feature, weight in weights.items()}

    def route(self, text: str) -> str:
        """The best route, or the profile's `fallback` for a text like none of its examples."""
        features = _features(text)
        if not (query := self._vector(features)):
            return self._fallback
        # Someone gave this very text a route, which no resemblance outweighs.
        known = self._known.get(hash(frozenset((f, features[f]) for f in query)))
        return self._best(query) if known is None else known

    def _best(self, query: Vector) -> str:
        centres, bounds = [0.0] * len(self._routes), [0.0] * len(self._routes)
        for feature, asked in query.items():
            for place, centre, bound in self._summaries[feature]:
                centres[place] += asked * centre
                bounds[place] += asked * bound
        ceilings = [centre + min(bound, 1) for centre, bound in zip(centres, bounds, strict=True)]
        best, best_score = self._fallback, -1.0
        for place in sorted(range(len(ceilings)), key=lambda place: -ceilings[place]):
            if ceilings[place] <= best_score:
                break
            route = self._routes[place]
            score = centres[place] + sum(route.closest(query)) / route.neighbours
            if score > best_score:
                best, best_score = route.name, score
        return best
