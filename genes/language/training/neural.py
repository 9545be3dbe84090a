"""Fits an LSTM with PyTorch and hands it over as plain arrays."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from genes.language.classifier.network import Networks
from genes.language.classifier.passages import prose
from genes.language.classifier.word_pieces import Floats, WordPieces
from genes.language.training.corpus import LABELS, Augmenter, Message

STATE_SIZE = 64
EPOCHS = 8
BATCH_SIZE = 48
LEARNING_RATE = 6e-3
WEIGHT_DECAY = 0.1
PIECE_DROPOUT = 0.06
VECTOR_DROPOUT = 0.25
OUTPUT_DROPOUT = 0.3
# Guessing the finer label too makes the network learn why a message is not lasting.
LABEL_LOSS_SHARE = 0.5


def fit_network(messages: Sequence[Message], pieces: WordPieces, seed: int) -> Networks:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    return Networks(*(np.stack([array]) for array in _exported(_fit(messages, pieces, seed))))


def _fit(messages: Sequence[Message], pieces: WordPieces, seed: int) -> nn.ModuleDict:
    torch.manual_seed(seed)
    table = torch.from_numpy(pieces.vectors(range(len(pieces.hashes))))
    network = nn.ModuleDict(
        {
            "lstm": nn.LSTM(table.shape[1], STATE_SIZE, batch_first=True, bidirectional=True),
            "output": nn.Linear(4 * STATE_SIZE, 1 + len(LABELS)),
        }
    )
    batches = list(_batches(Augmenter(messages, seed), pieces))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, total_steps=len(batches), pct_start=0.1
    )
    for rows, examples in batches:
        optimizer.zero_grad()
        (_loss(network, table[rows], examples) / BATCH_SIZE).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    return network


def _batches(
    augmenter: Augmenter, pieces: WordPieces
) -> Iterator[tuple[torch.Tensor, list[Message]]]:
    """A batch is as long as its longest example; the rest repeat their end mark to match."""
    rows_of = lru_cache(maxsize=None)(lambda example: pieces.rows(prose(example.text)))
    for _ in range(EPOCHS):
        examples = augmenter.examples()
        examples.sort(key=lambda example: (len(rows_of(example)), augmenter.chance.random()))
        starts = list(range(0, len(examples), BATCH_SIZE))
        augmenter.chance.shuffle(starts)
        for start in starts:
            batch = examples[start : start + BATCH_SIZE]
            length = len(rows_of(batch[-1]))
            padded = [rows + rows[-1:] * (length - len(rows)) for rows in map(rows_of, batch)]
            yield torch.tensor(padded), batch


def _loss(network: nn.ModuleDict, vectors: torch.Tensor, examples: list[Message]) -> torch.Tensor:
    kept = torch.rand(*vectors.shape[:2], 1) > PIECE_DROPOUT
    states, _ = network["lstm"](functional.dropout(vectors * kept, VECTOR_DROPOUT))
    pooled = torch.cat([states.amax(dim=1), states.mean(dim=1)], dim=1)
    scores = network["output"](functional.dropout(pooled, OUTPUT_DROPOUT))
    lasting = torch.tensor([float(example.lasting) for example in examples])
    labels = torch.tensor([LABELS.index(example.label) for example in examples])
    loss = functional.binary_cross_entropy_with_logits(scores[:, 0], lasting, reduction="sum")
    return loss + LABEL_LOSS_SHARE * functional.cross_entropy(
        scores[:, 1:], labels, reduction="sum"
    )


def _exported(network: nn.ModuleDict) -> tuple[Floats, ...]:
    """The fields of `Networks`, in order."""
    arrays = {name: tensor.numpy() for name, tensor in network.state_dict().items()}

    def both_ways(name: str) -> Floats:
        return np.stack([arrays[f"lstm.{name}_l0"].T, arrays[f"lstm.{name}_l0_reverse"].T])

    return (
        both_ways("weight_ih"),
        both_ways("weight_hh"),
        (both_ways("bias_ih") + both_ways("bias_hh"))[:, np.newaxis],
        arrays["output.weight"][0],
        arrays["output.bias"][0],
    )
