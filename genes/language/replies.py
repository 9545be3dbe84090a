"""Messages that are meant for GeneTree: answers such as "keep Q12", commands as "allow G12"."""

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


DEFAULT_PAUSE = 3600
LONGEST_PAUSE = 7 * 24 * 3600
_LONGEST_COMMAND = 200
_UNIT_SECONDS = {"m": 60, "h": 3600, "d": 24 * 3600, "w": 7 * 24 * 3600}
_COMMAND = re.compile(
    r"(?:genetree )?(?P<verb>allow|stop|share|undo|pause|resume)"
    r"(?P<genes>(?:,? (?:and )?g[0-9]{1,12})*)"
    r"(?: (?:for )?(?P<count>[1-9][0-9]{0,5}|an?) ?"
    r"(?P<unit>m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?))?"
)


class SpokenCommand(NamedTuple):
    verb: str
    # Empty for "undo", and for a "pause" or "resume" of all genes.
    genes: tuple[int, ...] = ()
    # How long a pause lasts; 0 for the other verbs.
    seconds: int = 0


def parse_command(text: str) -> SpokenCommand | None:
    """The whole message must be the command, so that "stop G12 from firing" never is one."""
    if len(text) > _LONGEST_COMMAND:
        return None
    match = _COMMAND.fullmatch(" ".join(text.lower().split()).strip('`"“”.! '))
    if match is None:
        return None
    verb, genes = (
        match["verb"],
        tuple(dict.fromkeys(map(int, re.findall("[0-9]+", match["genes"])))),
    )
    if verb == "pause":
        return SpokenCommand(verb, genes, _pause_seconds(match["count"], match["unit"]))
    if match["count"] or (verb != "resume" and bool(genes) == (verb == "undo")):
        return None
    return SpokenCommand(verb, genes)


def refusal_of(verb: str, gene: int | None) -> str:
    """How the server's answer opens if it refuses a command."""
    return f"“{verb} G{gene}” changed nothing." if gene else f"“{verb}” changed nothing."


def _pause_seconds(count: str | None, unit: str) -> int:
    if count is None:
        return DEFAULT_PAUSE
    return min((int(count) if count.isdigit() else 1) * _UNIT_SECONDS[unit[0]], LONGEST_PAUSE)
