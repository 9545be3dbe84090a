"""Trains the built-in detector and writes its weights."""

import argparse
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from genes.language.classifier.model import WEIGHTS_PATH, Detector
from genes.language.classifier.network import Networks
from genes.language.classifier.passages import prose
from genes.language.classifier.word_pieces import WordPieces
from genes.language.training.corpus import Message, read_messages
from genes.language.training.linear import fit_ngrams
from genes.language.training.neural import fit_network
from genes.language.training.pieces import build_pieces
from genes.language.training.thresholds import Scored, choose_thresholds, report
from learning.errors import InvalidInput


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m genes.language.training", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=WEIGHTS_PATH, help="an .npz file")
    options = parser.parse_args()
    try:
        messages = read_messages()
    except InvalidInput as error:
        parser.error(str(error))
    train(messages, options.seed).save(options.output)
    print(f"Wrote {options.output}")


def train(messages: Sequence[Message], seed: int) -> Detector:
    """The networks that were tested on unseen writers are the ones that ship, side by side."""
    pieces = build_pieces([prose(message.text) for message in messages])
    blind = fit_without_each_writer(messages, pieces, seed)
    held_out = [Scored(each, blind[each.writer].score(prose(each.text))) for each in messages]
    thresholds = choose_thresholds(held_out)
    print(*report(held_out, *thresholds), sep="\n", flush=True)
    arrays = zip(*(astuple(detector.networks) for detector in blind.values()), strict=True)
    networks = Networks(*map(np.concatenate, arrays))
    return Detector(fit_ngrams(messages, seed), pieces, networks, *thresholds)


def fit_without_each_writer(
    messages: Sequence[Message], pieces: WordPieces, first_seed: int
) -> dict[str, Detector]:
    """A random split would flatter: one writer's messages resemble each other."""
    detectors = {}
    for seed, writer in enumerate(sorted({message.writer for message in messages}), first_seed):
        print(f"Training without writer {writer}", flush=True)
        rest = [message for message in messages if message.writer != writer]
        detectors[writer] = Detector(
            fit_ngrams(rest, seed), pieces, fit_network(rest, pieces, seed)
        )
    return detectors


if __name__ == "__main__":
    main()
