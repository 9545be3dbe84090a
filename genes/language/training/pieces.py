"""Shrinks a multilingual encoder's word-piece vectors to a table that fits in the package."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open

from genes.language.detector_network import VECTOR_STEP, VECTOR_ZERO, Floats, WordPieces
from genes.language.detector_ngrams import text_hash

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PIECES = 50_000
DIMENSIONS = 128

# Latin, Cyrillic, Arabic, Devanagari, punctuation and the East Asian scripts.
_WANTED_SCRIPTS = re.compile(
    r"[!-\u024f\u0400-\u04ff\u0600-\u06ff\u0900-\u097f\u1e00-\u1eff\u2000-\u27bf\u3000-\ud7af]+"
)


def build_pieces(passages: Sequence[str]) -> WordPieces:
    """Keeps the pieces that the passages use, then the encoder's commonest."""
    hashes, vectors, frequencies = _encoder_pieces()
    everything = WordPieces(hashes, np.empty((0, 0), dtype=np.uint8))
    used = sorted({row for passage in passages for row in everything.rows(passage)})
    frequencies[used] = np.inf
    kept = np.sort(np.argsort(-frequencies, kind="stable")[:PIECES])
    return WordPieces(hashes[kept], _packed(_reduced(vectors[kept], vectors[used])))


def _encoder_pieces() -> tuple[NDArray[np.uint32], Floats, Floats]:
    tokenizer = json.loads(Path(hf_hub_download(ENCODER, "tokenizer.json")).read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    rows = {
        text_hash(piece): row
        for row, (piece, _) in enumerate(vocabulary)
        if piece == piece.lower() and _WANTED_SCRIPTS.fullmatch(piece)
    }
    hashes = sorted(rows)
    order = [rows[piece_hash] for piece_hash in hashes]
    with safe_open(hf_hub_download(ENCODER, "model.safetensors"), "numpy") as tensors:
        vectors = tensors.get_tensor("embeddings.word_embeddings.weight")[order]
    frequencies = np.array([vocabulary[row][1] for row in order], dtype=np.float32)
    return np.array(hashes, dtype=np.uint32), vectors, frequencies


def _reduced(vectors: Floats, typical: Floats) -> Floats:
    """Projects on the principal components of the typical vectors, each with unit spread."""
    centre = typical.mean(axis=0)
    _, _, components = np.linalg.svd(_unit(typical - centre), full_matrices=False)
    projected: Floats = _unit(vectors - centre) @ components[:DIMENSIONS].T
    projected /= projected.std(axis=0)
    return projected


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _packed(vectors: Floats) -> NDArray[np.uint8]:
    steps = np.rint(vectors / VECTOR_STEP + VECTOR_ZERO).clip(0, 15).astype(np.uint8)
    high, low = np.hsplit(steps, 2)
    return np.asarray(high << 4 | low, dtype=np.uint8)
