"""One gene, open beside the tree."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from genes.actions import review, skills, trial
from genes.actions.approval_subject import SUBJECT
from genes.checks.actions import parse_action
from genes.checks.compiled import compile_checks
from genes.checks.engine import run_checks
from genes.models import Gene, Hit
from genes.views.evidence import Evidence
from genes.views.forms import MoveForm, ReviewForm, TryForm, VerdictForm
from genes.views.inbox import back_to_inbox
from genes.views.tree import filter_query, render_tree
from learning import approvals
from learning.accounts.access import Actor, get_project, require_role
from learning.errors import Conflict
from learning.models import Project, Role
from learning.views.pages import cleaned, fetch, page_with_forms

DONE = {
    "right": "Marked right.",
    "not_right": "The new wording is going through the gates.",
    "stop": "Stopped. A new generation leaves it out.",
    "deep_check": "The deep check has started.",
    "erase": "Its words are erased.",
}


@page_with_forms
def node(request: HttpRequest, slug: str, gene_id: int) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug)
    if request.headers.get("HX-Target") == "tree":
        return render_tree(request, project)
    genes = Gene.objects.filter(project=project)
    # The basis is read first: if the gene is reworded meanwhile, an admin's Right is refused.
    basis = SUBJECT.basis(fetch(genes.only("pk"), pk=gene_id).pk)
    gene = fetch(genes.select_related("wording", "entry", "project", "skill"), pk=gene_id)
    evidence = Evidence(gene)
    context: dict[str, Any] = {"gene": gene, "evidence": evidence, "basis": basis}
    if request.POST.get("action") == "try":
        context["tried"] = _try(request, evidence)
        if request.headers.get("HX-Target") == "tried":
            return render(request, "genes/try.html#tried", context)
    elif request.method == "POST":
        _act(request, actor, gene)
        return redirect(gene.get_absolute_url() + filter_query(request))
    return render_tree(request, project, context | _controls(actor, project, gene))


def _controls(actor: Actor, project: Project, gene: Gene) -> dict[str, Any]:
    approval = approvals.open_approval(gene)
    is_movable = gene.kind == Gene.Kind.SKILL and not gene.ended
    return {
        "offers": {offer.name: offer for offer in review.offered_actions(actor, gene)},
        "approval": approval,
        "needs_second_person": approval and approvals.why_not_approve(actor, approval),
        "is_busy": not gene.settled or review.is_deep_checking(gene),
        "other_skills": skills.own_skills(project).exclude(pk=gene.skill_id or 0)
        if is_movable
        else [],
    }


def _act(request: HttpRequest, actor: Actor, gene: Gene) -> None:
    require_role(actor, gene.project, Role.MEMBER)
    if request.POST.get("action") == "move":
        skill = fetch(skills.own_skills(gene.project), pk=cleaned(MoveForm(request.POST))["skill"])
        skills.move_rule(actor, gene, skill)
        messages.success(request, f"Moved to {skill}.")
        return
    form = ReviewForm(request.POST)
    action = cleaned(form)["action"]
    review.review_gene(actor, gene, action, review.Form(form.cleaned_data["text"], form.basis))
    done = DONE[action]
    gene.refresh_from_db()
    if action == "stop" and not gene.ended:
        done = "An admin approved this rule, so the admins have been asked."
    messages.success(request, done)


def _try(request: HttpRequest, evidence: Evidence) -> dict[str, Any]:
    if evidence.definition is None:
        raise Conflict("Only a valid guard or check tool can be tried.")
    sent = TryForm.action(cleaned(TryForm(request.POST)))
    pk = evidence.gene.pk
    verdict = run_checks(compile_checks({pk: evidence.definition}), parse_action(sent))
    return {"hits": verdict.hits, "ran": pk in verdict.ran, "unchecked": verdict.unchecked.get(pk)}


@require_POST
def mark_hit(request: HttpRequest, slug: str, hit_id: int) -> HttpResponse:
    actor = Actor.of(request)
    hit = fetch(Hit.objects.filter(project=get_project(actor, slug, Role.MEMBER)), pk=hit_id)
    verdict = cleaned(VerdictForm(request.POST))["verdict"]
    trial.mark_hit(actor, hit, verdict)
    if "from_inbox" in request.POST:
        return back_to_inbox(request, f"Marked {verdict}.")
    return redirect(hit.gene.get_absolute_url() + filter_query(request))
