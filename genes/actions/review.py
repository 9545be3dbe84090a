"""What people do on a gene's node. One table both draws the buttons and validates them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from genes.actions import erasure, invitations, trial
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.proposals import propose, source_from_form
from genes.actions.sharing import share_gene
from genes.gates.program_checks import MAX_SENTENCE
from genes.language.draft import Draft
from genes.models import Gene, Invitation, Rivalry
from learning import approvals
from learning.accounts.access import (
    SYSTEM,
    Actor,
    is_signed_in_admin,
    require_role,
    require_signed_in,
    role_of,
)
from learning.errors import Conflict, InvalidInput, NotFound
from learning.jobs import enqueue
from learning.judge.asking import has_model_judge
from learning.models import Approval, Job, Role
from learning.pipeline.actions.ledgers import record_gene_feedback
from learning.privacy.redaction import redact

State = Gene.State
LIVE = (State.PROPOSED, State.VERIFYING, *Gene.IN_FORCE)


@dataclass(frozen=True)
class Form:
    """What the page sent along: the new wording, and the revision that the person was shown."""

    text: str = ""
    seen: approvals.Basis | None = None


def _right_objection(actor: Actor, gene: Gene) -> str:
    if not gene.verified:
        return "It has not passed its gates yet."
    said_before = gene.said_right.filter(pk=actor.person.pk).exists()
    if said_before and gene.earned and not gene.personal and not _approval_by(actor, gene):
        return "You already said that this is right."
    return ""


def _approval_by(actor: Actor, gene: Gene) -> Approval | None:
    """The approval that this person's Right would also give."""
    approval = approvals.open_approval(gene)
    if approval and is_signed_in_admin(actor, gene.project):
        return None if approvals.why_not_approve(actor, approval) else approval
    return None


def _right(change: Change, gene: Gene, form: Form) -> None:
    _mark_right(change, gene, form)
    if gene.personal:
        share_gene(change, gene)
    if approval := _approval_by(change.actor, gene):
        # With no revision named, only a gene that replaces nothing is beyond doubt.
        approvals.approve(
            change.actor, approval, form.seen or approvals.Basis(approval.revision, "")
        )


def _share(change: Change, gene: Gene, form: Form) -> None:
    share_gene(change, gene)


def _is_personal(actor: Actor, gene: Gene) -> bool:
    return gene.personal


def _has_private_words(actor: Actor, gene: Gene) -> bool:
    private = gene.sources.filter(person=actor.user, teaches=True, shared=False).exclude(quote="")
    return gene.personal or private.exists()


def _keep_objection(actor: Actor, gene: Gene) -> str:
    if not gene.verified:
        return "It has not passed its gates yet."
    return "You already said that this is right." if gene.said_right.exists() else ""


def _mark_right(change: Change, gene: Gene, form: Form) -> None:
    actor = change.actor
    if not gene.said_right.filter(pk=actor.person.pk).exists():
        gene.said_right.add(actor.person)
        _record_review(gene, "positive")
    change.note(gene, "marked right")
    trial.confirm(change, gene)


def _stop_objection(actor: Actor, gene: Gene) -> str:
    if not gene.is_protected_in(gene.project) or is_signed_in_admin(actor, gene.project):
        return ""
    requests = gene.invitations.filter(asked_by=actor.person)
    if request := requests.exclude(state=Invitation.State.WITHDRAWN).first():
        waiting = request.state == Invitation.State.OPEN
        return "You have asked the admins." if waiting else "The admins chose to keep it."
    return ""


def _stop(change: Change, gene: Gene, form: Form) -> None:
    _record_review(gene, "negative")
    if change.may_end(gene):
        change.retire(gene, Gene.Cause.STOPPED)
    else:
        invitations.invite_to_retire(gene, Invitation.Cause.STOP_REQUESTED, change.actor.user)
        change.note(gene, "asked to stop", "It is approved, so the admins decide.")


def _record_review(gene: Gene, kind: Literal["positive", "negative"]) -> None:
    if not gene.personal:
        record_gene_feedback(
            gene.project, source=f"review:{gene.pk}", kind=kind, text="", gene_id=gene.pk
        )


def _not_right(change: Change, gene: Gene, form: Form) -> None:
    text = redact(" ".join(form.text.split()))
    if not 0 < len(text) <= MAX_SENTENCE or text == gene.sentence:
        raise InvalidInput(f"Write what is right instead, in up to {MAX_SENTENCE:,} characters.")
    project, draft = change.project, Draft("lesson", text, text)
    source = source_from_form(project, change.actor.person, text, shared=not gene.personal)
    new = propose(change.actor, project, draft, Gene.Origin.PERSON, [source], owner=gene.owner)
    Rivalry.objects.create(
        project=project, challenger=new, rival=gene, relation=Rivalry.Relation.REWRITE
    )
    change.note(gene, "marked not right", f"See {new}.")


def is_deep_checking(gene: Gene) -> bool:
    jobs = Job.objects.filter(name="deep_check", subject_id=gene.pk, project=gene.project_id)
    return jobs.exclude(state=Job.State.FAILED).exists()


def _deep_check_objection(actor: Actor, gene: Gene) -> str:
    if is_deep_checking(gene):
        return "A deep check is running."
    if not gene.is_check and not has_model_judge():
        return "Only a model can tell whether a text rule was followed, and none is configured."
    return ""


def _deep_check(change: Change, gene: Gene, form: Form) -> None:
    change.note(gene, "deep check started")
    enqueue("deep_check", gene.pk, change.project)


def finish_deep_check(gene: Gene, summary: str) -> None:
    with changing(SYSTEM, gene.project, "Deep check") as change:
        change.note(gene, "deep check finished", summary)


def _erase(change: Change, gene: Gene, form: Form) -> None:
    erasure.erase_words(change, gene)


@dataclass(frozen=True)
class Transition:
    label: str
    perform: Callable[[Change, Gene, Form], None]
    states: tuple[Gene.State, ...]
    kinds: tuple[Gene.Kind, ...] = tuple(Gene.Kind)
    role: Role = Role.MEMBER
    objection: Callable[[Actor, Gene], str] = lambda actor, gene: ""
    is_offered: Callable[[Actor, Gene], bool] = lambda actor, gene: True

    def applies_to(self, actor: Actor, gene: Gene) -> bool:
        fits = gene.state in self.states and gene.kind in self.kinds and gene.has_words
        return fits and self.is_offered(actor, gene)


TRANSITIONS = {
    "right": Transition("Right", _right, LIVE, objection=_right_objection),
    "right_for_me": Transition(
        "Keep it personal", _mark_right, LIVE, objection=_keep_objection, is_offered=_is_personal
    ),
    "share": Transition("Share", _share, LIVE, is_offered=_has_private_words),
    "not_right": Transition("Not right", _not_right, Gene.IN_FORCE, (Gene.Kind.LESSON,)),
    "stop": Transition("Stop using", _stop, LIVE, objection=_stop_objection),
    "deep_check": Transition(
        "Deep check",
        _deep_check,
        Gene.IN_FORCE,
        (*Gene.CHECKS, Gene.Kind.SKILL),
        objection=_deep_check_objection,
    ),
    "erase": Transition("Erase its words", _erase, tuple(State), role=Role.ADMIN),
}


@dataclass(frozen=True)
class Offer:
    name: str
    label: str
    disabled_because: str


def offered_actions(actor: Actor, gene: Gene) -> list[Offer]:
    role = role_of(actor, gene.project) or 0
    offers = []
    for name, transition in TRANSITIONS.items():
        if transition.applies_to(actor, gene) and (
            role >= transition.role or transition.role < Role.ADMIN
        ):
            allowed = role >= transition.role
            objection = transition.objection(actor, gene) if allowed else "Viewers can only read."
            offers.append(Offer(name, transition.label, objection))
    return offers


def review_gene(actor: Actor, gene: Gene, action: str, form: Form | None = None) -> None:
    if action not in TRANSITIONS:
        raise NotFound("There is no such action.")
    transition = TRANSITIONS[action]
    with changing(actor, gene.project, transition.label) as change:
        require_role(actor, change.project, transition.role)
        require_signed_in(actor, "review a gene")
        gene = change.gene(gene.pk)
        if gene.owner_id not in (None, actor.person.pk):
            raise NotFound("There is no such gene.")
        if not transition.applies_to(actor, gene):
            state = gene.get_state_display().lower()
            raise Conflict(f"{transition.label} does not apply to this gene, which is {state}.")
        if objection := transition.objection(actor, gene):
            raise Conflict(objection)
        transition.perform(change, gene, form or Form())
