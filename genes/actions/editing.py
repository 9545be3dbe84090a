"""Editing a gene. The old revision holds until the new one passes, and is approved if need be."""

from dataclasses import replace

from django.db.models import Max, Q
from django.utils import timezone

from genes.actions import invitations, notices
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.instructions import find_restated_genes
from genes.actions.skills import main_skill
from genes.actions.trial import recount
from genes.actions.wording import set_wording
from genes.gates.program_checks import run_program_checks, without_secrets
from genes.gates.results import Result
from genes.language.draft import Draft
from genes.models import GateResult, Gene, Invitation, Replay, Revision, Source
from genes.models.genes import TOOL_SLOTS
from genes.models.revisions import words_of
from genes.queries.editing import draft_to_edit, needs_approval, normalised, pending_revisions
from genes.queries.genes import free_tool_slot
from learning import approvals
from learning.accounts.access import SYSTEM, Actor, Via, require_role
from learning.accounts.links import absolute_url
from learning.errors import Conflict, InvalidInput, NotAllowed, NotFound
from learning.jobs import enqueue
from learning.models import Mode, Role
from learning.privacy.redaction import redact

State = Revision.State
Authority = Revision.Authority
MAX_REVISIONS = 1000


def revise_gene(
    actor: Actor, gene: Gene, draft: Draft, *, source: Source | None = None, seen: int | None = None
) -> Revision:
    """`source` has the words on which an agent acts; `seen` is the revision that was on screen.

    A draft that fails the first gate comes back as a revision that did not pass.
    """
    require_role(actor, gene.project, Role.MEMBER)
    require_editable(actor, gene)
    draft = normalised(gene.draft(), draft)
    clean = without_secrets(draft)
    # A guard against secrets has them in its samples, which are redacted before they are stored.
    checked = run_program_checks(
        draft, source.incident if source else None, stored=draft_to_edit(gene, actor.person)
    )
    with changing(actor, gene.project, "Edited") as change:
        return submit(change, change.gene(gene.pk), clean, checked, source=source, seen=seen)


def require_editable(actor: Actor, gene: Gene) -> None:
    if gene.owner_id not in (None, actor.person.pk):
        raise NotFound("There is no such gene.")
    if gene.ended:
        raise Conflict(f"{gene.label} has ended, so it cannot be edited.")
    if not gene.verified:
        raise Conflict(f"{gene.label} is still going through its gates. Try again in a moment.")


def submit(
    change: Change,
    gene: Gene,
    draft: Draft,
    checked: Result,
    *,
    source: Source | None = None,
    seen: int | None = None,
    review: bool = True,
) -> Revision:
    """`checked` is the first gate's result. Without `review`, the second has nothing to judge."""
    actor, before = change.actor, gene.draft()
    require_role(actor, change.project, Role.MEMBER)
    require_editable(actor, gene)
    current = _current_revision(gene)
    own = pending_revisions(gene).filter(person=actor.person).first()
    if own and own.draft() == draft:
        return own
    if draft == before:
        change.withdraw_revisions(gene, "Its author went back.", person=actor.person)
        return current
    if seen not in (None, gene.revision):
        raise Conflict("This gene was edited since you opened it. Look at it again.")
    _require_possible(before, draft)
    revision = _store(change, gene, draft, source)
    if checked.cause:
        _close(revision, State.DID_NOT_PASS, checked.detail)
        return revision
    change.withdraw_revisions(gene, "Its author edited it again.", pk=own.pk if own else None)
    if review and replace(draft, ends_at=before.ends_at) != before:
        enqueue("review_revision", revision.pk, change.project)
    else:
        advance(change, revision)
    return revision


def _current_revision(gene: Gene) -> Revision:
    first = {"project": gene.project, "number": gene.revision, "created_at": gene.created_at}
    return gene.revisions.get_or_create(state=State.CURRENT, defaults=first)[0]


def _require_possible(before: Draft, draft: Draft) -> None:
    if (before.kind == "schedule") != (draft.kind == "schedule") or before.cadence != draft.cadence:
        raise InvalidInput("An edit changes no cadence. Reschedule the duty, or teach a new one.")
    if draft.ends_at != before.ends_at:
        require_future_end(draft)


def require_future_end(draft: Draft) -> None:
    if draft.ends_at and draft.ends_at <= timezone.now():
        raise InvalidInput(
            f"The end date has passed: today is {timezone.now():%Y-%m-%d}. "
            "To end a rule now, stop using it."
        )


def _authority(actor: Actor, gene: Gene, draft: Draft, source: Source | None) -> Authority:
    if actor.signed_in:
        return Authority.SIGNED_IN
    said = source.message if source else None
    # Any message can be quoted, so only one that reads like a change of rule counts as one.
    asked = said and (said.invited or said.explicit or gene.label in said.text.upper())
    before = gene.draft()
    only_adds_a_check = not gene.is_check and all(
        getattr(draft, name) == getattr(before, name) for name in ("sentence", "text", "ends_at")
    )
    enforces = (gene.in_backlog and said is not None) or (
        only_adds_a_check and draft.definition is not None
    )
    is_persons = actor.via != Via.AGENT_TOKEN or asked or enforces
    return Authority.PERSON if is_persons else Authority.AGENT


def _store(change: Change, gene: Gene, draft: Draft, source: Source | None) -> Revision:
    authority = _authority(change.actor, gene, draft, source)
    if gene.personal and authority == Authority.AGENT:
        raise NotAllowed("A rule changes only when its person asks for that. Quote their words.")
    number = gene.revisions.aggregate(last=Max("number"))["last"] + 1
    if number > MAX_REVISIONS:
        raise Conflict(f"A gene has at most {MAX_REVISIONS:,} revisions. Teach a new one.")
    revision = Revision(project=change.project, gene=gene, number=number, words=words_of(draft))
    revision.person, revision.authority = change.actor.person, authority
    if source:
        if source.message and source.conversation and source.message.erased:
            raise Conflict("The message that it quotes was deleted.")
        revision.conversation, revision.message = source.conversation, source.message
        revision.quote = redact(source.quote)
    revision.save()
    change.note(gene, "edit proposed", f"Revision {number}.")
    return revision


def _close(revision: Revision, state: State, detail: str = "") -> None:
    revision.state, revision.detail = state, redact(detail)
    revision.save(update_fields=["state", "detail"])


def tell_author(revision: Revision, news: str) -> None:
    gene = revision.gene
    sees_it = revision.authority == Authority.SIGNED_IN and revision.state != State.DID_NOT_PASS
    if revision.person and not sees_it:
        line = f"The edit of {gene.label} {news} {absolute_url(gene.get_absolute_url())}"
        notices.remark(gene.project, revision.person, line)


def reject(change: Change, revision: Revision, detail: str) -> None:
    _close(revision, State.DID_NOT_PASS, detail)
    change.note(revision.gene, "edit did not pass", f"Revision {revision.number}.")
    tell_author(revision, "did not pass, so the rule stays as it was.")


def record_review(revision: Revision, result: Result) -> None:
    with changing(SYSTEM, revision.project, "Edited") as change:
        if fresh := Revision.objects.filter(pk=revision.pk, state=State.VERIFYING).first():
            fresh.gene = change.gene(fresh.gene_id)
            if result.cause:
                reject(change, fresh, result.detail)
            else:
                advance(change, fresh)


def advance(change: Change, revision: Revision) -> None:
    """For a revision that passed its gates. Who must agree is decided on the gene as it is now."""
    gene, person = revision.gene, revision.person
    assert person
    if needs_approval(gene, person, revision.authority):
        _close(revision, State.WAITING)
        approvals.request_approval(change.project, revision)
        tell_author(revision, "waits for an admin. Until then the rule holds as it was.")
    elif gene.personal and gene.in_force and change.project.activation_mode == Mode.STAGE_ONLY:
        _close(revision, State.STAGED)
        tell_author(revision, "is staged until this project's mode allows it.")
    else:
        apply(change, revision)


def apply(change: Change, revision: Revision) -> None:
    gene, draft = revision.gene, revision.draft()
    assert draft
    if draft.kind == "tool" and not (gene.tool_slot or free_tool_slot(change.project)):
        reject(change, revision, f"All {TOOL_SLOTS} check-tool slots are taken.")
        return
    _make_current(change, revision, draft, State.REPLACED)
    change.note(gene, "edited", f"Revision {revision.number}.")
    tell_author(revision, "is made. Say “undo” to take it back.")


def _make_current(change: Change, revision: Revision, draft: Draft, displaced_as: State) -> None:
    gene, before = revision.gene, revision.gene.draft()
    displaced = _current_revision(gene)
    is_erased = displaced.erased or gene.sources.filter(gave_words=True).exclude(erased="").exists()
    displaced.state, displaced.words = displaced_as, None if is_erased else words_of(before)
    displaced.save(update_fields=["state", "words"])
    revision.state, revision.words = State.CURRENT, None
    revision.save(update_fields=["state", "words"])
    for overtaken in pending_revisions(gene):
        tell_author(overtaken, "was withdrawn, since another came into force first.")
    change.withdraw_revisions(gene, "Another edit came into force first.")
    set_wording(gene, draft)
    slot = (gene.tool_slot or free_tool_slot(change.project)) if draft.kind == "tool" else None
    skill = (gene.skill or main_skill(change.project)) if draft.kind == "skill" else None
    facts = {"kind": draft.kind, "revision": revision.number, "tool_slot": slot, "skill": skill}
    change.update(gene, in_backlog=False, **facts)
    if draft.definition != before.definition:
        _check_afresh(change, gene)
    _ask_afresh(gene)
    recount(change, gene)
    find_restated_genes(change.project, [gene])


def _check_afresh(change: Change, gene: Gene) -> None:
    """False alarms and idle runs were the old definition's."""
    change.update(gene, alarms_since=timezone.now(), runs=0, unchecked_runs=0)
    gene.gates.filter(number=1).update(
        outcome=GateResult.Outcome.PASSED, detail=f"Revision {gene.revision} passed."
    )
    gene.gates.filter(number=3).update(outcome=GateResult.Outcome.NOT_RUN, detail="It runs again.")
    Replay.objects.filter(gene=gene).delete()
    enqueue("rerun_on_repository", gene.pk, change.project)


def _ask_afresh(gene: Gene) -> None:
    """An answer belongs to the words that it was about. What still applies is asked again."""
    asked = Invitation.objects.filter(Q(gene=gene) | Q(rivalry__rival=gene), state="open")
    asked = Invitation.objects.filter(pk__in=list(asked.values_list("pk", flat=True)))
    again = list(asked.filter(Q(asked_by__isnull=False) | Q(kind=Invitation.Kind.FIX)))
    asked.update(state=Invitation.State.WITHDRAWN, rivalry=None)
    for question in again:
        if question.kind == Invitation.Kind.FIX:
            invitations.invite_to_fix(gene, question.problems, question.files)
        else:
            invitations.invite_to_retire(gene, Invitation.Cause(question.cause), question.asked_by)


def go_back(change: Change, gene: Gene, previous: Revision) -> None:
    previous.gene, draft = gene, previous.draft()
    assert draft
    if draft.kind == "tool" and not (gene.tool_slot or free_tool_slot(change.project)):
        draft = draft.as_text("skill")
    _make_current(change, previous, draft, State.UNDONE)
    change.note(gene, "edit undone", f"Revision {previous.number} holds again.")
