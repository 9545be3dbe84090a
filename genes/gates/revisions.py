"""The second gate for an edit: the judge's review, against the other rules that its person sees."""

from django.db.models import QuerySet

from genes.gates import questions
from genes.gates.comparison import closest_to, opposites_among
from genes.gates.results import Outcome, Result
from genes.gates.review import conflict_with
from genes.language.comparison import Relation, relate
from genes.language.draft import Draft
from genes.models import Gene
from learning.judge.asking import ask
from learning.judge.questions import Answer


def _nearest_rules(gene: Gene, draft: Draft) -> list[Gene]:
    """Without those that the gene contradicted already: they are no fault of the edit."""
    rules = Gene.objects.in_force().visible_to(gene.owner).filter(project=gene.project_id)
    closest, before = closest_to(draft.sentence, rules.exclude(pk=gene.pk)), gene.draft()
    return [rule for rule in closest if relate(rule.draft(), before) != Relation.OPPOSITE]


def review_revision(gene: Gene, draft: Draft, followed: QuerySet[Gene]) -> Result:
    conflict = conflict_with(opposites_among(draft, followed))
    if conflict and not opposites_among(gene.draft(), followed):
        return conflict
    others = _nearest_rules(gene, draft)
    opposed = [old.label for old in others if relate(old.draft(), draft) == Relation.OPPOSITE]
    state = {
        "rule": questions.rule_text(draft),
        "sentence": draft.sentence,
        "mechanism": questions.mechanism_of(draft),
        "other_rules": "\n".join(old.sentence for old in others) or "(none)",
    }
    asked = {
        Gene.Cause.NOT_ONE: questions.ONE_GENE,
        Gene.Cause.CONFLICT: questions.known(questions.NO_CONFLICT, 0 if opposed else 1),
        Gene.Cause.UNTRUE: questions.SENTENCE_TRUE,
    }
    answers = ask(gene.project, gene.subject, state, list(asked.values()))
    for cause, answer in zip(asked, answers, strict=True):
        if answer == Answer.NO:
            named = f": {', '.join(opposed)}" if cause == Gene.Cause.CONFLICT and opposed else ""
            return Result(2, Outcome.FAILED, f"{cause.label}{named}.", cause)
    return Result(2, Outcome.UNSURE if Answer.UNSURE in answers else Outcome.PASSED, "")
