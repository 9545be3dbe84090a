"""Revise, don't append: how a new rule stands to the rules that are already there."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field, replace

from django.db.models import Q, QuerySet

from genes.gates import questions
from genes.gates.program_checks import run_program_checks
from genes.language.comparison import Relation, nearest, relate
from genes.language.draft import Draft
from genes.models import Gene, Rivalry, Source
from learning.judge.asking import ask
from learning.judge.questions import Answer

RULES_COMPARED = 5
LOOK_ALIKES = 3
Merge = Callable[[Draft, Draft], Draft | None]
NAMED_RIVALRIES = {"replaces": Rivalry.Relation.OPPOSITE, "narrows": Rivalry.Relation.NARROWS}


@dataclass
class Relations:
    draft: Draft
    duplicate_of: Gene | None = None
    derived_from: Gene | None = None
    merged: list[Gene] = field(default_factory=list)
    superseded: list[Gene] = field(default_factory=list)
    """What the fallback made of the same words, before a reader had its turn."""
    rivals: dict[Gene, Rivalry.Relation] = field(default_factory=dict)
    unrelated: list[Gene] = field(default_factory=list)
    """The nearest of the rest, nearest first."""
    overruled: list[Gene] = field(default_factory=list)
    """Other people's personal genes that say the opposite."""
    held_elsewhere: Gene | None = None
    """A gene of another project that holds in this one, and which it repeats."""

    def relies_on(self) -> set[int]:
        genes = [self.duplicate_of, self.derived_from, *self.merged]
        return {gene.pk for gene in genes if gene}


def comparable_rules(gene: Gene) -> QuerySet[Gene]:
    """Live rules past the second gate that its teacher may see, apart from its rivals."""
    # Not subqueries, which each use of the result would build and plan again.
    teachers = gene.sources.filter(teaches=True).order_by("pk").values_list("person", flat=True)
    rivals = gene.challenges.values_list("rival", flat=True)
    rules = Gene.objects.live().filter(project=gene.project_id, compared_at__isnull=False)
    rules = rules.filter(Q(owner=None) | Q(owner=teachers.first()))
    rules = rules.exclude(pk__in=[gene.pk, gene.derived_from_id or 0, *rivals])
    same_kind = rules.filter if gene.kind == Gene.Kind.SCHEDULE else rules.exclude
    return same_kind(kind=Gene.Kind.SCHEDULE).select_related("wording", "entry").order_by("pk")


def closest_to(sentence: str, rules: QuerySet[Gene]) -> list[Gene]:
    """Those that read most alike, closest first."""
    sentences = dict(rules.order_by("pk").values_list("pk", "wording__sentence"))
    if not (ids := list(sentences)):
        return []
    chosen = [ids[index] for index in nearest(sentence, [*sentences.values()], RULES_COMPARED)]
    found = rules.select_related("wording", "project").in_bulk(chosen)
    return [found[pk] for pk in chosen if pk in found]


def nearest_rules(gene: Gene, rules: QuerySet[Gene]) -> list[Gene]:
    """The rules worth comparing: those with the same guard, then those that read most alike."""
    chosen = closest_to(gene.sentence, rules)
    if definition := gene.wording.definition:
        chosen[:0] = rules.filter(wording__definition=definition)[:RULES_COMPARED]
    return list(dict.fromkeys(chosen))[:RULES_COMPARED]


def opposites_among(draft: Draft, rules: QuerySet[Gene]) -> list[Gene]:
    """By structure alone, so that no model or judge's record is shown another's rule."""
    alike = closest_to(draft.sentence, rules)
    return [rule for rule in alike if relate(rule.draft(), draft) == Relation.OPPOSITE]


def contradicting(genes: QuerySet[Gene], rules: QuerySet[Gene]) -> Iterator[Gene]:
    """Those of the genes that plainly say the opposite of one of the rules."""
    others = [rule.draft() for rule in rules.select_related("wording")]
    sentences = [rule.sentence for rule in others]
    for gene in genes.select_related("wording") if others else ():
        draft, closest = gene.draft(), nearest(gene.sentence, sentences, RULES_COMPARED)
        if any(relate(others[index], draft) == Relation.OPPOSITE for index in closest):
            yield gene


def _named_among(gene: Gene, rules: QuerySet[Gene], relations: Container[str]) -> list[Gene]:
    named = [pk for pk, relation in gene.named_relations.items() if relation in relations]
    return list(rules.filter(pk__in=named).order_by("pk"))


def overturned_among(gene: Gene, draft: Draft, rules: QuerySet[Gene]) -> list[Gene]:
    """Those that its author says it would displace, and those that it plainly contradicts."""
    return _named_among(gene, rules, NAMED_RIVALRIES) + opposites_among(draft, rules)


def repeated_among(gene: Gene, rules: QuerySet[Gene]) -> Gene | None:
    """One that already asks all that the gene does, and enforces as much."""
    draft = gene.draft()
    alike = nearest_rules(gene, rules)
    same = [old for old in alike if relate(old.draft(), draft) == Relation.DUPLICATE]
    for old in _named_among(gene, rules, ["repeats"]) + same:
        is_as_firm = not gene.is_check or (old.is_check and _hits_samples_of(old, gene))
        if is_as_firm and _covers(old, gene):
            return old
    return None


def judge_relation(old: Gene, new: Gene) -> Relation | None:
    """None if a model has read both and is unsure. The built-in judge is never in doubt."""
    before, after = old.draft(), new.draft()
    estimate = relate(before, after)
    asked = [
        questions.known(question, estimate == relation)
        for relation, question in questions.RELATIONS.items()
    ]
    state = {"old": questions.rule_text(before), "new": questions.rule_text(after)}
    answers = ask(new.project, new.subject, state, asked)
    # In order of consequence: doubt about a contradiction must not end as a quiet merge.
    for relation, answer in zip(questions.RELATIONS, answers, strict=True):
        if answer != Answer.NO:
            return relation if answer == Answer.YES else None
    return Relation.UNRELATED


def compare_with_rules(gene: Gene, merge: Merge, from_elsewhere: QuerySet[Gene]) -> Relations:
    """It may call models, so it runs outside the lock; `apply_relations` acts on the result."""
    relations, rules = Relations(gene.draft()), comparable_rules(gene)
    siblings = _from_the_same_message(gene, rules)
    relations.superseded = _superseded(gene, siblings)
    for old in siblings:
        if old not in relations.superseded and old.draft() == gene.draft():
            relations.duplicate_of = old
    others = rules.exclude(pk__in=[old.pk for old in siblings])
    named = list(others.filter(pk__in=list(gene.named_relations))) if gene.named_relations else []
    for old in named:
        _plan_named(relations, gene, old, merge)
    for old in nearest_rules(gene, others.exclude(pk__in=[old.pk for old in named])):
        _plan(relations, gene, old, judge_relation(old, gene), merge)
    if not (relations.rivals or relations.superseded or relations.duplicate_of):
        relations.held_elsewhere = repeated_among(gene, from_elsewhere)
    if not gene.personal:
        unseen = Gene.objects.live().filter(project=gene.project_id, owner__isnull=False)
        relations.overruled = opposites_among(gene.draft(), unseen.exclude(pk__in=rules))
    return relations


def _from_the_same_message(gene: Gene, rules: QuerySet[Gene]) -> list[Gene]:
    own = gene.sources.filter(teaches=True, message__isnull=False).values("message")
    worded = Source.objects.filter(message__in=own, gave_words=True, teaches=True)
    others = set(worded.values_list("gene", flat=True)) - {gene.pk}
    return list(rules.filter(pk__in=others)) if others else []


def _superseded(gene: Gene, siblings: list[Gene]) -> list[Gene]:
    """An agent's version replaces the one that was made of the words that it quotes."""
    if gene.origin != Gene.Origin.AGENT:
        return []
    if named := [old for old in siblings if str(old.pk) in gene.named_relations]:
        return named
    quotes = list(gene.sources.exclude(quote="").values_list("quote", flat=True))
    same_words = [
        old
        for old in siblings
        if old.origin == Gene.Origin.PERSON
        and any(_overlap(source.quote, quote) for source in old.sources.all() for quote in quotes)
    ]
    if len(same_words) < 2:
        return same_words
    return [
        same_words[index]
        for index in nearest(gene.sentence, [old.sentence for old in same_words], 1)
    ]


def _overlap(one: str, other: str) -> bool:
    one, other = (" ".join(quote.split()) for quote in (one, other))
    return bool(one) and (one in other or other in one)


def _plan_named(relations: Relations, gene: Gene, old: Gene, merge: Merge) -> None:
    """A reader's word is taken, unless the samples show that its "repeat" catches more."""
    if rivalry := NAMED_RIVALRIES.get(gene.named_relations[str(old.pk)]):
        relations.rivals[old] = rivalry
    elif gene.is_check and old.is_check and not _hits_samples_of(old, gene):
        _plan(relations, gene, old, Relation.OVERLAP, merge)
    else:
        _plan(relations, gene, old, Relation.DUPLICATE, merge)


def _hits_samples_of(gene: Gene, other: Gene) -> bool:
    draft = replace(gene.draft(), violating=other.draft().violating)
    return run_program_checks(draft).cause is None


def _plan(
    relations: Relations, gene: Gene, old: Gene, relation: Relation | None, merge: Merge
) -> None:
    if relation == Relation.OPPOSITE:
        relations.rivals[old] = Rivalry.Relation.OPPOSITE
    elif relation is None:
        relations.rivals[old] = Rivalry.Relation.DOUBTFUL
    elif relation == Relation.DUPLICATE:
        _plan_duplicate(relations, gene, old)
    elif relation == Relation.OVERLAP and _may_merge(gene, old):
        _plan_merge(relations, old, gene, merge)
    elif relation == Relation.UNRELATED:
        relations.unrelated.append(old)


def _plan_duplicate(relations: Relations, gene: Gene, old: Gene) -> None:
    """The same rule again is a repeat, unless the new gene holds more firmly or more widely."""
    adds_a_guard = gene.is_check and not old.is_check
    adds_approval = gene.approved and not old.approved
    if not (adds_a_guard or adds_approval) and _covers(old, gene):
        if relations.duplicate_of is None and _may_join(gene, old):
            relations.duplicate_of = old
    elif _may_absorb(gene, old) and (gene.is_check or not old.is_check) and not old.wording.text:
        relations.rivals[old] = Rivalry.Relation.INCLUDES
    elif adds_a_guard and (gene.personal or not old.personal):
        relations.derived_from = old


def _covers(old: Gene, gene: Gene) -> bool:
    """Whether the old gene holds for the same people, for as long and in the same places."""
    ours, theirs = gene.wording, old.wording
    lasts = theirs.ends_at is None or bool(ours.ends_at and ours.ends_at <= theirs.ends_at)
    extends = not theirs.paths or (bool(ours.paths) and set(ours.paths) <= set(theirs.paths))
    return lasts and extends and (gene.personal or not old.personal)


def _may_absorb(gene: Gene, old: Gene) -> bool:
    """Replacing must not carry one person's unapproved words to another, nor end a rule early."""
    teachers = gene.teachers()
    is_shared_enough = gene.approved or old.reaches_everyone or old.teachers() == teachers
    return bool(teachers) and is_shared_enough and _covers(gene, old)


def _may_merge(gene: Gene, old: Gene) -> bool:
    """A merged gene has the words of both, so they must have one audience, end and scope."""
    return not gene.approved and _may_absorb(gene, old) and _covers(old, gene)


def _may_join(gene: Gene, old: Gene) -> bool:
    """A new teacher gets all of `old`, so if nobody approved it, it must ask no more than they."""
    if old.reaches_everyone or gene.teachers() <= old.teachers():
        return True
    if gene.is_check:
        return _hits_samples_of(gene, old)
    said, joined = (Draft("skill", "", rule.sentence, rule.wording.text) for rule in (gene, old))
    estimate = relate(said, joined) == Relation.DUPLICATE
    question = questions.known(questions.RELATIONS[Relation.DUPLICATE], estimate)
    state = {"old": questions.rule_text(gene.draft()), "new": questions.rule_text(old.draft())}
    return ask(gene.project, gene.subject, state, [question]) == [Answer.YES]


def _plan_merge(relations: Relations, old: Gene, gene: Gene, merge: Merge) -> None:
    merged = merge(old.draft(), relations.draft)
    keeps_enforcing = merged and (merged.definition or not (old.is_check or gene.is_check))
    if merged and keeps_enforcing and run_program_checks(merged).cause is None:
        relations.draft = replace(merged, ends_at=old.wording.ends_at, paths=old.draft().paths)
        relations.merged.append(old)
        relations.rivals[old] = Rivalry.Relation.INCLUDES
