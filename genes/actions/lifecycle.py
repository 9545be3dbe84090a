"""From a gene's facts and its project's mode: what state it is in, and whom it reaches."""

from genes.actions import invitations, notices
from genes.actions.change import Change
from genes.models import Duty, Entry, Gene, Invitation, Rivalry
from learning import approvals
from learning.models import Mode, Project, strictest

State = Gene.State
Waiting = Gene.Waiting
Clearance = Gene.Clearance


def mode_for(project: Project, gene: Gene) -> Mode:
    if gene.personal and project.activation_mode != Mode.STAGE_ONLY:
        return Mode.TRUSTED_AUTOMATIC  # It holds only its owner, so nobody need approve it.
    floor = Mode.REQUIRE_APPROVAL if gene.clearance == Clearance.AWAITED else Mode.TRUSTED_AUTOMATIC
    return strictest(project.activation_mode, floor)


def _is_trusted_for_team(project: Project, gene: Gene) -> bool:
    return not gene.personal and mode_for(project, gene) == Mode.TRUSTED_AUTOMATIC


def _is_outranked(gene: Gene, rivalry: Rivalry) -> bool:
    """A personal gene loosens no team gene, and cannot be shown to those who would decide."""
    return gene.personal and not rivalry.rival.personal


def _holds_owner(project: Project, gene: Gene, rival: Gene) -> bool:
    """By the rival's facts: one that is being approved in this change has no entry for it yet."""
    is_for_all = rival.for_everyone or _is_trusted_for_team(project, rival)
    return rival.in_force and (is_for_all or gene.owner_id in rival.teachers())


def _is_moot(project: Project, gene: Gene, rivalry: Rivalry) -> bool:
    """A teammate's rule takes nobody's personal gene from them before it reaches them."""
    return _is_outranked(gene, rivalry) and not _holds_owner(project, gene, rivalry.rival)


def open_rivalries(gene: Gene) -> list[Rivalry]:
    return list(gene.challenges.filter(open=True).prefetch_related("rival__entry").order_by("pk"))


def _has_won(project: Project, gene: Gene, rivalry: Rivalry) -> bool:
    """Whether the gene may take its rival's place with no further answer or approval."""
    rival = rivalry.rival
    if _is_outranked(gene, rivalry) and not rival.teachers():
        return False
    is_own = rival.teachers() <= gene.teachers()
    # With either of these, nobody is left with neither rule.
    is_for_all = gene.for_everyone or _is_trusted_for_team(project, gene)
    holds_no_other = is_own and not (rival.for_everyone or rival.reaches_everyone)
    if rivalry.granted:
        return is_for_all or holds_no_other
    if rivalry.doubtful or not rivalry.by_person or rival.is_protected_in(project):
        return False
    if rivalry.relation in (Rivalry.Relation.OPPOSITE, Rivalry.Relation.NARROWS):
        return holds_no_other if gene.personal else is_own
    return is_for_all or holds_no_other


def _must_wait(project: Project, gene: Gene, dispute: Rivalry) -> bool:
    """Whether the old rule holds while people are asked. If not, it gives way for the speaker."""
    rival = dispute.rival
    if not dispute.contrary:
        return False
    if rival.locked or not (dispute.by_person or dispute.granted):
        return True
    if not (rival.is_check and rival.in_force):
        return False
    # Its entry cannot tell: one that is being approved in this change does not reach everyone yet.
    if rival.is_protected_in(project):
        return True
    return any(rival.reaches(speaker) for speaker in gene.teachers() - rival.teachers())


def _waits_for(project: Project, gene: Gene, disputes: list[Rivalry]) -> Waiting | None:
    mode = mode_for(project, gene)
    is_overruled = any(dispute.contrary and _is_outranked(gene, dispute) for dispute in disputes)
    if gene.state == State.ACTIVE and not is_overruled:
        return None
    if mode == Mode.STAGE_ONLY and not gene.approved:
        return Waiting.STAGED
    if is_overruled:
        return Waiting.TEAM_RULE
    if any(_must_wait(project, gene, dispute) for dispute in disputes):
        return Waiting.RIVAL
    if gene.kind == Gene.Kind.SCHEDULE and not Duty.objects.filter(gene=gene).exists():
        return Waiting.ACCEPTANCE
    if mode == Mode.REQUIRE_APPROVAL and not gene.approved and not gene.teachers():
        return Waiting.APPROVAL
    return None


def update_state(change: Change, gene: Gene) -> None:
    """Settles what the gene replaces, who is asked, its state and its approval, in that order."""
    if gene.ended or not gene.verified:
        return
    project = change.project
    rivalries = open_rivalries(gene)
    won = [rivalry for rivalry in rivalries if _has_won(project, gene, rivalry)]
    disputes = [each for each in rivalries if not (each in won or _is_moot(project, gene, each))]
    waiting = _waits_for(project, gene, disputes)
    for rivalry in rivalries:
        if rivalry in disputes:
            if waiting != Waiting.STAGED and not _is_outranked(gene, rivalry):
                invitations.invite_to_replace(gene, rivalry)
        elif rivalry in won and not (waiting and rivalry.rival.in_force):
            _replace_rival(change, gene, rivalry)
    if gene.ended:
        return
    if waiting == Waiting.ACCEPTANCE:
        invitations.invite_to_schedule(gene)
    _move(change, gene, waiting, disputed=any(not dispute.doubtful for dispute in disputes))
    _keep_approval_current(change, gene)


def _replace_rival(change: Change, gene: Gene, rivalry: Rivalry) -> None:
    own_words = rivalry.relation == Rivalry.Relation.OPPOSITE and not rivalry.granted
    cause = Gene.Cause.OVERTURNED if own_words else Gene.Cause.REPLACED
    if gene.parent_id is None:
        change.update(gene, parent=rivalry.rival)
    rival = change.gene(rivalry.rival_id)
    change.retire(rival, cause, f"{cause.label}: see {gene}.")
    notices.tell(rival, rival.teachers() - gene.teachers())
    # Retiring the rival retires what was derived from it, which may be this gene.
    gene.refresh_from_db(fields=["state"])


def _move(change: Change, gene: Gene, waiting: Waiting | None, *, disputed: bool) -> None:
    if gene.state == State.ACTIVE and not waiting:
        return
    trusted = mode_for(change.project, gene) == Mode.TRUSTED_AUTOMATIC
    if waiting:
        if gene.in_force and waiting == Waiting.TEAM_RULE:
            notices.tell_teachers(gene)
        if gene.waiting != waiting:
            change.move(gene, State.PROPOSED, str(waiting.label), waiting=waiting)
    elif gene.earned and not disputed and (gene.approved or trusted):
        cleared = "" if gene.personal else gene.clearance or Clearance.AUTOMATIC
        change.move(
            gene, State.ACTIVE, change.reason, waiting="", clearance=cleared, demoted_at=None
        )
    elif gene.state != State.ON_TRIAL:
        change.move(gene, State.ON_TRIAL, change.reason, waiting="")


def _keep_approval_current(change: Change, gene: Gene) -> None:
    needed = (
        mode_for(change.project, gene) == Mode.REQUIRE_APPROVAL
        and not gene.approved
        and gene.state != State.ACTIVE
        and gene.waiting != Waiting.ACCEPTANCE
    )
    if not needed:
        approvals.withdraw_approval(gene, "It needs no approval now.")
        return
    waits = gene.earned or not gene.teachers()
    if waits and not gene.clearance:
        change.update(gene, clearance=Clearance.AWAITED)
    approvals.request_approval(change.project, gene, earned=waits)


def _exempted_people(gene: Gene) -> set[int]:
    """The people who follow a rival of this gene, or asked to stop it, while others decide."""
    people: set[int] = set()
    contested = gene.challenged_by.filter(open=True, challenger__state__in=Gene.IN_FORCE)
    for rivalry in contested.select_related("challenger"):
        if rivalry.challenger.personal and not gene.personal:
            continue
        if rivalry.contrary or not (rivalry.doubtful or gene.is_check):
            people |= rivalry.challenger.teachers()
    if not gene.is_check:
        requests = gene.invitations.filter(state="open", cause=Invitation.Cause.STOP_REQUESTED)
        people.update(requests.values_list("asked_by", flat=True))
    return people


def new_entry(project: Project, gene: Gene) -> Entry | None:
    """An unsaved entry, if whom the gene reaches is no longer what its last entry says."""
    entry = Entry(project=project, gene=gene, state=gene.state, everyone=False)
    entry.revision = gene.revision
    if gene.in_force:
        disputed = any(not rivalry.doubtful for rivalry in open_rivalries(gene))
        trusted = _is_trusted_for_team(project, gene)
        entry.everyone = gene.for_everyone or (trusted and not disputed)
        exempted = set() if gene.locked else _exempted_people(gene)
        if entry.everyone:
            entry.except_for = sorted(exempted)
        else:
            entry.only_for = sorted(gene.teachers() - exempted)
        entry.held = gene.held
    last = gene.entry
    if not entry.in_force and not (last and last.in_force):
        return None
    return None if last and last.content == entry.content else entry
