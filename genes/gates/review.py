"""The second gate: the judge's review. Only a clear fault blocks; doubt goes on to the trial."""

from genes.gates import questions
from genes.gates.comparison import Relations
from genes.gates.results import Outcome, Result
from genes.models import Gene
from learning.judge.asking import ask
from learning.judge.questions import Answer

REVIEW_LABELS = {
    Gene.Cause.OFF_TARGET: "Addresses what was said",
    Gene.Cause.NOT_ONE: "Changes one gene only",
    Gene.Cause.CONFLICT: "Agrees with the other rules",
    Gene.Cause.UNTRUE: "Its sentence is true",
}


def review_draft(gene: Gene, relations: Relations) -> Result:
    draft = relations.draft
    state = {
        "quote": "\n".join(source.quote for source in gene.sources.all() if source.quote),
        "rule": questions.rule_text(draft),
        "sentence": draft.sentence,
        "mechanism": questions.mechanism_of(draft),
        "other_rules": "\n".join(old.sentence for old in relations.unrelated) or "(none)",
    }
    asked = {
        Gene.Cause.OFF_TARGET: questions.ADDRESSES_SOURCE,
        Gene.Cause.NOT_ONE: questions.ONE_GENE,
        Gene.Cause.CONFLICT: questions.known(questions.NO_CONFLICT, 1),
        Gene.Cause.UNTRUE: questions.known(
            questions.SENTENCE_TRUE, 1 if state["mechanism"] == draft.sentence else None
        ),
    }
    if not state["quote"]:
        del asked[Gene.Cause.OFF_TARGET]
    elif gene.origin == Gene.Origin.AGENT:
        asked[Gene.Cause.OFF_TARGET] = questions.ADDRESSES_QUOTED_WORDS
    answers = dict(
        zip(asked, ask(gene.project, gene.subject, state, [*asked.values()]), strict=True)
    )
    detail = " ".join(f"{REVIEW_LABELS[cause]}: {answer}." for cause, answer in answers.items())
    if fault := next((cause for cause in answers if answers[cause] == Answer.NO), None):
        return Result(2, Outcome.FAILED, detail, fault)
    return Result(
        2, Outcome.UNSURE if Answer.UNSURE in answers.values() else Outcome.PASSED, detail
    )
