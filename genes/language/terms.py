"""Cut text into comparable terms. Hooks import this, so it loads no vocabulary."""

import re
from functools import lru_cache

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(r"[^\W_]+")
_PIECE = re.compile(
    rf"[{_IDEOGRAPHS}]+|[A-Z]?[a-z]+\d*(?![^\W{_IDEOGRAPHS}A-Z])|[^\W{_IDEOGRAPHS}]+"
)
_ENDINGS = ("ations", "ation", "ments", "ment", "ings", "ing", "ies", "ied", "ed", "es", "ly", "s")
_FUNCTION_WORDS = """
    a about after again all also always an and any are as at be been before but by can could
    did do does don dont each ever every for from get go had has have here how i if in instead into
    is it its just let ll m make me must my need never no not now of on once one only or our out
    please re s should so some stop such t than that the their them then there these they this
    those to too up us use used uses using ve want was we were what when where which while why will
    with would you your"""
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())


def terms_in(text: str) -> list[str]:
    return [term for word in _WORD.findall(text) for term in _terms_of(word)]


@lru_cache(maxsize=50_000)
def _terms_of(word: str) -> tuple[str, ...]:
    """A word's stems: `fetchUsers` gives two, and unspaced scripts give pairs of characters."""
    if word.isascii() and word[1:].islower():
        return () if word.lower() in STOP_WORDS else (stem(word.lower()),)
    terms = []
    for piece in _PIECE.findall(word):
        if piece[0] >= "\u3040":
            terms += [piece[at : at + 2] for at in range(max(len(piece) - 1, 1))]
        elif piece.lower() not in STOP_WORDS:
            terms.append(stem(piece.lower()))
    return tuple(terms)


def stem(word: str) -> str:
    """Just enough for the forms of one word to meet: commit, commits, committed."""
    if not word.isascii():
        return word[:6]
    for ending in _ENDINGS:
        shortest = 5 if ending in ("ments", "ment", "ly") else 3
        if word.endswith(ending) and len(word) - len(ending) >= shortest and word[-2:] != "ss":
            word = word.removesuffix(ending) + ("y" if ending in ("ies", "ied") else "")
            break
    if len(word) > 3 and word[-1] == word[-2] and not word.isdigit():
        return word[:-1]
    if len(word) > 5 and word.endswith(("ate", "at")):
        return word[: word.rindex("at")]
    return word.removesuffix("e") if len(word) > 3 else word
