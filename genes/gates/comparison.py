"""Revise, don't append: how a new rule stands to the rules that are already there."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from django.db.models import QuerySet

from genes.gates import questions
from genes.gates.program_checks import run_program_checks
from genes.language.comparison import Relation, look_alike, relate, shortlist
from genes.language.draft import Draft
from genes.models import Gene, Rivalry, Source
from learning.judge.asking import ask, has_model_judge
from learning.judge.questions import Answer

RULES_COMPARED = 5
Merge = Callable[[Draft, Draft], Draft | None]


@dataclass
class Relations:
    draft: Draft
    duplicate_of: Gene | None = None
    derived_from: Gene | None = None
    merged: list[Gene] = field(default_factory=list)
    rivals: dict[Gene, Rivalry.Relation] = field(default_factory=dict)
    unrelated: list[Gene] = field(default_factory=list)

    def relies_on(self) -> set[int]:
        genes = [self.duplicate_of, self.derived_from, *self.merged]
        return {gene.pk for gene in genes if gene}


def comparable_rules(gene: Gene) -> QuerySet[Gene]:
    """Live rules that passed the second gate, and have no standing with this one yet."""
    rules = Gene.objects.filter(project=gene.project_id, compared_at__isnull=False)
    rules = rules.exclude(state__in=Gene.ENDED).exclude(pk__in=[gene.pk, gene.derived_from_id or 0])
    rules = rules.exclude(pk__in=gene.challenges.values("rival"))
    same_kind = rules.filter if gene.kind == Gene.Kind.SCHEDULE else rules.exclude
    return same_kind(kind=Gene.Kind.SCHEDULE).select_related("wording", "entry").order_by("pk")


def nearest_rules(gene: Gene, rules: QuerySet[Gene]) -> dict[Gene, bool]:
    """The rules worth comparing, each with whether it is the gene's look-alike."""
    listed = list(rules)
    draft, drafts = gene.draft(), [rule.draft() for rule in listed]
    alike = look_alike(draft, drafts)
    nearest = ([] if alike is None else [alike]) + shortlist(draft, drafts, RULES_COMPARED)
    if has_model_judge():
        # A model also sees the same rule in other words, most likely among the newest.
        nearest += range(len(listed))[::-1][:RULES_COMPARED]
    chosen = list(dict.fromkeys(nearest))[:RULES_COMPARED]
    return {listed[index]: index == alike for index in chosen}


def judge_relation(old: Gene, new: Gene, *, looks_alike: bool = False) -> Relation:
    before, after = old.draft(), new.draft()
    estimate = relate(before, after)
    if looks_alike and estimate == Relation.UNRELATED:
        estimate = Relation.UNSURE
    asked = [
        questions.known(question, None if estimate == Relation.UNSURE else estimate == relation)
        for relation, question in questions.RELATIONS.items()
    ]
    state = {"old": questions.rule_text(before), "new": questions.rule_text(after)}
    answers = ask(new.project, new.subject, state, asked)
    # In order of consequence: doubt about a contradiction must not end as a quiet merge.
    for relation, answer in zip(questions.RELATIONS, answers, strict=True):
        if answer == Answer.YES:
            return relation
        if answer == Answer.UNSURE:
            return Relation.UNSURE
    return Relation.UNRELATED


def compare_with_rules(gene: Gene, merge: Merge) -> Relations:
    """It may call models, so it runs outside the lock; `apply_relations` acts on the result."""
    relations = Relations(gene.draft())
    rules = comparable_rules(gene)
    siblings = _from_the_same_message(gene, rules)
    nearest = nearest_rules(gene, rules)
    for old in dict.fromkeys([*siblings, *nearest]):
        if old not in siblings:
            _plan(relations, gene, old, judge_relation(old, gene, looks_alike=nearest[old]), merge)
        elif gene.origin == Gene.Origin.AGENT:
            _plan(relations, gene, old, _relation_to_first_reading(old, gene), merge)
        elif old.draft() == gene.draft():
            relations.duplicate_of = old
    return relations


def _from_the_same_message(gene: Gene, rules: QuerySet[Gene]) -> list[Gene]:
    own = gene.sources.filter(teaches=True, message__isnull=False).values("message")
    worded = Source.objects.filter(message__in=own, gave_words=True, teaches=True)
    return list(rules.filter(pk__in=worded.values("gene")))


def _relation_to_first_reading(old: Gene, gene: Gene) -> Relation:
    """An agent's guard for words that became a text rule is that same rule, in a stronger form."""
    quote = gene.sources.get().quote
    quotes = old.sources.exclude(quote="").values_list("quote", flat=True)
    same_words = any(quote in other or other in quote for other in quotes)
    relation = judge_relation(old, gene)
    if same_words and gene.is_check and not old.is_check and relation != Relation.OPPOSITE:
        covers_other_rules = _from_the_same_message(gene, comparable_rules(gene)) != [old]
        if relation != Relation.UNRELATED or not covers_other_rules:
            return Relation.DUPLICATE
    return relation


def _plan(relations: Relations, gene: Gene, old: Gene, relation: Relation, merge: Merge) -> None:
    if relation == Relation.OPPOSITE:
        relations.rivals[old] = Rivalry.Relation.OPPOSITE
    elif relation == Relation.UNSURE:
        relations.rivals[old] = Rivalry.Relation.DOUBTFUL
    elif relation == Relation.DUPLICATE and (old.is_check or not gene.is_check):
        if relations.duplicate_of is None and _may_join(gene, old):
            relations.duplicate_of = old
    elif relation == Relation.DUPLICATE and _may_absorb(gene, old) and not old.wording.text:
        relations.rivals[old] = Rivalry.Relation.INCLUDES
    elif relation == Relation.DUPLICATE:
        relations.derived_from = old
    elif relation == Relation.OVERLAP and _may_absorb(gene, old):
        _plan_merge(relations, old, gene, merge)
    elif relation == Relation.UNRELATED:
        relations.unrelated.append(old)


def _may_absorb(gene: Gene, old: Gene) -> bool:
    """Merging must not carry one person's unapproved words to another."""
    teachers = gene.teachers()
    return bool(teachers) and (old.reaches_everyone or old.teachers() == teachers)


def _may_join(gene: Gene, old: Gene) -> bool:
    """A new teacher gets all of `old`, so if nobody approved it, it must ask no more than they."""
    if old.reaches_everyone or gene.teachers() <= old.teachers():
        return True
    if gene.is_check:
        hits_as_much = replace(gene.draft(), violating=old.draft().violating)
        return run_program_checks(hits_as_much).cause is None
    said, joined = (Draft("skill", "", rule.sentence, rule.wording.text) for rule in (gene, old))
    estimate = relate(said, joined) == Relation.DUPLICATE
    question = questions.known(questions.RELATIONS[Relation.DUPLICATE], estimate)
    state = {"old": questions.rule_text(gene.draft()), "new": questions.rule_text(old.draft())}
    return ask(gene.project, gene.subject, state, [question]) == [Answer.YES]


def _plan_merge(relations: Relations, old: Gene, gene: Gene, merge: Merge) -> None:
    merged = merge(old.draft(), relations.draft)
    keeps_enforcing = merged and (merged.definition or not (old.is_check or gene.is_check))
    if merged and keeps_enforcing and run_program_checks(merged).cause is None:
        relations.draft = merged
        relations.merged.append(old)
        relations.rivals[old] = Rivalry.Relation.INCLUDES
