"""Order rules by relevance to a prompt."""

import math
import os
import tomllib
from collections import Counter
from collections.abc import Sequence
from functools import cache

from genes.language.terms import terms_in

LONGEST_PROMPT = 20_000
# A shared topic is weaker evidence than a shared word.
_TOPIC_WEIGHT = 0.7


def rank(prompt: str, rules: Sequence[str]) -> list[int]:
    """Indexes of all the rules, most relevant first; among equals, the newest (last) first."""
    asked = set(terms_in(prompt[:LONGEST_PROMPT]))
    topics = [topic for topic in _topics() if not topic.isdisjoint(asked)]
    wanted = asked.union(*topics)
    found = [frozenset(wanted.intersection(terms_in(rule))) for rule in rules]
    words = _rarity(Counter(term for terms in found for term in terms & asked), len(rules))
    scores = {terms: _score(terms, words, topics, asked) for terms in set(found)}
    return sorted(range(len(rules)), key=lambda index: (scores[found[index]], index), reverse=True)


def _rarity(counts: Counter[str], rules: int) -> dict[str, float]:
    """From near 0 for a word in every rule to 1 for a word in only one."""
    return {term: math.log(1 + rules / n) / math.log(1 + rules) for term, n in counts.items()}


def _score(
    terms: frozenset[str], words: dict[str, float], topics: list[frozenset[str]], asked: set[str]
) -> float:
    direct = math.fsum(words[term] for term in terms & asked)
    ties = (len(topic & terms) * len(topic & asked) for topic in topics)
    return direct + _TOPIC_WEIGHT * math.fsum(tie / (tie + 1) for tie in ties)


@cache
def _topics() -> list[frozenset[str]]:
    with open(os.path.join(os.path.dirname(__file__), "data", "topics.toml"), "rb") as file:
        return [frozenset(terms_in(words)) for words in tomllib.load(file).values()]
