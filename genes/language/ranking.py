"""Order rules by relevance to a prompt."""

import re
from collections.abc import Sequence


def rank(prompt: str, rules: Sequence[str]) -> list[int]:
    """Indexes of all the rules, most relevant first; among equals, the newest (last) first."""
    asked = set(re.findall(r"\w+", prompt.lower()))
    shared = [len(asked.intersection(re.findall(r"\w+", rule.lower()))) for rule in rules]
    return sorted(range(len(rules)), key=lambda index: (shared[index], index), reverse=True)
