"""Chooses each route's examples from corrections and rewards, with no model."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from pydantic import Field

from learning.errors import InvalidInput
from learning.pipeline.content.routing import Router, routes_of
from learning.pipeline.context import Context
from learning.pipeline.evidence.schemas import Strict, comparable
from learning.pipeline.gate.leaks import (
    ROUTING_PASSAGE_WORDS,
    find_secret,
    personal_details,
    possible_details,
    words_of,
)
from learning.pipeline.limits import MAX_ARTIFACT_BYTES
from learning.pipeline.runner import ExperienceRecord, Request
from learning.privacy.redaction import REDACTED

MAX_EXAMPLE_CHARACTERS = 2000


class RoutingOptions(Strict):
    examples_per_route: int = Field(200, ge=1, le=10_000)


@dataclass(frozen=True)
class _Example:
    text: str
    route: str
    reward: float


class _Evidence:
    """The route that each text should take, and the routes that it should not."""

    def __init__(self, request: Request) -> None:
        self.taught: dict[str, _Example] = {}
        self.refuted: set[tuple[str, str]] = set()
        for experience, reward in reversed(request.rewarded_experiences()):
            if len(experience.input) <= MAX_EXAMPLE_CHARACTERS:
                self._learn(experience, reward)
        self.details = {d for row in request.experiences for d in personal_details(row.all_text())}

    def _learn(self, experience: ExperienceRecord, reward: float) -> None:
        key, taken = comparable(experience.input), experience.output.strip()
        if route := experience.right_answer(reward):
            self.taught[key] = _Example(experience.input.strip(), route, abs(reward))
            self.refuted.discard((key, route))
        elif taken and experience.was_bad(reward):
            self.refuted.add((key, taken))

    def may_copy(self, text: str) -> bool:
        """Whether a profile that holds it could be staged, and pass the gate."""
        is_personal = not self.details.isdisjoint(possible_details(text))
        is_long = len(words_of(text)) >= ROUTING_PASSAGE_WORDS
        return not (is_personal or is_long or REDACTED in text or find_secret(text))

    def allows(self, text: str, route: str) -> bool:
        key = comparable(text)
        moved = key in self.taught and self.taught[key].route != route
        return not moved and (key, route) not in self.refuted


def optimize_routing(request: Request, context: Context) -> Iterator[dict[str, Any]]:
    """Offers a profile with all that was taught, then a smaller one that only mends mistakes."""
    options = RoutingOptions.model_validate(request.metadata)
    profile = request.baseline.content if request.baseline else {"routes": {}}
    evidence = _Evidence(request)
    if not evidence.taught and not evidence.refuted:
        raise InvalidInput(
            "No experience outside the suite names a route: give corrections an expected "
            "output, or reward outputs."
        )
    router, misrouted, confirmed = Router(profile), list[_Example](), list[_Example]()
    usable = [example for example in evidence.taught.values() if evidence.may_copy(example.text)]
    examples = sorted(usable, key=lambda example: example.reward)[::-1]
    for done, example in enumerate(examples):
        context.progress(done, len(examples))
        (confirmed if router.route(example.text) == example.route else misrouted).append(example)
    yield _profile(profile, misrouted + confirmed, evidence, options.examples_per_route)
    if misrouted and confirmed and request.max_candidates > 1:
        yield _profile(profile, misrouted, evidence, options.examples_per_route)


def _profile(
    baseline: dict[str, Any], examples: list[_Example], evidence: _Evidence, per_route: int
) -> dict[str, Any]:
    """A full route keeps half of its places for what it had, so that it forgets slowly."""
    held = routes_of(baseline)
    known = {(comparable(text), route) for route, texts in held.items() for text in texts}
    fresh: dict[str, list[str]] = {route: [] for route in held}
    for example in examples:
        if (comparable(example.text), example.route) not in known:
            fresh.setdefault(example.route, []).append(example.text)
    routes = {}
    for route, texts in fresh.items():
        old = [text for text in held.get(route, []) if evidence.allows(text, route)]
        new = [text for text in texts if evidence.allows(text, route)]
        kept = old[: max(per_route - len(new), per_route // 2)]
        routes[route] = kept + new[: per_route - len(kept)]
    room = MAX_ARTIFACT_BYTES - _size({**baseline, "routes": {route: [] for route in routes}})
    depth = _depth_that_fits(routes, room)
    return {**baseline, "routes": {route: texts[:depth] for route, texts in routes.items()}}


def _size(content: Any) -> int:
    return len(json.dumps(content, ensure_ascii=False).encode())


def _depth_that_fits(routes: dict[str, list[str]], room: int) -> int | None:
    for depth, layer in enumerate(zip_longest(*routes.values())):
        room -= _size([text for text in layer if text is not None])
        if room < 0:
            return depth
    return None
