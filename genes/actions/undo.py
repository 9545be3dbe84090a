"""Taking back what was last learned, edited, stopped or shared for a person."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from genes.actions import editing, invitations
from genes.actions.change import Change
from genes.actions.skills import main_skill
from genes.actions.trial import recount
from genes.actions.withdrawal import is_theirs_alone, stop_for_person
from genes.actions.wording import erase_experiences_of
from genes.gates.program_checks import run_program_checks
from genes.language.replies import parse_command
from genes.models import Gene, Invitation, Message, Notice, Revision, Rivalry, Source, Tree
from genes.queries.editing import needs_approval, previous_revision
from genes.queries.genes import free_tool_slot
from genes.queries.reading import turn_before
from learning import audit
from learning.errors import Conflict
from learning.jobs import enqueue
from learning.models import AuditEntry

Cause = Gene.Cause
REACHES_BACK = timedelta(days=1)
ONE_BATCH = timedelta(seconds=30)
STEPS_READ = 100


def undo_last(change: Change, message: Message) -> str:
    """What came of it, in a line. Each step is undone once, so a second undo goes further back.

    Call it in a transaction of its own, which a refusal rolls back.
    """
    _refuse_after_exception(message)
    steps = AuditEntry.objects.filter(
        Q(to_state=Gene.State.RETIRED) | ~Q(action="moved"),
        project=change.project,
        person=message.person,
        subject_kind=audit.kind_of(Gene),
        action__in=_UNDO,
        created_at__gte=message.said_at - REACHES_BACK,
    )
    for step in steps.order_by("-pk")[:STEPS_READ]:
        gene = change.gene(step.subject_id)
        is_visible = gene.owner_id in (None, message.person_id)
        if is_visible and (line := _UNDO[step.action](change, gene, step)):
            _refuse_after_other_work(message, gene, step)
            return line
    raise Conflict("Nothing was learned, edited, stopped or shared for you in the last day.")


def _refuse_after_exception(message: Message) -> None:
    """Right after a pause, "undo" means the pause, and must not cost the rule that was paused."""
    previous = message.conversation.messages.filter(pk__lt=message.pk).exclude(text="").last()
    command = parse_command(previous.text) if previous else None
    if command and command.verb in ("allow", "pause", "resume"):
        raise Conflict(
            "An allowance is used once, and “resume” ends a pause. "
            "Say “undo” again to take back the last change to a rule."
        )


def _refuse_after_other_work(message: Message, gene: Gene, step: AuditEntry) -> None:
    """People also say "undo" of their agent's last edits, and that must not cost an older rule."""
    turn = turn_before(message)
    if turn is None or turn.message is None or turn.message.said_at <= step.created_at:
        return
    if turn.written and not turn.hits.filter(gene=gene).exists():
        raise Conflict(
            f"Your agent has edited files since {gene.label} last changed, so you may mean those. "
            "If you mean the rule, run `genetree undo` in a terminal."
        )


def _labels(genes: Iterable[Gene]) -> str:
    return ", ".join(gene.label for gene in genes)


def _and_back(restored: list[Gene]) -> str:
    return f" Back in its place: {_labels(restored)}." if restored else ""


def _unlearn(change: Change, gene: Gene, step: AuditEntry) -> str:
    """All that one message taught goes together."""
    taught = Source.objects.filter(person=step.person_id, teaches=True, message__isnull=False)
    said = taught.filter(message__in=taught.filter(gene=gene, gave_words=True).values("message"))
    ids = sorted(set(said.filter(gave_words=True).values_list("gene", flat=True)))
    genes = list(map(change.gene, ids))
    if not genes or any(each.cause == Cause.UNDONE for each in genes):
        return ""
    repeats = [each for each in genes if each.cause == Cause.DUPLICATE]
    for repeat in repeats:
        change.update(repeat, cause=Cause.UNDONE)
    for source in said.filter(gave_words=False):
        Source.objects.filter(pk=source.pk).update(teaches=False, repeat=False)
        recount(change, change.gene(source.gene_id))
    live = [each for each in genes if not each.ended]
    asked = [stop_for_person(change, g) for g in live if not is_theirs_alone(change, g)]
    undone = [each for each in live if is_theirs_alone(change, each)]
    for each in undone:
        change.retire(change.gene(each.pk), Cause.UNDONE)
    if not (undone or repeats):
        return " ".join(asked) or f"{gene.label} has already ended, so there is nothing to undo."
    restored = [] if asked else _restore_displaced(change, ids, genes[0].created_at)
    return " ".join([f"Undone: {_labels(undone + repeats)}.{_and_back(restored)}", *asked])


def _restore_displaced(change: Change, by: list[int], since: datetime) -> list[Gene]:
    displaced = Gene.objects.filter(
        challenged_by__challenger__in=by,
        cause__in=(Cause.OVERTURNED, Cause.REPLACED),
        ended_at__gte=since,
    )
    return _restore(change, displaced.exclude(pk__in=by).values_list("pk", flat=True))


def _restore(change: Change, gene_ids: Iterable[int]) -> list[Gene]:
    """Those that can come back. Their state is worked out from what they had earned."""
    restored = []
    for gene in map(change.gene, sorted(set(gene_ids))):
        slot = free_tool_slot(change.project) if gene.kind == Gene.Kind.TOOL else None
        if not gene.has_words or (gene.kind == Gene.Kind.TOOL and slot is None):
            continue
        if gene.wording.ends_at and gene.wording.ends_at <= timezone.now():
            continue
        if gene.is_protected_in(change.project):
            continue  # A signed-in admin ended it, and no token overrules that.
        derived = gene.derived.filter(cause=Cause.LESSON_GONE, ended_at__gte=gene.ended_at)
        _revive(change, gene, slot)
        restored += [gene, *_restore(change, derived.values_list("pk", flat=True))]
    return restored


def _revive(change: Change, gene: Gene, tool_slot: int | None) -> None:
    if gene.clearance == Gene.Clearance.AUTOMATIC:
        change.update(gene, clearance="")  # The mode may have become stricter since.
    if gene.skill and not gene.skill.enabled:
        change.update(gene, skill=main_skill(change.project))
    change.move(gene, Gene.State.PROPOSED, "Brought back by an undo.", cause="", ended_at=None)
    change.update(gene, reason="", tool_slot=tool_slot if gene.compared_at else None)
    live = Gene.objects.filter(project=change.project).live()
    disputes = Rivalry.objects.filter(challenger=gene, rival__in=live)
    disputes = disputes.exclude(invitation__answer="both")
    Invitation.objects.filter(rivalry__in=disputes, state="withdrawn").update(rivalry=None)
    disputes.update(open=True)
    if not gene.verified:
        enqueue("run_on_repository" if gene.compared_at else "admit_gene", gene.pk, change.project)


def _unstop(change: Change, gene: Gene, step: AuditEntry) -> str:
    """All that were stopped at one stroke come back together."""
    if gene.cause != Cause.STOPPED or not gene.ended_at or gene.ended_at > step.created_at:
        return ""
    if gene.is_protected_in(change.project):
        raise Conflict(f"{gene.label} would need a new approval, so teach it again.")
    together = Q(pk=gene.pk)
    if gene.entry and gene.entry.state == Gene.State.RETIRED:
        together |= Q(entry__generation=gene.entry.generation_id, cause=Cause.STOPPED)
    if gene.reason:  # An agent that clears the backlog drops one gene after another.
        batch = AuditEntry.objects.filter(
            project=change.project, person=step.person_id, subject_kind=step.subject_kind
        )
        batch = batch.filter(reason=step.reason, created_at__gte=step.created_at - ONE_BATCH)
        together |= Q(pk__in=batch.values("subject_id"), cause=Cause.STOPPED)
    if restored := _restore(change, Gene.objects.filter(together).values_list("pk", flat=True)):
        return f"Undone. Back in its place: {_labels(restored)}."
    raise Conflict(f"{gene.label} cannot come back: its words, its time or its slot are gone.")


def _withdraw_request(change: Change, gene: Gene, step: AuditEntry) -> str:
    asked = gene.invitations.filter(asked_by=step.person_id, state=Invitation.State.OPEN)
    if not asked.exists():
        return ""
    invitations.withdraw(asked)
    change.note(gene, "request withdrawn")
    return f"Undone: you no longer ask to stop {gene.label}."


def _unedit(change: Change, gene: Gene, step: AuditEntry) -> str:
    made = gene.revisions.filter(person=step.person_id, created_at__lte=step.created_at)
    revision = made.order_by("number").last()
    if revision is None or revision.state in (Revision.State.UNDONE, Revision.State.WITHDRAWN):
        return ""
    if revision.pending:
        change.withdraw_revisions(gene, "Its author took it back.", pk=revision.pk)
        return f"Undone: the edit of {gene.label} is withdrawn."
    previous = previous_revision(gene)
    draft = previous and previous.draft()
    if gene.ended or revision.state != Revision.State.CURRENT or not (previous and draft):
        raise Conflict(f"Your last edit of {gene.label} is not in force, or cannot be taken back.")
    if needs_approval(gene, change.actor.person, Revision.Authority.PERSON):
        editing.submit(change, gene, draft, run_program_checks(draft, stored=draft), review=False)
        return f"{gene.label} holds other people too, so an admin decides whether it goes back."
    editing.go_back(change, gene, previous)
    return f"Undone: {gene.label} is as it was before the edit."


def _unshare_words(change: Change, gene: Gene, step: AuditEntry) -> str:
    shared = gene.sources.filter(person=step.person_id, shared=True, message__explicit=False)
    messages = list(shared.values_list("message", flat=True))
    if not shared.update(shared=False):
        return ""
    erase_experiences_of(change.project, messages)
    change.note(gene, "no longer shared")
    return f"Undone: your words on {gene.label} are private again."


def _unshare(change: Change, gene: Gene, step: AuditEntry) -> str:
    if gene.personal:
        return ""
    if gene.ended or gene.approved or not is_theirs_alone(change, gene):
        raise Conflict(f"{gene.label} has ended, or the team has taken it up since you shared it.")
    _unshare_words(change, gene, step)
    change.withdraw_revisions(gene, "Its gene is personal again.")
    change.update(gene, owner=change.actor.person, clearance="")
    Tree.outdate_views(change.project)
    asked = Invitation.objects.filter(Q(gene=gene) | Q(rivalry__rival=gene), kind="replace")
    Invitation.objects.filter(pk__in=list(asked.values_list("pk", flat=True))).delete()
    gene.challenged_by.exclude(challenger__owner=change.actor.person).update(open=False)
    Notice.objects.filter(gene=gene).exclude(person=change.actor.person).delete()
    restored = _restore_displaced(change, [gene.pk], step.created_at)
    gene.challenges.filter(rival__in=restored).update(open=True, granted=False)
    return f"Undone: {gene.label} is yours alone again.{_and_back(restored)}"


# By the action in a gene's history. Each answers "" if that step is undone already.
_UNDO: dict[str, Callable[[Change, Gene, AuditEntry], str]] = {
    "proposed": _unlearn,
    "edit proposed": _unedit,
    "moved": _unstop,
    "asked to stop": _withdraw_request,
    "shared": _unshare,
    "words shared": _unshare_words,
}
