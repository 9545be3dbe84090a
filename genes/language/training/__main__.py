"""Trains the built-in detector and writes its weights."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from genes.language.detector import WEIGHTS_PATH, Detector
from genes.language.detector_network import WordPieces
from genes.language.detector_text import prose
from genes.language.training.corpus import Message, read_messages
from genes.language.training.linear import fit_ngrams
from genes.language.training.neural import fit_networks
from genes.language.training.pieces import build_pieces
from genes.language.training.thresholds import Scored, choose_thresholds, report
from learning.errors import InvalidInput

NETWORKS = 3


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m genes.language.training", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=WEIGHTS_PATH, help="an .npz file")
    options = parser.parse_args()
    try:
        messages = read_messages()
    except InvalidInput as error:
        parser.error(str(error))
    pieces = build_pieces([prose(message.text) for message in messages])
    held_out = list(score_each_writer_unseen(messages, pieces, options.seed))
    likely, sure = choose_thresholds(held_out)
    print(*report(held_out, likely, sure), sep="\n", flush=True)
    detector = fit(messages, pieces, range(options.seed, options.seed + NETWORKS))
    replace(detector, likely_score=likely, sure_score=sure).save(options.output)
    print(f"Wrote {options.output}")


def score_each_writer_unseen(
    messages: Sequence[Message], pieces: WordPieces, seed: int
) -> Iterator[Scored]:
    """A random split would flatter: one writer's messages resemble each other."""
    for writer in sorted({message.writer for message in messages}):
        print(f"Training without writer {writer}", flush=True)
        detector = fit([m for m in messages if m.writer != writer], pieces, [seed])
        yield from (Scored(m, detector.score(m.text)) for m in messages if m.writer == writer)


def fit(messages: Sequence[Message], pieces: WordPieces, seeds: Sequence[int]) -> Detector:
    return Detector(fit_ngrams(messages, seeds[0]), pieces, fit_networks(messages, pieces, seeds))


if __name__ == "__main__":
    main()
