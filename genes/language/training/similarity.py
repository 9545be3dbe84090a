"""Trains the word vectors by which rules are compared, and writes them."""

import argparse
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from genes.language.classifier.word_pieces import LONGEST_PIECE, WORD_START, Floats, WordPieces
from genes.language.relations.similarity import (
    UNSPACED,
    WEIGHTS_PATH,
    Embedder,
    shares_of,
    words_of,
)
from genes.language.training.corpus import read_matters, read_messages
from genes.language.training.pieces import ENCODER, encoder_pieces, index_pieces, packed, reduced

ENCODER_PIECES = 36_000
BATCH_SIZE = 256
# A piece that is in this share of all rules starts with half the weight of a rare one.
COMMON_SHARE = 0.01
STEPS = 20
TEMPERATURE = 0.1
LEARNING_RATES = {"shift": 0.001, "emphasis": 0.02, "boost": 0.03}


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__spec__.name}", description=__doc__)
    parser.add_argument("--output", type=Path, default=WEIGHTS_PATH, help="an .npz file")
    output = parser.parse_args().output
    torch.set_num_threads(1)
    matters, messages = read_matters(), read_messages()
    wordings = [text for matter in matters for text in matter]
    index, pieces = index_pieces(_vocabulary([*wordings, *(m.text for m in messages)]))
    rules = [*wordings, *(message.text for message in messages if message.lasting)]
    fit(index, _encoded(pieces), rules, matters).save(output)
    print(f"Wrote {output}")


def _vocabulary(texts: Sequence[str]) -> list[str]:
    """Every word of the texts, and the encoder's commonest pieces to spell the others."""
    known = encoder_pieces()
    letters = (piece for piece in known if words_of(piece) == [piece.lstrip(WORD_START)])
    commonest = sorted(letters, key=lambda piece: -known[piece].log_frequency)[:ENCODER_PIECES]
    words = {word for text in texts for word in words_of(text)}
    unspaced = "".join(word for word in words if word >= UNSPACED)
    return [
        *commonest,
        *(piece for piece in known if piece >= UNSPACED and piece in unspaced),
        *(WORD_START + w for w in sorted(words) if w < UNSPACED and len(w) < LONGEST_PIECE),
    ]


def _encoded(pieces: Sequence[str]) -> Floats:
    """What the encoder makes of each piece when it stands alone."""
    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    tokens = tokenizer([piece.lstrip(WORD_START) for piece in pieces])["input_ids"]
    vectors = np.empty((len(pieces), model.config.hidden_size), dtype=np.float32)
    by_length = sorted(range(len(pieces)), key=lambda row: len(tokens[row]))
    for _, group in groupby(by_length, key=lambda row: len(tokens[row])):
        for rows in torch.tensor(list(group)).split(BATCH_SIZE):
            with torch.inference_mode():
                states = model(torch.tensor([tokens[row] for row in rows])).last_hidden_state
            vectors[rows.tolist()] = states.mean(dim=1).numpy()
    return vectors


def fit(
    index: WordPieces, encoded: Floats, rules: Sequence[str], matters: Sequence[Sequence[str]]
) -> Embedder:
    counts = Counter(row for rule in rules for row in shares_of(rule, index))
    shares = np.array([counts[row] for row in range(len(encoded))]) / len(rules)
    vectors = functional.normalize(torch.from_numpy(reduced(encoded, encoded[sorted(counts)])))
    rarity = torch.tensor(COMMON_SHARE / (COMMON_SHARE + shares), dtype=torch.float32)
    vectors, weights = _drawn_together(index, vectors, rarity, matters)
    table = WordPieces(index.hashes, packed((vectors / vectors.std()).numpy()))
    return Embedder(table, weights.numpy().astype(np.float16))


def _drawn_together(
    index: WordPieces, vectors: torch.Tensor, rarity: torch.Tensor, matters: Sequence[Sequence[str]]
) -> tuple[torch.Tensor, torch.Tensor]:
    """Moves vectors and weights a little, so that each wording is nearest to its own matter's."""
    bags = _bags([text for matter in matters for text in matter], index)
    labels = torch.tensor([number for number, matter in enumerate(matters) for _ in matter])
    itself = torch.eye(len(labels), dtype=torch.bool)
    alike = (labels[:, None] == labels) & ~itself
    # Emphasis is a direction among the vectors, so it also reaches words that training never saw.
    starts = {"shift": vectors, "emphasis": vectors[0], "boost": rarity}
    learned = {name: torch.zeros_like(like, requires_grad=True) for name, like in starts.items()}
    groups = [{"params": [learned[name]], "lr": rate} for name, rate in LEARNING_RATES.items()]
    optimizer = torch.optim.Adam(groups)

    def adjusted() -> tuple[torch.Tensor, torch.Tensor]:
        weights = rarity * (vectors @ learned["emphasis"] + learned["boost"]).exp()
        return functional.normalize(vectors + learned["shift"]), weights

    for _ in range(STEPS):
        moved, weights = adjusted()
        rules = functional.normalize(torch.sparse.mm(bags, moved * weights[:, None]))
        nearness = (rules @ rules.T / TEMPERATURE).masked_fill(itself, -torch.inf)
        optimizer.zero_grad()
        (-nearness.log_softmax(dim=1)[alike].mean()).backward()
        optimizer.step()
    with torch.no_grad():
        return adjusted()


def _bags(texts: Sequence[str], index: WordPieces) -> torch.Tensor:
    cells = {
        (number, row): share
        for number, text in enumerate(texts)
        for row, share in shares_of(text, index).items()
    }
    size = (len(texts), len(index.hashes))
    places = torch.tensor(list(cells)).T
    return torch.sparse_coo_tensor(places, list(cells.values()), size, check_invariants=True)


if __name__ == "__main__":
    main()
