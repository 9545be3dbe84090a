"""A quick test of whether a text holds the literals that a guard needs before it can hit.

`Needs` is a list of ways to hit. Each way lists groups, and needs one literal of every group.
A literal is folded and has no white space. Wrapped in spaces, it stands for a whole word.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

Needs = list[list[list[bytes]]]

NON_ASCII = b"\xff"  # No UTF-8 text holds this byte, so it is free to mean "any other alphabet".
# Stand in a command's haystack for operands that reach a file without naming it.
COMPUTED = b"a_computed_operand"
RECURSIVE = b"a_recursive_flag"
WILDCARD = b"a_wildcard_operand"
_ASCII = bytes(range(128))
_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789_"
_BLANK_THE_REST = bytes(byte if byte in _WORD_BYTES else 32 for byte in range(256))


def fold(text: str) -> bytes:
    data = text.encode(errors="replace")
    # Most files have only a few dashes or symbols beyond ASCII, and folding all is slow.
    rest = "" if text.isascii() else data.translate(None, _ASCII).decode()
    return data.lower() if _caseless(rest) == rest else _caseless(text).encode(errors="replace")


def _caseless(text: str) -> str:
    # Turkish has a dotless and a dotted i, and case-blind matching takes both for "i".
    return text.casefold().replace("ı", "i").replace("\u0307", "")


def words_in(folded: bytes) -> list[bytes]:
    return folded.translate(_BLANK_THE_REST).split()


def key_of(literal: bytes) -> bytes:
    """The part of a literal that can be looked up in a vocabulary."""
    return literal if literal.startswith(b" ") else max(words_in(literal), key=len, default=b"")


def vocabulary_of_all(folded: bytes) -> bytes:
    """Each distinct word once: several times shorter than the text, so quicker to search."""
    return b" %b " % b" ".join(set(words_in(folded)))


def vocabulary_within(needs: Needs) -> Callable[[bytes], bytes]:
    """Finds only the words that are needed: several times quicker, once it is set up."""
    import re2

    keys = sorted({key_of(each) for way in needs for group in way for each in group} - {b""})
    options = re2.Options()
    options.max_mem = 256 << 20
    automaton = re2.Set.SearchSet(options)
    for key in keys:  # They hold only word characters and spaces.
        automaton.Add(key)
    automaton.Compile()

    def vocabulary_of(folded: bytes) -> bytes:
        found = automaton.Match(b" %b " % folded.translate(_BLANK_THE_REST)) or ()
        return b"|%b" % b"|".join(keys[number] for number in found)

    return vocabulary_of


class Haystack:
    def __init__(
        self, text: str, vocabulary_of: Callable[[bytes], bytes] = vocabulary_of_all
    ) -> None:
        self.text = fold(text) + (b"" if text.isascii() else NON_ASCII)
        self.vocabulary = vocabulary_of(self.text)

    def holds(self, literal: bytes) -> bool:
        return literal in (self.vocabulary if literal.startswith(b" ") else self.text)

    def meets(self, needs: Needs) -> bool:
        return any(all(any(map(self.holds, group)) for group in way) for way in needs)
