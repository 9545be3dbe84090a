"""A quick test of whether a text holds the literals that a guard needs before it can hit.

`Needs` is a list of ways to hit. Each way lists groups, and needs one literal of every group.
A literal is folded and has no white space. Wrapped in spaces, it stands for a whole word.
"""

from __future__ import annotations

Needs = list[list[list[bytes]]]

NON_ASCII = b"\xff"  # No UTF-8 text holds this byte, so it is free to mean "any other alphabet".
# Stand in a command's haystack for operands that reach a file without naming it.
COMPUTED = b"a_computed_operand"
RECURSIVE = b"a_recursive_flag"
WILDCARD = b"a_wildcard_operand"
_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789_"
_BLANK_THE_REST = bytes(byte if byte in _WORD_BYTES else 32 for byte in range(256))


def fold(text: str) -> bytes:
    if text.isascii():
        return text.encode().lower()
    # Turkish has a dotless and a dotted i, and case-blind matching takes both for "i".
    return text.casefold().replace("ı", "i").replace("\u0307", "").encode(errors="replace")


def words_in(folded: bytes) -> list[bytes]:
    return folded.translate(_BLANK_THE_REST).split()


def key_of(literal: bytes) -> bytes:
    """The part of a literal that can be looked up in a vocabulary."""
    return literal if literal.startswith(b" ") else max(words_in(literal), key=len, default=b"")


class Haystack:
    def __init__(self, text: str) -> None:
        self.text = fold(text) + (b"" if text.isascii() else NON_ASCII)
        # Each distinct word once: several times shorter than the text, so quicker to search.
        self.vocabulary = b" %b " % b" ".join(set(words_in(self.text)))

    def holds(self, literal: bytes) -> bool:
        return literal in (self.vocabulary if literal.startswith(b" ") else self.text)

    def meets(self, needs: Needs) -> bool:
        return any(all(any(map(self.holds, group)) for group in way) for way in needs)
