"""Changing the agenda: due duties, accepted fixes, and commitments that an agent recorded."""

from datetime import datetime
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim
from django.utils import timezone

from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.teaching import current_conversation
from genes.gates.program_checks import require_cadence
from genes.models import AgendaItem, Duty, Gene
from genes.queries.agenda import agenda_for
from learning import audit
from learning.accounts.access import Actor, locked, require_role, require_signed_in
from learning.errors import Conflict, InvalidInput, NotAllowed, NotFound
from learning.models import Project, Role
from learning.privacy.redaction import redact

MAX_OPEN_COMMITMENTS = 100


def _next_due(cadence: str, time_zone: str) -> datetime:
    return next(CronSim(cadence, timezone.now().astimezone(ZoneInfo(time_zone))))


def start_duty(change: Change, gene: Gene) -> None:
    """Accepting a schedule is all the trial that it needs."""
    zone = gene.sources.values_list("message__time_zone", flat=True).first() or "UTC"
    cadence = gene.wording.cadence
    Duty.objects.create(
        project=change.project,
        gene=gene,
        cadence=cadence,
        time_zone=zone,
        next_due_at=_next_due(cadence, zone),
    )
    change.update(gene, earned_by=Gene.EarnedBy.ACCEPTANCE)


def reschedule_duty(actor: Actor, duty: Duty, cadence: str, time_zone: str) -> None:
    require_cadence(cadence)
    if time_zone not in available_timezones():
        raise InvalidInput('A time zone is named like "Europe/Berlin" or "UTC".')
    with changing(actor, duty.project, "Duty rescheduled") as change:
        require_role(actor, change.project, Role.MEMBER)
        require_signed_in(actor, "reschedule a duty")
        gene = change.gene(duty.gene_id)
        if not change.may_end(gene):
            raise NotAllowed("An admin approved this duty, so only an admin can reschedule it.")
        Duty.objects.filter(pk=duty.pk).update(
            cadence=cadence, time_zone=time_zone, next_due_at=_next_due(cadence, time_zone)
        )
        change.note(gene, "rescheduled", f"{cadence} ({time_zone})")


def add_due_duties() -> None:
    """A duty that nobody served stays one item; it does not pile up."""
    due = Duty.objects.filter(
        next_due_at__lte=timezone.now(), gene__state__in=Gene.IN_FORCE, project__deleting=False
    )
    for duty in due.select_related("project"):
        with locked(duty.project) as project:
            if due.filter(pk=duty.pk).update(next_due_at=_next_due(duty.cadence, duty.time_zone)):
                AgendaItem.objects.get_or_create(
                    project=project, kind=AgendaItem.Kind.DUTY, gene_id=duty.gene_id, done_at=None
                )


def add_fix(change: Change, gene: Gene) -> None:
    AgendaItem.objects.get_or_create(
        project=change.project,
        kind=AgendaItem.Kind.FIX,
        gene=gene,
        done_at=None,
        defaults={"person": change.actor.user},
    )


def record_commitment(
    actor: Actor, project: Project, conversation_key: str, text: str
) -> AgendaItem:
    with locked(project) as project:
        require_role(actor, project, Role.MEMBER)
        conversation = current_conversation(project, actor.person, conversation_key)
        conversation.require_undeleted()
        own = {"project": project, "person": actor.person, "kind": AgendaItem.Kind.COMMITMENT}
        if AgendaItem.objects.filter(done_at=None, **own).count() >= MAX_OPEN_COMMITMENTS:
            raise Conflict(f"There are {MAX_OPEN_COMMITMENTS} open commitments. Finish some first.")
        return AgendaItem.objects.create(
            conversation=conversation,
            message=conversation.latest_message(),
            commitment=redact(text),
            **own,
        )


def finish_item(actor: Actor, project: Project, item_id: int) -> None:
    with locked(project) as project:
        require_role(actor, project, Role.MEMBER)
        item = next((item for item in agenda_for(actor, project) if item.pk == item_id), None)
        if item is None:
            raise NotFound("There is no such open item on your agenda.")
        item.done_at = timezone.now()
        item.save(update_fields=["done_at"])
        audit.record(actor, project, item.gene or item, f"{item.kind} done")
