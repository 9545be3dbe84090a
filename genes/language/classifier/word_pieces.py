"""A compact table of vectors for words and parts of words, in many languages."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from genes.language.classifier.ngrams import CACHED_WORDS, text_hash

WORD_START = "▁"
LONGEST_PIECE = 16
# Vectors are stored as four-bit steps on either side of zero, two to a byte.
VECTOR_STEP = 0.34
VECTOR_ZERO = 7.5

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class WordPieces:
    """A vector for each word piece. Rows are in order of the pieces' hashes."""

    hashes: NDArray[np.uint32]
    packed_vectors: NDArray[np.uint8]

    def rows(self, passage: str) -> list[int]:
        return list(chain.from_iterable(map(self._rows_of_word, f"^ {passage} $".split())))

    @cached_property
    def _rows_of_word(self) -> Callable[[str], list[int]]:
        return lru_cache(CACHED_WORDS)(lambda word: [row for row, _ in self.split(word)])

    def split(self, word: str) -> Iterator[tuple[int, int]]:
        """The row and length of the longest known piece, in turn. Unknown letters are skipped."""
        hashes: Sequence[int] = self.hashes.data
        word = WORD_START + word
        start = 0
        while start < len(word):
            for end in range(min(len(word), start + LONGEST_PIECE), start, -1):
                wanted = text_hash(word[start:end])
                row = bisect_left(hashes, wanted)
                if row < len(hashes) and hashes[row] == wanted:
                    yield row, end - start
                    break
            start = end

    def vectors(self, rows: Sequence[int]) -> Floats:
        packed = self.packed_vectors[rows]
        steps = np.concatenate([packed >> 4, packed & 15], axis=1).astype(np.float32)
        return (steps - np.float32(VECTOR_ZERO)) * np.float32(VECTOR_STEP)
