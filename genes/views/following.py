"""Rules that cross projects: following, switching one off, and proposing one elsewhere."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from genes.actions import following as actions
from genes.models import Following, Gene
from genes.queries.figures import Scope
from genes.queries.following import (
    offered_genes,
    personal_genes_from_elsewhere,
    switched_off,
)
from genes.queries.generations import followed_as_of
from genes.queries.genes import get_gene
from genes.views.evidence import RECENT, Exceptions
from genes.views.forms import FollowForm, SwitchForm, TargetForm
from genes.views.wording import entry_sentences, in_plain_words
from learning.accounts.access import Actor, get_project, role_of, visible_projects
from learning.models import Project, Role
from learning.views.pages import (
    cleaned,
    fetch,
    go_back,
    page_with_forms,
    paginate,
    project_context,
    project_page,
)


@page_with_forms
def following(request: HttpRequest, slug: str) -> HttpResponse:
    actor, project = project_page(request, slug, Role.ADMIN)
    origins = Project.objects.filter(followers__project=project, deleting=False).order_by("slug")
    if request.method == "POST":
        sent = cleaned(FollowForm(request.POST))
        if sent["action"] == "follow":
            actions.follow(actor, project, get_project(actor, sent["origin"]))
            messages.success(
                request, f"What is active for everyone in {sent['origin']} applies here."
            )
        else:
            actions.unfollow(actor, project, fetch(origins, slug=sent["origin"]))
            messages.success(request, f"{project} no longer follows {sent['origin']}.")
        return redirect("following", slug)
    genes = offered_genes(project).filter(wording__sentence__icontains=request.GET.get("q", ""))
    others = visible_projects(actor).exclude(pk__in=origins).exclude(pk=project.pk)
    context = project_context(actor, project) | {
        "origins": origins,
        "others": others.order_by("slug").values_list("slug", flat=True),
        "followers": Following.objects.filter(origin=project, project__deleting=False).count(),
        "page": paginate(request, genes.select_related("wording", "project").order_by("-pk")),
        "off": switched_off(project),
    }
    return render(request, "projects/following.html", context)


@require_POST
def switch(request: HttpRequest, slug: str, gene_id: int) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug, Role.ADMIN)
    on = cleaned(SwitchForm(request.POST))["on"]
    actions.switch_followed_gene(actor, project, gene_id, on=on)
    messages.success(request, f"G{gene_id} is switched {'on' if on else 'off'} in {project}.")
    return go_back(request, f"/p/{slug}/settings/following/")


def _from_elsewhere(actor: Actor, project: Project) -> QuerySet[Gene]:
    return offered_genes(project) | personal_genes_from_elsewhere(project, actor.user)


def followed_ids(actor: Actor, project: Project) -> set[int]:
    return set(_from_elsewhere(actor, project).values_list("pk", flat=True))


def followed_node(
    actor: Actor, project: Project, gene_id: int, generation: int | None
) -> dict[str, Any]:
    """A gene from another project: its rule, and what it did here. Nothing else of it crosses."""
    genes = _from_elsewhere(actor, project).select_related("wording", "project")
    if generation is not None and not genes.filter(pk=gene_id).exists():
        # It may have been edited since it stopped holding here, and that is not ours to see.
        entry = fetch(followed_as_of(project, generation), gene=gene_id)
        return {"gene": entry.gene, "former_sentence": entry_sentences([entry])[entry.pk]}
    gene = fetch(genes, pk=gene_id)
    hits = Scope(actor, [project]).followed_hits().filter(gene=gene).order_by("-pk")
    return {
        "gene": gene,
        "is_followed": True,
        "is_off": gene.pk in switched_off(project),
        "sees_origin": role_of(actor, gene.project) is not None,
        "evidence": {"in_plain_words": in_plain_words(gene)},
        "exceptions": Exceptions(gene, project, actor),
        "hits": hits[:RECENT],
        "hit_count": hits.count(),
    }


@page_with_forms
def propose_elsewhere(request: HttpRequest, slug: str, gene_id: int) -> HttpResponse:
    actor = Actor.of(request)
    gene = get_gene(actor, get_project(actor, slug), gene_id)
    if request.method == "POST":
        target = get_project(actor, cleaned(TargetForm(request.POST))["target"], Role.MEMBER)
        proposed = actions.propose_elsewhere(actor, gene, target)
        messages.success(
            request, f"Proposed in {target} as {proposed.label}. It goes through the gates."
        )
        return redirect(proposed)
    targets = visible_projects(actor, Role.MEMBER).exclude(pk=gene.project_id)
    alike = Gene.objects.live().visible_to(actor.user).filter(wording__sentence=gene.sentence)
    context = {
        "project": gene.project,
        "gene": gene,
        "evidence": {"in_plain_words": in_plain_words(gene)},
        "targets": targets.annotate(followed_by=Count("followers")).order_by(
            "-followed_by", "slug"
        ),
        "have_it": set(alike.values_list("project", flat=True)),
    }
    return render(request, "genes/propose.html", context)
