"""What waits for a person's agents."""

from django.db.models import Q

from genes.models import AgendaItem
from genes.protocol.answers import AgendaEntry
from learning.accounts.access import Actor
from learning.models import Project


def agenda_for(actor: Actor, project: Project) -> list[AgendaItem]:
    """A commitment is its person's alone. The rest goes to whoever its gene reaches."""
    person = actor.person.pk
    items = AgendaItem.objects.filter(project=project, done_at=None).order_by("pk")
    items = items.filter(Q(person=person) | Q(gene__isnull=False))
    return [
        item
        for item in items.select_related("gene__wording", "gene__entry", "gene__duty")
        if item.gene is None or item.gene.reaches(person)
    ]


def entry_of(item: AgendaItem) -> AgendaEntry:
    return AgendaEntry(id=item.pk, kind=item.kind, text=item.text, duty=item.duty_id)
