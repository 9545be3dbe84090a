"""Answering invitations, in the inbox or in a conversation."""

from django.db.models import QuerySet

from genes.actions import agenda, notices, skills, trial
from genes.actions.approval_subject import SUBJECT, displacing
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.wording import reword
from genes.language.replies import SpokenAnswer
from genes.models import Gene, Invitation, Message, Notice, Rivalry, Source
from genes.queries.invitations import answerable_invitations, choices_of, with_subjects
from learning import approvals, audit
from learning.accounts.access import Actor, Via, is_signed_in_admin, locked, require_role, role_of
from learning.errors import Conflict, GeneTreeError, InvalidInput, NotAllowed, NotFound
from learning.models import Role

Kind = Invitation.Kind
Cause = Invitation.Cause


def answer_invitation(actor: Actor, invitation: Invitation, choice: str) -> None:
    with changing(actor, invitation.project, "An invitation was answered") as change:
        require_role(actor, change.project, Role.MEMBER)
        fresh = with_subjects(Invitation.objects.filter(pk=invitation.pk)).first()
        if fresh is None or fresh.state != Invitation.State.OPEN:
            raise Conflict("This question is no longer open.")
        if choice not in choices_of(fresh):
            raise InvalidInput(f"The answers are: {', '.join(choices_of(fresh).values())}.")
        _require_may_answer(change, fresh)
        fresh.state, fresh.answer = Invitation.State.ANSWERED, choice
        fresh.save(update_fields=["state", "answer"])
        change.reason = choices_of(fresh)[choice]
        subject = fresh.gene or fresh.skill or fresh
        audit.record(actor, change.project, subject, "invitation answered", reason=change.reason)
        _apply_answer(change, fresh, choice)


def _require_may_answer(change: Change, invitation: Invitation) -> None:
    person = change.actor.person
    if not Invitation.objects.visible_to(person).filter(pk=invitation.pk).exists():
        raise NotFound("There is no such question.")
    addressed = invitation.recipients.filter(pk=person.pk).exists()
    if not addressed and role_of(change.actor, change.project) != Role.ADMIN:
        raise NotAllowed("This question is for someone else.")
    at_stake = invitation.rivalry.rival if invitation.rivalry else invitation.gene
    if at_stake and invitation.kind in (Kind.REPLACE, Kind.RETIRE):
        _require_may_end(change, at_stake)


def _require_may_end(change: Change, gene: Gene) -> None:
    if not change.may_end(gene):
        raise NotAllowed("An admin approved this rule, so a signed-in admin must decide.")


def _apply_answer(change: Change, invitation: Invitation, choice: str) -> None:
    if invitation.skill:
        if choice == "accept":
            skills.disable_skill(change, invitation.skill, invitation.merge_into)
        return
    assert invitation.gene_id
    gene = change.gene(invitation.gene_id)
    if invitation.rivalry:
        _settle_rivalry(change, gene, invitation.rivalry, choice)
    elif choice == "decline":
        if invitation.kind == Kind.SCHEDULE:
            as_fact = gene.draft().as_text("lesson")
            reword(change, gene, as_fact, "became a lesson", "Its schedule was declined.")
    elif invitation.kind == Kind.SCHEDULE:
        agenda.start_duty(change, gene)
    elif invitation.kind == Kind.FIX:
        agenda.add_fix(change, gene)
    elif invitation.cause == Cause.FALSE_ALARMS:
        trial.demote(change, gene)
    else:
        change.retire(gene, Gene.Cause.STOPPED, f"It {invitation.get_cause_display()}.")


def _settle_rivalry(change: Change, gene: Gene, rivalry: Rivalry, choice: str) -> None:
    rows = Rivalry.objects.filter(pk=rivalry.pk)
    if choice == "both":
        rows.update(open=False)
    elif choice == "decline":
        _require_may_end(change, gene)
        end = change.retire if gene.in_force else change.fail
        end(gene, Gene.Cause.KEPT_OLD, f"{rivalry.rival} was kept.".capitalize())
        notices.tell_teachers(gene)
    else:
        rows.update(granted=True)
        _adopt(change, gene, rivalry.rival)


def _adopt(change: Change, gene: Gene, rival: Gene) -> None:
    """Whoever chooses the new rule must not be left with neither, and nor must the team."""
    actor = change.actor
    approval = approvals.open_approval(gene)
    if approval and rival.for_everyone:
        if not is_signed_in_admin(actor, change.project):
            raise NotAllowed("The old rule reaches everyone, so a signed-in admin must decide.")
        # Approval replaces every rival, so it waits for the last of their questions.
        if not displacing(gene.pk).filter(invitation__state=Invitation.State.OPEN).exists():
            approvals.approve(actor, approval, SUBJECT.basis(gene.pk))
    elif actor.person.pk not in gene.teachers():
        Source.objects.create(
            project=change.project, gene=gene, person=actor.person, gave_words=False, reminded=True
        )


def answer_in_conversation(message: Message, spoken: SpokenAnswer) -> bool:
    """Whether the person's message answered a question that they had been asked."""
    actor = Actor(message.person, Via.AGENT_TOKEN)
    asked = with_subjects(answerable_invitations(actor).filter(project=message.project))
    named = spoken.invitation_id
    meant = asked.filter(pk=named) if named else _just_told(asked, message)
    fitting = [invitation for invitation in meant if spoken.is_among(choices_of(invitation))]
    if len(fitting) == 1:
        reply = _take_answer(actor, fitting[0], spoken.choice)
    elif named:
        reply = f"Your answer was not taken. No open question Q{named} offers you that answer."
    elif fitting:
        reply = f"That fits several questions. Name one, as in “{spoken.phrase} Q{fitting[0].pk}”."
    else:
        return False
    with locked(message.project):
        notices.reply_to(message, reply)
    return True


def _take_answer(actor: Actor, invitation: Invitation, choice: str) -> str:
    """The line that tells its person what came of it."""
    try:
        answer_invitation(actor, invitation, choice)
    except GeneTreeError as refusal:
        return f"Your answer to Q{invitation.pk} was not taken. {refusal}"
    return f"Q{invitation.pk} answered: {choices_of(invitation)[choice]}."


def _just_told(invitations: QuerySet[Invitation], message: Message) -> QuerySet[Invitation]:
    """A bare "keep" can only mean a question shown since the person's previous message."""
    told = Notice.objects.filter(told_in=message.conversation, told_at__lte=message.created_at)
    if previous := message.conversation.messages.filter(pk__lt=message.pk).exclude(text="").last():
        told = told.filter(told_at__gte=previous.created_at)
    return invitations.filter(pk__in=told.values("invitation"))
