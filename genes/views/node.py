"""One gene, open beside the tree."""

import hashlib
from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from genes.actions import review, skills
from genes.actions.approval_subject import SUBJECT
from genes.checks.action_json import parse_action
from genes.checks.compiled import compile_checks
from genes.checks.definition import DefinitionError
from genes.checks.engine import run_checks
from genes.models import Gene, Replay
from genes.queries.editing import SuggestedEdit, pending_revisions, suggested_edit
from genes.queries.exceptions import disputes_of, exceptions_to, pauses_of
from genes.queries.figures import Scope
from genes.views import layout
from genes.views.evidence import Evidence, Exceptions, names_of, reach_of
from genes.views.following import followed_node
from genes.views.forms import TryForm
from genes.views.node_actions import act
from genes.views.samples import TYPES, Sample
from genes.views.tree import filter_query, filters_of, last_change, render_tree
from learning import approvals
from learning.accounts.access import Actor, get_project
from learning.errors import Conflict, GeneTreeError, NotAllowed
from learning.models import Project
from learning.views.pages import cleaned, fetch, page_with_forms


@page_with_forms
def node(request: HttpRequest, slug: str, gene_id: int) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug)
    if request.headers.get("HX-Target") == "tree":
        return render_tree(request, project)
    genes = Scope(actor, [project]).genes()
    own = genes.select_related("project").filter(pk=gene_id).first()
    generation = layout.Query.of(filters_of(request)).generation
    if own is None:
        followed = followed_node(actor, project, gene_id, generation)
        if request.method == "POST":
            raise NotAllowed("A gene from another project is changed there.")
        return render_tree(request, project, followed)
    fingerprint = _fingerprint(request, own)
    if request.headers.get("HX-Target") == "node" and request.GET.get("seen") == fingerprint:
        return HttpResponse(status=204)
    # The basis is read first: if the gene is reworded meanwhile, an admin's Right is refused.
    basis = SUBJECT.basis(gene_id)
    gene = fetch(genes.select_related("wording", "entry", "project", "skill"), pk=gene_id)
    evidence = Evidence(gene, actor)
    context: dict[str, Any] = {"gene": gene, "evidence": evidence, "basis": basis}
    if evidence.definition:
        context |= {
            "example": Sample.of(gene.wording.violating[0]) if gene.wording.violating else None,
            "sample_types": TYPES,
        }
    if request.POST.get("action") == "try":
        context["tried"] = _try(request, evidence)
        if request.headers.get("HX-Target") == "tried":
            return render(request, "genes/try.html#tried", context)
    elif request.method == "POST":
        messages.success(request, act(actor, gene, request.POST))
        return redirect(gene.get_absolute_url() + filter_query(request))
    context |= _controls(actor, project, gene) | _as_of(gene, generation)
    return render_tree(request, project, context | {"node_fingerprint": fingerprint})


def _fingerprint(request: HttpRequest, gene: Gene) -> str:
    """Moves with everything that the node shows."""
    facts = [
        filter_query(request),
        last_change(gene.project),
        model_to_dict(gene, [field.name for field in Gene._meta.fields]),
        sorted(gene.hits.values_list("verdict", "outcome", "reaction").annotate(Count("pk"))),
        exceptions_to(gene, gene.project).count(),
        disputes_of(gene, gene.project).count(),
        bool(pauses_of(gene.project, Actor.of(request).user, [gene.pk])),
        list(gene.gates.values_list("outcome")),
        list(gene.invitations.order_by("pk").values_list("state")),
        list(gene.revisions.order_by("pk").values_list("state")),
        list(Replay.objects.filter(gene=gene).values_list("pk")),
        gene.observations.count(),
        gene.sources.count(),
        review.is_deep_checking(gene),
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _as_of(gene: Gene, generation: int | None) -> dict[str, Any]:
    """How the gene stood in the older generation that the tree shows, if it shows one."""
    if generation is None:
        return {}
    entry = gene.entries.filter(generation__number__lte=generation).order_by("pk").last()
    reach = reach_of(entry, names_of([entry] if entry else []))
    return {"as_of": {"generation": generation, "entry": entry, "reach": reach}}


def _controls(actor: Actor, project: Project, gene: Gene) -> dict[str, Any]:
    approval = approvals.open_approval(gene)
    is_movable = gene.kind == Gene.Kind.SKILL and not gene.ended
    return {
        "offers": {offer.name: offer for offer in review.offered_actions(actor, gene)},
        "approval": approval,
        "exceptions": Exceptions(gene, project, actor),
        "suggestion": _suggestion(gene),
        "needs_second_person": approval and approvals.why_not_approve(actor, approval),
        "other_skills": skills.own_skills(project).exclude(pk=gene.skill_id or 0)
        if is_movable
        else [],
    }


def _suggestion(gene: Gene) -> SuggestedEdit | None:
    try:
        return None if pending_revisions(gene).exists() else suggested_edit(gene)
    except DefinitionError:  # The guard is too long to take another exemption.
        return None


def _try(request: HttpRequest, evidence: Evidence) -> dict[str, Any]:
    """A refusal is a result too, so that it takes the place of the last one."""
    if evidence.definition is None:
        raise Conflict("Only a valid guard or check tool can be tried.")
    try:
        sent = cleaned(TryForm(request.POST))
        action = parse_action(Sample(sent["type"], sent["path"], sent["sample"]).action())
    except GeneTreeError as refusal:
        return {"refusal": str(refusal)}
    pk = evidence.gene.pk
    verdict = run_checks(compile_checks({pk: evidence.definition}), action)
    return {"hits": verdict.hits, "ran": pk in verdict.ran, "unchecked": verdict.unchecked.get(pk)}
