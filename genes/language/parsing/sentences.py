"""A rule's quote, and its one clean line, which only drops filler or turns a complaint round."""

import re
from itertools import groupby

from genes.language.parsing.clauses import Piece, Role
from genes.language.parsing.code_names import is_name_in_code
from genes.language.parsing.grammar import table
from genes.language.parsing.normalization import QUOTED, locale_of, outside_quotes, rewrite

_BRACKETS = {"(": ")", "（": "）"}
_UNSPACED = re.compile("[\u3040-\u9fff]")


def span_of(message: str, pieces: list[Piece]) -> tuple[int, int]:
    """With the bracket that closes the last piece."""
    start, end = pieces[0].start, pieces[-1].end
    return start, end + (message[end : end + 1] in _unclosed(message[start:end]))


def quote_of(message: str, pieces: list[Piece]) -> str:
    return message[slice(*span_of(message, pieces))]


def wording_of(message: str, pieces: list[Piece]) -> str:
    shapes = table(f"locales/{locale_of(quote_of(message, pieces))}")["wording"]
    said = [piece for piece in pieces if not piece.has(Role.PADDING)]
    sentences = [list(each) for _, each in groupby(said, key=lambda piece: piece.sentence)]
    prose = [each for each in sentences if not message.startswith("```", each[0].start)]
    return " ".join(_sentence(message, each, shapes) for each in prose or sentences)


def _sentence(message: str, pieces: list[Piece], shapes: list[list[str]]) -> str:
    said = " ".join(quote_of(message, pieces).split())
    first = " ".join(quote_of(message, pieces[:1]).split())
    opening = outside_quotes(first, lambda text: rewrite(text, shapes))
    line = (opening + said[len(first) :]).lstrip(" ,:，、") or said
    line = outside_quotes(line, lambda text: rewrite(text, table("grammar")["endings"]))
    line = _capitalised(line) + "".join(_unclosed(line))
    if message[pieces[-1].end :][:1] in ("?", "？") and not pieces[-1].has(Role.BAN):
        return line + message[pieces[-1].end]
    if line.endswith((".", "。", "!", "?")):
        return line
    return line + ("。" if _UNSPACED.search(line) else ".")


def _unclosed(text: str) -> list[str]:
    plain = QUOTED.sub("", text)
    return [end for start, end in _BRACKETS.items() if plain.count(start) > plain.count(end)]


def _capitalised(line: str) -> str:
    """Only ordinary words: `npm` and `src/` keep their case."""
    word = re.match(r"([^\W\d_]+)(?:['’]\w+)?(?:[ ,]|$)", line)
    ordinary = word and word[1].islower() and not is_name_in_code(word[1])
    mixed = line[:1].isascii() and re.search("[\u3040-\ud7af]", line)
    return line[0].upper() + line[1:] if ordinary and not mixed else line
