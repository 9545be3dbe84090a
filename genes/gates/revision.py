"""Revise, don't append: how a new rule stands to the rules that are already there."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from django.db.models import Max, QuerySet
from django.utils import timezone

from genes.actions import invitations
from genes.actions.change import Change
from genes.authoring.authors import author_for
from genes.gates import questions
from genes.gates.program_checks import run_program_checks
from genes.language.comparison import Relation, look_alike, relate, shortlist
from genes.language.draft import Draft
from genes.models import Gene, Rivalry, Source
from learning.judge.asking import ask, has_model_judge
from learning.judge.questions import Answer
from learning.models import Mode

RULES_COMPARED = 5


@dataclass
class Revision:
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


def plan_revision(gene: Gene) -> Revision:
    """It may call models, so it runs outside the lock; `apply_revision` acts on the plan."""
    revision = Revision(gene.draft())
    rules = comparable_rules(gene)
    siblings = _from_the_same_message(gene, rules)
    nearest = nearest_rules(gene, rules)
    for old in dict.fromkeys([*siblings, *nearest]):
        if old not in siblings:
            _plan(revision, gene, old, judge_relation(old, gene, looks_alike=nearest[old]))
        elif gene.origin == Gene.Origin.AGENT:
            _plan(revision, gene, old, _relation_to_first_reading(old, gene))
        elif old.draft() == gene.draft():
            revision.duplicate_of = old
    return revision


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


def _plan(revision: Revision, gene: Gene, old: Gene, relation: Relation) -> None:
    if relation == Relation.OPPOSITE:
        revision.rivals[old] = Rivalry.Relation.OPPOSITE
    elif relation == Relation.UNSURE:
        revision.rivals[old] = Rivalry.Relation.DOUBTFUL
    elif relation == Relation.DUPLICATE and (old.is_check or not gene.is_check):
        if revision.duplicate_of is None and _may_join(gene, old):
            revision.duplicate_of = old
    elif relation == Relation.DUPLICATE and _may_absorb(gene, old) and not old.wording.text:
        revision.rivals[old] = Rivalry.Relation.INCLUDES
    elif relation == Relation.DUPLICATE:
        revision.derived_from = old
    elif relation == Relation.OVERLAP and _may_absorb(gene, old):
        _plan_merge(revision, gene, old)
    elif relation == Relation.UNRELATED:
        revision.unrelated.append(old)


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


def _plan_merge(revision: Revision, gene: Gene, old: Gene) -> None:
    merged = author_for(gene.project).merge(old.draft(), revision.draft)
    keeps_enforcing = merged and (merged.definition or not (old.is_check or gene.is_check))
    if merged and keeps_enforcing and run_program_checks(merged).cause is None:
        revision.draft = merged
        revision.merged.append(old)
        revision.rivals[old] = Rivalry.Relation.INCLUDES


def apply_revision(change: Change, gene: Gene, revision: Revision) -> None:
    rivals = {change.gene(old.pk): relation for old, relation in revision.rivals.items()}
    rivals = {old: relation for old, relation in rivals.items() if not old.ended}
    opposites = [old for old in rivals if rivals[old] == Rivalry.Relation.OPPOSITE]
    if later := next((old for old in opposites if _taught_later(old, gene)), None):
        cause = Gene.Cause.OVERTURNED
        change.retire(gene, cause, f"{cause.label}: see {later}.")
    elif revision.duplicate_of:
        _count_repeat(change, gene, change.gene(revision.duplicate_of.pk), opposites)
    else:
        for old, relation in rivals.items():
            Rivalry.objects.create(
                project=change.project, challenger=gene, rival=old, relation=relation
            )
        if revision.derived_from:
            change.update(gene, derived_from=revision.derived_from, parent=revision.derived_from)
        for old in (old for old in rivals if rivals[old] == Rivalry.Relation.INCLUDES):
            _inherit_sources(old, gene, teaches=False, repeat=False, reminded=True)


def _last_said(gene: Gene, people: set[int]) -> datetime | None:
    said = gene.sources.filter(teaches=True, person__in=people).aggregate(last=Max("said_at"))
    last: datetime | None = said["last"]
    return last


def _taught_later(old: Gene, gene: Gene) -> bool:
    """Messages can be read out of order; the one that was said later wins."""
    speakers = gene.teachers()
    theirs, ours = _last_said(old, speakers), _last_said(gene, speakers)
    return bool(theirs and ours and theirs > ours)


def _inherit_sources(old: Gene, new: Gene, **changes: bool) -> None:
    own_messages = new.sources.filter(message__isnull=False).values("message")
    for source in old.sources.exclude(message__in=own_messages):
        source.copy(gene_id=new.pk, **changes).save()


def _count_repeat(change: Change, gene: Gene, first: Gene, opposites: list[Gene]) -> None:
    change.update(gene, parent=first)
    change.retire(gene, Gene.Cause.DUPLICATE, f"It repeats {first}.")
    speakers = gene.teachers()
    said_before = first.sources.filter(teaches=True, message__in=gene.sources.values("message"))
    if not speakers or said_before.exists() or gene.origin == Gene.Origin.HARDENING:
        return
    invitations.tell_teachers(gene)
    known_to_them = speakers <= first.teachers()
    missed = any(first.reaches(speaker) for speaker in speakers)
    _inherit_sources(gene, first, gave_words=False, repeat=missed or known_to_them, reminded=True)
    if missed:
        level = max(first.level - 1, 0)
        change.update(first, level=level, counting_since=timezone.now(), sets_counted=0)
    action = "corrected again" if missed or known_to_them else "taught by one more person"
    change.note(first, action, f"See {gene}.")
    if gene.origin == Gene.Origin.PERSON:
        _overturn_own_rules(change, speakers, first, opposites)


def _overturn_own_rules(
    change: Change, speakers: set[int], first: Gene, opposites: list[Gene]
) -> None:
    """While `first` cannot take its place, a rule in force stays, or neither would apply."""
    is_staged = change.project.activation_mode == Mode.STAGE_ONLY and not first.in_force
    is_held_back = is_staged or first.waiting == Gene.Waiting.ACCEPTANCE
    for old in opposites:
        theirs_alone = old.teachers() <= speakers and not old.is_protected_in(change.project)
        if theirs_alone and not (is_held_back and old.in_force):
            change.retire(old, Gene.Cause.OVERTURNED)
