"""Who is connected, and what waits for their agents."""

from typing import Any

from django.contrib import messages
from django.db.models import Exists, F, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from genes.actions import agenda
from genes.models import Checkout, Duty, Gene
from genes.queries.agenda import agenda_for
from genes.queries.figures import Scope
from genes.queries.invitations import describe_cadence
from genes.views.forms import AgendaItemForm, DutyForm
from genes.views.generations import current_generation
from learning.devices.instructions import connecting_context
from learning.models import Project, Role
from learning.views.pages import (
    changes,
    cleaned,
    fetch,
    page_with_forms,
    paginate,
    project_context,
    project_page,
)

MAX_CHECKOUTS = 200


def agents_context(project: Project) -> dict[str, Any]:
    checkouts = Checkout.objects.filter(project=project)
    hooked = checkouts.filter(person=OuterRef("person"), key=OuterRef("key"))
    hooked = hooked.exclude(host=Checkout.COMMAND_LINE)
    # The command line's own contact is news only until a hook of that checkout has called.
    shown = checkouts.exclude(Exists(hooked), host=Checkout.COMMAND_LINE).select_related("person")
    return {
        "has_events": checkouts.exclude(last_event_at=None).exists,
        "checkouts": shown.order_by(F("last_event_at").desc(nulls_first=True))[:MAX_CHECKOUTS],
        "latest": current_generation(project),
        **connecting_context(project),
    }


@page_with_forms
def agents(request: HttpRequest, slug: str) -> HttpResponse:
    actor, project = project_page(request, slug, Role.MEMBER)
    if request.method == "POST":
        agenda.finish_item(actor, project, cleaned(AgendaItemForm(request.POST))["item"])
        messages.success(request, "Marked done.")
        return redirect("agents", slug)
    context = project_context(actor, project) | agents_context(project)
    context["page"] = paginate(request, agenda_for(actor, project))
    return render(request, "genes/agents.html", context)


@page_with_forms
def duties(request: HttpRequest, slug: str) -> HttpResponse:
    actor, project = project_page(request, slug, Role.MEMBER)
    live = Scope(actor, [project]).rows(Duty).exclude(gene__state__in=Gene.ENDED)
    if request.method == "POST":
        form = DutyForm(request.POST)
        duty = fetch(live, pk=cleaned(form)["duty"])
        sent = vars(duty) | changes(form)
        agenda.reschedule_duty(actor, duty, sent["cadence"], sent["time_zone"])
        messages.success(request, "Rescheduled.")
        return redirect("duties", slug)
    page = paginate(request, live.select_related("gene__wording").order_by("next_due_at"), 25)
    rows = [(duty, describe_cadence(duty.cadence)) for duty in page]
    context = project_context(actor, project) | {"page": page, "rows": rows}
    return render(request, "projects/duties.html", context)
