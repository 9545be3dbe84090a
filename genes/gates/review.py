"""The second gate: the judge's review. Only a clear fault blocks; doubt goes on to the trial."""

from django.db.models import QuerySet

from genes.gates import questions
from genes.gates.comparison import Relations, overturned_among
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


def conflict_with(opposed: list[Gene]) -> Result | None:
    """Those are followed genes, which cannot be replaced from here, so both would hold."""
    if not opposed:
        return None
    detail = (
        f"It says the opposite of {opposed[0].label}, which this project follows from "
        f"{opposed[0].project.slug}. An admin here can switch that off."
    )
    return Result(2, Outcome.FAILED, detail, Gene.Cause.CONFLICT)


def review_draft(gene: Gene, relations: Relations, followed: QuerySet[Gene]) -> Result:
    draft = relations.draft
    if conflict := conflict_with(overturned_among(gene, draft, followed)):
        return conflict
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
