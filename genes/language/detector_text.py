"""Cuts a message into the sentences that the detector scores."""

import re
import unicodedata

MAX_CHARACTERS = 6000

_FENCE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=。)|\n")


def sentences(text: str) -> list[str]:
    prose = _FENCE.sub("\n", unicodedata.normalize("NFKC", text))[:MAX_CHARACTERS]
    return [part.strip() for part in _SENTENCE_END.split(prose) if part.strip()]
