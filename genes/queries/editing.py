"""What an edit would do, and whether it waits for an admin."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import compress
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from genes.checks.action_json import parse_action
from genes.checks.actions import Action, Command, Write
from genes.checks.compiled import compile_checks
from genes.checks.definition import parts_of, validate_definition
from genes.checks.editing import strength_of, with_exemption, with_exemptions, with_strength
from genes.checks.engine import run_checks
from genes.gates.execution import WHILE_TYPING, Execution, execute
from genes.gates.program_checks import run_program_checks
from genes.language.draft import Draft, Json
from genes.models import Gene, Hit, Revision
from genes.queries.trial import is_contested, only_asks
from learning.accounts.access import Actor, Via, role_of
from learning.errors import InvalidInput
from learning.models import Mode, Role

HITS_RETRIED = 30
GLOBS_TRIED = 3
FILES_WORTH_EXEMPTING = 5


def pending_revisions(gene: Gene) -> QuerySet[Revision]:
    return gene.revisions.filter(state__in=Revision.PENDING).order_by("number")


def previous_revision(gene: Gene) -> Revision | None:
    earlier = gene.revisions.filter(state=Revision.State.REPLACED, words__isnull=False)
    return earlier.order_by("number").last()


def draft_to_edit(gene: Gene, person: User) -> Draft:
    """A person's next edit starts from the one of theirs that still waits, so neither is lost."""
    own = pending_revisions(gene).filter(person=person).first()
    return (own and own.draft()) or gene.draft()


def needs_approval(gene: Gene, person: User, authority: str) -> bool:
    """Your edit changes your own agents at once, and anyone else's once an admin agrees."""
    if gene.personal:
        return False
    project, teachers = gene.project, gene.teachers()
    is_admin = role_of(Actor(person, Via.PAGE), project) == Role.ADMIN
    if is_admin and authority == Revision.Authority.SIGNED_IN and not project.needs_second_person:
        return False
    if gene.approved or gene.locked:
        return True
    if authority == Revision.Authority.AGENT:
        return bool(teachers) or gene.in_force or not gene.sources.filter(person=person).exists()
    if project.activation_mode == Mode.TRUSTED_AUTOMATIC:
        return not (is_admin or teachers <= {person.pk})
    is_staged = project.activation_mode == Mode.STAGE_ONLY and gene.in_force
    return is_staged or gene.for_everyone or not teachers <= {person.pk}


def _hits(definition: Json | None, actions: Iterable[Action]) -> list[bool]:
    compiled = compile_checks({0: definition} if definition else {})
    return [bool(run_checks(compiled, action).hits) for action in actions]


def _still_hit(draft: Draft) -> Draft:
    assert draft.definition
    hit = _hits(with_exemptions(draft.definition, []), map(parse_action, draft.violating))
    return replace(draft, violating=tuple(compress(draft.violating, hit)))


def _moved(samples: tuple[Json, ...], glob: str) -> tuple[Json, ...]:
    """The same writes, to files that the glob selects."""

    def path_for(name: str) -> str:
        path = re.sub(r"\{([^,}]*)[^}]*\}", r"\1", glob.lstrip("/")).replace("**/", "")
        folder, _, last = path.rpartition("/")
        if "." not in last.lstrip("."):
            path = f"{folder}/{name}" if "*" in last or not last else f"{path}/{name}"
        return path.replace("*", "example").lstrip("/")

    return tuple(
        each | {"path": path_for(each["path"].rpartition("/")[2])} if "path" in each else each
        for each in samples
    )


def _with_samples_that_hit(draft: Draft) -> Draft:
    assert draft.definition
    if (kept := _still_hit(draft)).violating:
        return kept
    parts = parts_of(draft.definition)
    for glob in [glob for part in parts for glob in part.get("paths", ())][:GLOBS_TRIED]:
        samples = {name: _moved(getattr(draft, name), glob) for name in ("violating", "compliant")}
        moved = replace(draft, violating=samples["violating"], compliant=samples["compliant"])
        if (kept := _still_hit(moved)).violating:
            return kept
    return draft


def normalised(before: Draft, draft: Draft) -> Draft:
    """With its definition in normal form, and without inherited samples that it now lets through.

    Narrowing a guard is meant to let some through. One must remain, to show that it still hits.
    """
    draft = replace(draft, quote="", sentence=draft.sentence.strip())
    if draft.definition is None:
        return replace(draft, violating=(), compliant=())
    with suppress(InvalidInput):  # The first gate names the fault.
        draft = replace(draft, definition=validate_definition(draft.definition), paths=())
        if draft.violating == before.violating and draft.definition != before.definition:
            draft = _with_samples_that_hit(draft)
    return draft


@dataclass(frozen=True)
class Preview:
    objections: list[str]
    """Why the first gate would fail it. If its definition is not valid, the rest is empty."""
    violating: list[tuple[Json, bool]] = field(default_factory=list)
    """Each sample, with whether it is hit."""
    compliant: list[tuple[Json, bool]] = field(default_factory=list)
    lost_samples: list[Json] = field(default_factory=list)
    """The current revision's violating samples that it no longer catches."""
    lost_hits: list[Hit] = field(default_factory=list)
    """Recent hits, in work and in existing files, that it no longer catches."""
    repository: Execution | None = None


def preview(gene: Gene, draft: Draft) -> Preview:
    """Stores nothing, and fetches no repository."""
    before = gene.draft()
    draft = normalised(before, draft)
    checked = run_program_checks(draft, stored=before)
    objections = checked.detail.split("\n") if checked.cause else []
    if checked.cause == Gene.Cause.INVALID:
        return Preview(objections)

    def tried(samples: tuple[Json, ...]) -> list[tuple[Json, bool]]:
        return list(zip(samples, _hits(draft.definition, map(parse_action, samples)), strict=True))

    return Preview(
        objections,
        tried(draft.violating),
        tried(draft.compliant),
        [sample for sample, is_hit in tried(before.violating) if not is_hit],
        _lost_hits(gene, draft),
        execute(gene.project, draft.definition, WHILE_TYPING) if draft.definition else None,
    )


def _lost_hits(gene: Gene, draft: Draft) -> list[Hit]:
    """A hit keeps one line, so it is lost only if the current revision hits that line alone."""
    recent = list(gene.hits.exclude(excerpt="").order_by("-pk")[:HITS_RETRIED])
    actions = [Write(h.path, f"{h.excerpt}\n") if h.path else Command(h.excerpt) for h in recent]
    before, after = (_hits(each.definition, actions) for each in (gene.draft(), draft))
    return [hit for hit, was, still in zip(recent, before, after, strict=True) if was and not still]


class SuggestedEdit(NamedTuple):
    summary: str
    draft: Draft


def suggested_edit(gene: Gene) -> SuggestedEdit | None:
    """The smallest common change that would have spared people its doubted hits."""
    if not (gene.is_check and gene.in_force):
        return None
    draft = gene.draft()
    assert draft.definition
    doubted = Q(verdict=Hit.Verdict.FALSE) | Q(outcome=Hit.Outcome.DISPUTED)
    if not only_asks(gene):
        doubted |= Q(outcome=Hit.Outcome.ALLOWED)
    hits = gene.hits.filter(doubted, created_at__gte=gene.alarms_since)
    paths = sorted(set(hits.filter(line__gt=0).exclude(path="").values_list("path", flat=True)))
    if 0 < len(paths) <= FILES_WORTH_EXEMPTING:
        definition = reduce(with_exemption, paths, draft.definition)
        return SuggestedEdit(f"Exempt {', '.join(paths)}.", replace(draft, definition=definition))
    gentler = {"deny": "ask", "ask": "warn"}.get(strength_of(draft.definition))
    if gentler and (hits.exists() or is_contested(gene)):
        definition = with_strength(draft.definition, gentler)
        summary = "Ask the person instead of denying." if gentler == "ask" else "Only warn."
        return SuggestedEdit(summary, replace(draft, definition=definition))
    return None
