"""Works out, when guards are compiled, which literals each one needs in order to hit.

Asking for too little only costs time. Asking for too much would hide a mistake.
"""

from __future__ import annotations

import re
import warnings
from re import _parser  # type: ignore[attr-defined]

from genes.checks.haystack import NON_ASCII, fold, words_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Groups = list[list[bytes]]

# RE2 spellings, and what Python's parser needs in their place.
_RE2_ONLY = re.compile(r"\\x\{([0-9a-fA-F]+)\}|\\[pP](?:\{\^?\w+\}|\w)|\\.|\[:\^?\w+:\]", re.S)
_FLAGS = re.compile(r"(?<![\\\[])\(\?[imsU-]+\)")


def whole_words(name: str) -> Groups:
    """For a name such as `console.log`. A part that touches a wildcard may be longer."""
    pieces = [piece for piece in re.split(r"[^\w*]+", name) if "*" not in piece]
    return [[b" %b " % word] for piece in pieces for word in words_in(fold(piece))]


def phrase_needs(phrase: str) -> Groups:
    return [[fold(piece)] for piece in re.split(r"[\s'’]+", phrase) if piece]


def regex_needs(regex: str) -> Groups:
    try:
        return _sequence_needs(_parsed(regex))
    except RecursionError:
        return []


def proof_of(regex: str) -> str:
    """A string whose presence proves a match, with "\\0\\n" for the text's start; or "".

    It lets a hook see that required content is there without loading a regex engine.
    """
    items = _parsed(regex)
    starts = {_parser.AT_BEGINNING: "\n", _parser.AT_BEGINNING_STRING: "\0\n"}
    proof = ""
    for position, (operator, argument) in enumerate(items):
        if operator is _parser.LITERAL:
            proof += chr(argument)
        elif operator is _parser.AT and argument in starts and position == 0:
            proof += starts[argument]
        elif operator is _parser.AT and argument is _parser.AT_END and position == len(items) - 1:
            proof += "\n"
        elif operator is _parser.MAX_REPEAT and argument[0] == 0:
            continue
        elif operator is _parser.MAX_REPEAT and list(argument[2]) == _parsed(r"\s"):
            proof += " " * argument[0]
        else:
            return ""
    return "" if re.search(r"\(\?\w*-", regex) else proof


def _parsed(regex: str) -> list[Any]:
    """Python's reading of an RE2 regex; nothing if the two dialects might differ on it."""
    if re.search(r"\\Q|\{,|\{(\d+,)?0\d|(?<!\[)\[:|^\(\?[a-zA-Z-]+\)[*+?{]", regex):
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(_parser.parse(_in_python_syntax(regex)))
    except (re.error, RecursionError, OverflowError):
        return []


def _in_python_syntax(regex: str) -> str:
    def respell(match: re.Match[str]) -> str:
        if match[1]:
            return f"\\U{int(match[1], 16):08x}"
        if match[0].startswith(("\\p", "\\P", "[:")):
            return r"\w"
        return r"\Z" if match[0] == r"\z" else match[0]

    leading_flags = _FLAGS.match(regex)
    return _RE2_ONLY.sub(respell, regex[leading_flags.end() if leading_flags else 0 :])


def _sequence_needs(items: Any) -> Groups:
    groups: Groups = []
    run = ""
    for operator, argument in [*items, (None, 0)]:
        if operator is _parser.LITERAL and not chr(argument).isspace():
            run += chr(argument)
            continue
        groups += [[fold(run)]] if run else []
        groups += _item_needs(operator, argument)
        run = ""
    return groups


def _item_needs(operator: object, argument: Any) -> Groups:
    if operator is _parser.SUBPATTERN:
        return _sequence_needs(argument[3])
    if operator in (_parser.MAX_REPEAT, _parser.MIN_REPEAT) and argument[0] > 0:
        return _sequence_needs(argument[2])
    if operator is _parser.BRANCH:
        return one_of([_sequence_needs(branch) for branch in argument[1]])
    if operator is _parser.IN and all(_is_beyond_ascii(*member) for member in argument):
        return [[NON_ASCII]]
    return []


def _is_beyond_ascii(operator: object, argument: Any) -> bool:
    if operator not in (_parser.LITERAL, _parser.RANGE):
        return False
    low, high = argument if operator is _parser.RANGE else (argument, argument)
    folds_to_ascii = "\u017f\u212a"  # The long s and the Kelvin sign.
    return bool(low > 127) and not any(low <= ord(char) <= high for char in folds_to_ascii)


def one_of(choices: list[Groups]) -> Groups:
    if not choices or not all(choices):
        return []
    return [[literal for groups in choices for literal in rarest(groups)]]


def rarest(groups: Groups) -> list[bytes]:
    """A longer literal is the better guess at a rare one."""
    return max(groups, key=lambda group: min(map(len, group)), default=[b""])
