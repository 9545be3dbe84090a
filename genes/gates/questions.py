"""Everything that the judge is asked about genes. Each question is about one fact."""

from dataclasses import replace

from genes.checks.describe import describe
from genes.language.comparison import Relation, relate
from genes.language.draft import Draft
from genes.language.triage import triage
from learning.judge.questions import Question, State


def _plainly_lasting(state: State) -> float | None:
    found = triage(state["message"])
    return 1.0 if found.rule else None if found.suggest else 0.0


LASTING = Question(
    "lasting",
    "Does the writer of `message` state their own rule, preference, fact or recurring duty that "
    "should apply to future work too, beyond the task at hand?",
    _plainly_lasting,
    no_below=0.4,
)

RELATIONS = {
    Relation.OPPOSITE: Question(
        "opposite", "Is there a situation in which obeying `new` means breaking `old`?"
    ),
    Relation.DUPLICATE: Question(
        "duplicate", "Is everything that `new` requires already required by `old`?"
    ),
    Relation.OVERLAP: Question(
        "overlap", "Do `old` and `new` share one of their requirements, in the same scope?"
    ),
}


def _contradicts_quote(state: State) -> float | None:
    said, rule = (Draft("skill", "", state[part]) for part in ("quote", "rule"))
    return 0.0 if relate(said, rule) == Relation.OPPOSITE else None


ADDRESSES_SOURCE = Question(
    "addresses_source", "Does `rule` address what the person asked for in `quote`?"
)
ADDRESSES_QUOTED_WORDS = replace(ADDRESSES_SOURCE, estimate=_contradicts_quote)
ONE_GENE = Question("one_gene", "Is `rule` about a single subject?")
NO_CONFLICT = Question(
    "no_conflict", "Can `rule` be obeyed together with every one of `other_rules`?"
)
SENTENCE_TRUE = Question("sentence_true", "Is `sentence` a true summary of what `mechanism` does?")

RELEVANT = Question("relevant", "Does `rule` apply to the work shown in `turn`?")
FOLLOWED = Question("followed", "Does the work shown in `turn` obey `rule`?")
REAL_HIT = Question("real_hit", "Does `excerpt`, found at `path`, break `rule`?")
CONCLUDED = Question(
    "concluded",
    "Does `reply` report a discovery about this project that later tasks should heed?",
)


def known(question: Question, probability: float | None) -> Question:
    """The question, with what a program knows as the built-in judge's answer."""
    return replace(question, estimate=lambda _: probability)


def mechanism_of(draft: Draft) -> str:
    return describe(draft.definition) if draft.definition else draft.text or draft.sentence


def rule_text(draft: Draft) -> str:
    """All of the rule, with its line breaks."""
    return "\n".join(dict.fromkeys([draft.sentence, mechanism_of(draft)]))
