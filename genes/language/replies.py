"""Recognising a person's answer to an invitation, such as "switch off" or "keep Q12"."""

import re
from collections.abc import Mapping
from typing import NamedTuple

PHRASES = {
    "switch off": "accept",
    "switch it off": "accept",
    "replace with the new one": "accept",
    "replace": "accept",
    "fix": "accept",
    "fix them": "accept",
    "schedule": "accept",
    "schedule it": "accept",
    "merge": "accept",
    "demote": "accept",
    "keep the old one": "decline",
    "keep": "decline",
    "keep it": "decline",
    "not now": "decline",
    "keep both": "both",
}
_ANSWER = re.compile(rf"({'|'.join(PHRASES)})(?: q(\d{{1,12}}))?[.!]?")


class SpokenAnswer(NamedTuple):
    phrase: str
    choice: str
    invitation_id: int | None

    def is_among(self, choices: Mapping[str, str]) -> bool:
        """Both "fix" and "merge" accept, but each only a question whose button says so."""
        return choices.get(self.choice, "").lower().startswith(self.phrase.split()[0])


def parse_answer(text: str) -> SpokenAnswer | None:
    """The whole message must be the answer, so that "keep going" or "fix 12" never is one."""
    match = _ANSWER.fullmatch(" ".join(text[:100].lower().split()))
    if match is None:
        return None
    return SpokenAnswer(match[1], PHRASES[match[1]], int(match[2]) if match[2] else None)
