"""Fits the n-gram model."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from genes.language.classifier.ngrams import BUCKETS, NgramModel, features
from genes.language.classifier.passages import prose, words
from genes.language.training.corpus import Augmenter, Message

COMMON_WORDS = 300
DRAWS = 2
INVERSE_PENALTY = 8.0


def fit_ngrams(messages: Sequence[Message], seed: int) -> NgramModel:
    counts = Counter(word for message in messages for word in words(prose(message.text)))
    common_words = frozenset(word for word, _ in counts.most_common(COMMON_WORDS))
    augmenter = Augmenter(messages, seed)
    examples = [example for _ in range(DRAWS) for example in augmenter.examples()]
    rows = [features(prose(example.text), common_words) for example in examples]
    buckets, values = (np.concatenate(column) for column in zip(*rows, strict=True))
    starts = np.cumsum([0, *(len(row[0]) for row in rows)])
    matrix = csr_matrix((values, buckets.astype(np.int32), starts), shape=(len(rows), BUCKETS))
    fitted = LogisticRegression(C=INVERSE_PENALTY, solver="liblinear", dual=True, random_state=seed)
    fitted.fit(matrix, [example.lasting for example in examples])
    return NgramModel(fitted.coef_[0].astype(np.float16), float(fitted.intercept_[0]), common_words)
