"""Acting on how a new gene stands to older ones: it repeats them, or challenges them."""

from datetime import datetime

from django.db.models import Max

from genes.actions import notices
from genes.actions.change import Change
from genes.actions.trial import recount
from genes.gates.comparison import LOOK_ALIKES, Relations
from genes.models import Gene, Rivalry
from learning.models import Mode


def apply_relations(change: Change, gene: Gene, relations: Relations) -> None:
    planned = relations.rivals | dict.fromkeys(relations.superseded, Rivalry.Relation.INCLUDES)
    rivals = {change.gene(old.pk): relation for old, relation in planned.items()}
    rivals = {old: relation for old, relation in rivals.items() if not old.ended}
    opposites = [old for old in rivals if rivals[old] == Rivalry.Relation.OPPOSITE]
    if later := next((old for old in opposites if _taught_later(old, gene)), None):
        cause = Gene.Cause.OVERTURNED
        change.retire(gene, cause, f"{cause.label}: see {later}.")
    elif held := relations.held_elsewhere:
        reason = f"It repeats {held.label}, which holds here from {held.project.slug}."
        change.retire(gene, Gene.Cause.DUPLICATE, reason)
        notices.tell_teachers(gene)
    elif relations.duplicate_of:
        first = change.gene(relations.duplicate_of.pk)
        _count_repeat(change, gene, first, opposites)
        for old in (old for old in rivals if old in relations.superseded and old.personal):
            change.retire(old, Gene.Cause.DUPLICATE, f"It repeats {first}.")
    else:
        _challenge(change, gene, rivals)
        _overrule(change, gene, relations.overruled)
        gene.look_alikes.add(*relations.unrelated[:LOOK_ALIKES])
        if relations.derived_from:
            change.update(gene, derived_from=relations.derived_from, parent=relations.derived_from)


def _challenge(change: Change, gene: Gene, rivals: dict[Gene, Rivalry.Relation]) -> None:
    for old, relation in rivals.items():
        loses_nothing = relation == Rivalry.Relation.INCLUDES
        Rivalry.objects.create(
            project=change.project,
            challenger=gene,
            rival=old,
            relation=relation,
            by_person=loses_nothing or _may_overturn(gene),
        )
        if loses_nothing:
            _inherit_sources(old, gene, teaches=False, repeat=False, reminded=True)


def _overrule(change: Change, gene: Gene, personal: list[Gene]) -> None:
    """Each will wait once the team's gene reaches its owner, as if it had been said later."""
    for old in Gene.objects.live().filter(pk__in=[each.pk for each in personal]):
        facts = {"relation": Rivalry.Relation.OPPOSITE, "by_person": False}
        Rivalry.objects.get_or_create(
            project=change.project, challenger=old, rival=gene, defaults=facts
        )
        change.touch(old.pk)


def _may_overturn(gene: Gene) -> bool:
    """An agent can quote any recent words, so they must at least read like a remark on rules."""
    quoted = gene.sources.filter(teaches=True, message__invited=True)
    return gene.origin == Gene.Origin.PERSON or quoted.exists()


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
    notices.tell_teachers(gene)
    known_to_them = speakers <= first.teachers()
    missed = any(first.reaches(speaker) for speaker in speakers)
    corrects = (missed or known_to_them) and gene.origin != Gene.Origin.IMPORT
    _inherit_sources(gene, first, gave_words=False, repeat=corrects, reminded=True)
    taught = "taught again" if known_to_them else "taught by one more person"
    change.note(first, "corrected again" if corrects else taught, f"See {gene}.")
    recount(change, first)
    if _may_overturn(gene):
        _overturn_own_rules(change, gene, first, opposites)


def _overturn_own_rules(change: Change, repeat: Gene, first: Gene, opposites: list[Gene]) -> None:
    """While `first` cannot take its place, a rule in force stays, or neither would apply."""
    is_staged = change.project.activation_mode == Mode.STAGE_ONLY and not first.in_force
    is_held_back = is_staged or first.waiting == Gene.Waiting.ACCEPTANCE
    for old in opposites:
        theirs_alone = old.teachers() <= repeat.teachers() and not old.is_protected_in(
            change.project
        )
        spares_the_team = not (first.personal and old.reaches_everyone)
        if theirs_alone and spares_the_team and not (is_held_back and old.in_force):
            change.retire(old, Gene.Cause.OVERTURNED)
            Rivalry.objects.get_or_create(
                project=change.project,
                challenger=repeat,
                rival=old,
                defaults={"relation": Rivalry.Relation.OPPOSITE, "open": False},
            )
