"""Shrinks a multilingual encoder's word-piece vectors to a table that fits in the package."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open

from genes.language.classifier.ngrams import text_hash
from genes.language.classifier.word_pieces import VECTOR_STEP, VECTOR_ZERO, Floats, WordPieces

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PIECES = 50_000
DIMENSIONS = 128

# Latin, Cyrillic, Arabic, Devanagari, punctuation and the East Asian scripts.
_WANTED_SCRIPTS = re.compile(
    r"[!-\u024f\u0400-\u04ff\u0600-\u06ff\u0900-\u097f\u1e00-\u1eff\u2000-\u27bf\u3000-\ud7af]+"
)


class EncoderPiece(NamedTuple):
    token: int
    log_frequency: float


def build_pieces(passages: Sequence[str]) -> WordPieces:
    """Keeps the pieces that the passages use, then the encoder's commonest."""
    vocabulary = encoder_pieces()
    index, pieces = index_pieces(vocabulary)
    with safe_open(hf_hub_download(ENCODER, "model.safetensors"), "numpy") as tensors:
        table = tensors.get_tensor("embeddings.word_embeddings.weight")
    vectors = table[[vocabulary[piece].token for piece in pieces]]
    frequencies = np.array([vocabulary[piece].log_frequency for piece in pieces], dtype=np.float32)
    used = sorted({row for passage in passages for row in index.rows(passage)})
    frequencies[used] = np.inf
    kept = np.sort(np.argsort(-frequencies, kind="stable")[:PIECES])
    return WordPieces(index.hashes[kept], packed(reduced(vectors[kept], vectors[used])))


def encoder_pieces() -> dict[str, EncoderPiece]:
    tokenizer = json.loads(Path(hf_hub_download(ENCODER, "tokenizer.json")).read_bytes())
    return {
        piece: EncoderPiece(token, log_frequency)
        for token, (piece, log_frequency) in enumerate(tokenizer["model"]["vocab"])
        if piece == piece.lower() and _WANTED_SCRIPTS.fullmatch(piece)
    }


def index_pieces(pieces: Iterable[str]) -> tuple[WordPieces, list[str]]:
    """A table that can split words but has no vectors yet, and the piece in each of its rows."""
    by_hash = dict(sorted({text_hash(piece): piece for piece in pieces}.items()))
    hashes = np.array(list(by_hash), dtype=np.uint32)
    return WordPieces(hashes, np.empty((0, 0), dtype=np.uint8)), list(by_hash.values())


def reduced(vectors: Floats, typical: Floats) -> Floats:
    """Projects on the principal components of the typical vectors, each with unit spread."""
    centre = typical.mean(axis=0)
    _, _, components = np.linalg.svd(_unit(typical - centre), full_matrices=False)
    projected: Floats = _unit(vectors - centre) @ components[:DIMENSIONS].T
    projected /= projected.std(axis=0)
    return projected


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def packed(vectors: Floats) -> NDArray[np.uint8]:
    steps = np.rint(vectors / VECTOR_STEP + VECTOR_ZERO).clip(0, 15).astype(np.uint8)
    high, low = np.hsplit(steps, 2)
    return np.asarray(high << 4 | low, dtype=np.uint8)
