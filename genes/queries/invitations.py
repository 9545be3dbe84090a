"""Which questions are open, and how each is worded."""

from collections.abc import Callable
from operator import attrgetter

from cronsim import CronSim
from django.db.models import Q, QuerySet
from django.utils import timezone

from genes.language.plurals import counted
from genes.models import Gene, Invitation
from learning.accounts.access import Actor, visible_projects
from learning.models import Role

Kind = Invitation.Kind
Cause = Invitation.Cause
UNENFORCED = "The old rule is a guard and the new one only text, so no program would enforce it."


def with_subjects(invitations: QuerySet[Invitation]) -> QuerySet[Invitation]:
    """Everything that `question_of` and `choices_of` read."""
    return invitations.select_related(
        "project", "gene__wording", "rivalry__rival__wording", "skill", "merge_into", "asked_by"
    )


def answerable_invitations(actor: Actor) -> QuerySet[Invitation]:
    addressed = Invitation.recipients.through.objects.filter(user=actor.person).values("invitation")
    mine = Q(pk__in=addressed, project__in=visible_projects(actor, Role.MEMBER))
    as_admin = Q(for_admins=True, project__in=visible_projects(actor, Role.ADMIN))
    return Invitation.objects.filter(mine | as_admin, state=Invitation.State.OPEN).order_by("pk")


def question_of(invitation: Invitation, name: Callable[[Gene], str] = attrgetter("quoted")) -> str:
    if invitation.merge_into:
        return f"The skill “{invitation.skill}” is much like “{invitation.merge_into}”. Merge them?"
    if invitation.skill:
        return f"The skill “{invitation.skill}” {invitation.get_cause_display()}. Switch it off?"
    assert invitation.gene
    rule = name(invitation.gene)
    if rivalry := invitation.rivalry:
        loss = f" {UNENFORCED}" if rivalry.rival.is_check and not invitation.gene.is_check else ""
        return f"{rule} {rivalry.get_relation_display()} {name(rivalry.rival)}.{loss} Replace it?"
    if invitation.kind == Kind.FIX:
        problems = counted(invitation.problems, "problem")
        files = counted(invitation.files, "existing file")
        return f"Check {rule} found {problems} in {files}. Fix them?"
    if invitation.kind == Kind.SCHEDULE:
        return f"Make {rule} a duty, {describe_cadence(invitation.gene.wording.cadence)}?"
    ending = "Put it back on trial?" if invitation.cause == Cause.FALSE_ALARMS else "Switch it off?"
    return f"{rule} {invitation.get_cause_display()}. {ending}"


def choices_of(invitation: Invitation) -> dict[str, str]:
    if invitation.rivalry:
        choices = {"accept": "Replace with the new one", "decline": "Keep the old one"}
        return choices | {"both": "Keep both"} if invitation.rivalry.doubtful else choices
    if invitation.kind != Kind.RETIRE:
        return {"accept": invitation.kind.capitalize(), "decline": "Not now"}
    special = {Cause.SKILL_MERGE.value: "Merge", Cause.FALSE_ALARMS.value: "Demote"}
    return {"accept": special.get(invitation.cause, "Switch off"), "decline": "Keep"}


def describe_cadence(cadence: str) -> str:
    words = str(CronSim(cadence, timezone.now()).explain())
    return words[0].lower() + words[1:]
