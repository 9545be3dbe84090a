"""Routing a text by its nearest examples. The gate and the client run this same code."""

import math
import re
import struct
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain, pairwise, repeat
from operator import mul
from typing import Any

from learning.errors import InvalidInput

NEIGHBOURS = 3
# The length of every vector. A product of two fits in 32 bits, with room for rounding.
UNIT = 64_000
BLOCK = 200
WORD = re.compile(r"\w+")

Vector = dict[str, int]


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


def _unit(weights: Mapping[str, float]) -> Vector:
    scale = UNIT / (math.hypot(*weights.values()) or 1)
    return {feature: round(weight * scale) for feature, weight in weights.items()}


class _Vectors:
    """Many vectors, multiplied with a query at once.

    The client has no NumPy. So each feature's weights lie side by side in one long integer, 32 bits
    each, and one multiplication and one addition serve a whole block of vectors.
    """

    def __init__(self, vectors: Sequence[Vector]) -> None:
        self._blocks: list[tuple[Vector, struct.Struct]] = []
        for start in range(0, len(vectors), BLOCK):
            block, packed = vectors[start : start + BLOCK], Vector()
            for place, vector in enumerate(block):
                for feature, weight in vector.items():
                    packed[feature] = packed.get(feature, 0) | weight << 32 * place
            self._blocks.append((packed, struct.Struct(f"<{len(block)}I")))

    def dot(self, query: Vector) -> list[int]:
        products: list[int] = []
        for packed, layout in self._blocks:
            total = sum(map(mul, query.values(), map(packed.get, query, repeat(0))))
            products += layout.unpack(total.to_bytes(layout.size, "little"))
        return products


class Router:
    """Weighs features by rarity, and scores a route by its closest examples and its centre."""

    def __init__(self, profile: Any) -> None:
        counted = {
            name: [_features(text) for text in texts]
            for name, texts in routes_of(profile).items()
            if texts
        }
        examples = [features for route in counted.values() for features in route]
        frequency = Counter(chain.from_iterable(examples))
        self._rarity = {
            f: math.log((1 + len(examples)) / (1 + n)) + 1 for f, n in frequency.items()
        }
        self._fallback = str(profile.get("fallback") or "")
        self._names, self._examples, centres = list(counted), list[_Vectors](), list[Vector]()
        self._known: dict[int, str] = {}
        for name, route in counted.items():
            vectors = list(map(self._vector, route))
            self._examples.append(_Vectors(vectors))
            centres.append(_centre(vectors))
            for features in route:
                self._known.setdefault(hash(frozenset(features.items())), name)
        self._centres = _Vectors(centres)
        self._present = _Vectors([dict.fromkeys(centre, 1) for centre in centres])

    def _vector(self, features: Counter[str]) -> Vector:
        rarity = self._rarity
        return _unit({f: (1 + math.log(n)) * rarity[f] for f, n in features.items() if f in rarity})

    def route(self, text: str) -> str:
        """The best route, or the profile's `fallback` for a text like none of its examples."""
        features = _features(text)
        if not (query := self._vector(features)):
            return self._fallback
        # Someone gave this very text a route, which no resemblance outweighs.
        known = self._known.get(hash(frozenset((f, features[f]) for f in query)))
        return self._best(query) if known is None else known

    def _best(self, query: Vector) -> str:
        centres = self._centres.dot(query)
        # No example is closer than the length of that part of the query which its route has.
        shared = self._present.dot({feature: weight**2 for feature, weight in query.items()})
        ceilings = [c + UNIT * math.sqrt(part) for c, part in zip(centres, shared, strict=True)]
        best, best_score = self._fallback, -1.0
        for place in sorted(range(len(ceilings)), key=lambda place: -ceilings[place]):
            if ceilings[place] <= best_score:
                break
            closest = sorted(self._examples[place].dot(query))[-NEIGHBOURS:]
            if (score := centres[place] + sum(closest) / len(closest)) > best_score:
                best, best_score = self._names[place], score
        return best


def _centre(vectors: Sequence[Vector]) -> Vector:
    total: Vector = defaultdict(int)
    for vector in vectors:
        for feature, weight in vector.items():
            total[feature] += weight
    return _unit(total)
