from collections.abc import Callable, Mapping
from dataclasses import dataclass

from learning.models import Judgment

Answer = Judgment.Answer
State = Mapping[str, str]


@dataclass(frozen=True)
class Verdict:
    answer: Answer
    probability: float | None = None


@dataclass(frozen=True)
class Question:
    """One fact to judge. `text` names the parts of the state in backticks.

    `estimate` is the built-in judge's probability of yes, where a program can give one.
    """

    name: str
    text: str
    estimate: Callable[[State], float | None] | None = None
    yes_from: float = 0.8
    no_below: float = 0.2

    def answer(self, probability: float | None) -> Answer:
        if probability is None or self.no_below <= probability < self.yes_from:
            return Answer.UNSURE
        return Answer.YES if probability >= self.yes_from else Answer.NO

    def verdict(self, probability: float | None) -> Verdict:
        return Verdict(self.answer(probability), probability)
