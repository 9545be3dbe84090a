"""Editing a gene, with what the edit would catch beside the form."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from genes.actions.editing import require_editable, revise_gene
from genes.models import Gene, Revision
from genes.queries.editing import draft_to_edit, needs_approval, pending_revisions, preview
from genes.queries.genes import get_gene
from genes.views.edit_form import EditForm
from genes.views.node_actions import outcome_of
from genes.views.wording import describe_draft
from learning.accounts.access import Actor, get_project
from learning.errors import Conflict, InvalidInput
from learning.models import Role
from learning.views.pages import cleaned, page_with_forms, render_page, time_zone_of


@page_with_forms
def edit(request: HttpRequest, slug: str, gene_id: int) -> HttpResponse:
    actor = Actor.of(request)
    gene = get_gene(actor, get_project(actor, slug, Role.MEMBER), gene_id)
    require_editable(actor, gene)
    data = request.POST if request.method == "POST" else None
    own = pending_revisions(gene).filter(person=actor.person).first()
    shown = own.number if own else gene.revision
    form = EditForm(data, draft_to_edit(gene, actor.person), shown, time_zone_of(request))
    if data is not None and data.get("seen") != str(shown):
        # The fields that were sent belong to another revision, so they cannot even be read.
        raise Conflict("This gene was edited since you opened it. Reload to see it as it is now.")
    if request.POST.get("action") == "save":
        return _save(request, gene, form)
    context = {
        "project": gene.project,
        "gene": gene,
        "form": form,
        "other_edit": pending_revisions(gene).exclude(person=actor.person).last(),
        "parts": form.groups("part-"),
        "samples": form.groups("sample-"),
        "needs_approval": needs_approval(gene, actor.person, Revision.Authority.SIGNED_IN),
    }
    context |= _preview(gene, form) if form.is_bound else {}
    return render_page(request, "genes/edit.html", context, fragments=["preview"])


def _preview(gene: Gene, form: EditForm) -> dict[str, Any]:
    try:
        cleaned(form)
        draft = form.draft()
        shown = preview(gene, draft)
    except InvalidInput as refusal:
        return {"refusal": str(refusal)}
    return {"draft": draft, "preview": shown, "behaviour": describe_draft(draft, verified=False)}


def _save(request: HttpRequest, gene: Gene, form: EditForm) -> HttpResponse:
    cleaned(form)
    revision = revise_gene(Actor.of(request), gene, form.draft(), seen=gene.revision)
    messages.success(request, outcome_of(revision))
    return redirect(gene)
