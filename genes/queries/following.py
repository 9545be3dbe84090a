"""Genes that hold in a project although they live in another."""

from collections import defaultdict
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from genes.gates.comparison import NAMED_RIVALRIES, contradicting
from genes.models import Following, Gene, SwitchedOff
from genes.models.genes import GeneQuerySet
from learning.accounts.access import Actor, Via, visible_projects
from learning.models import Mode, Project, Role


def origins_of(project_id: int, links: QuerySet[Any] | None = None) -> dict[int, set[int]]:
    """Each project that this one follows, directly or not, with those through which it does.

    `links` stands in for today's `Following` rows.
    """
    links = Following.objects.all() if links is None else links
    through: dict[int, set[int]] = defaultdict(set)
    frontier = {project_id}
    while frontier:
        step = links.filter(project__in=frontier, origin__deleting=False)
        seen = {project_id, *through}
        for follower, origin in step.values_list("project", "origin"):
            through[origin].add(follower)
        frontier = through.keys() - seen
    through.pop(project_id, None)
    return dict(through)


def held_back(project_id: int, through: dict[int, set[int]], switches: QuerySet[Any]) -> set[int]:
    """Genes that some project on every way to this one has switched off."""
    switched: dict[tuple[int, int], set[int]] = defaultdict(set)
    rows = switches.filter(project__in=through)
    for gene, origin, follower in rows.values_list("gene", "gene__project", "project"):
        switched[gene, origin].add(follower)

    def arrives(origin: int, closed: set[int]) -> bool:
        reached, frontier = {origin}, {origin}
        while frontier:
            frontier = set().union(*(through.get(each, ()) for each in frontier)) - closed - reached
            reached |= frontier
        return project_id in reached

    return {gene for (gene, origin), closed in switched.items() if not arrives(origin, closed)}


def offered_genes(project: Project) -> GeneQuerySet:
    """What is active for everyone in the followed projects, also if it is switched off here."""
    through = origins_of(project.pk)
    if not through:
        return Gene.objects.none()
    genes = Gene.objects.filter(project__in=through, owner=None, state=Gene.State.ACTIVE)
    genes = genes.filter(entry__everyone=True).exclude(kind=Gene.Kind.SCHEDULE)
    return genes.exclude(pk__in=held_back(project.pk, through, SwitchedOff.objects.all()))


def switched_off(project: Project) -> set[int]:
    return set(SwitchedOff.objects.filter(project=project).values_list("gene", flat=True))


def followed_genes(project: Project) -> GeneQuerySet:
    return offered_genes(project).exclude(pk__in=switched_off(project))


def personal_genes_from_elsewhere(project: Project, person: User | None) -> GeneQuerySet:
    genes = Gene.objects.in_force().filter(owner=person, everywhere=True).exclude(project=project)
    if person is None or project.activation_mode == Mode.STAGE_ONLY or not genes.exists():
        return Gene.objects.none()
    genes = genes.filter(project__in=visible_projects(Actor(person, Via.PAGE), Role.MEMBER))
    return genes.exclude(pk__in=_overruled_in(project, person, genes))


def _overruled_in(project: Project, person: User, personal: GeneQuerySet) -> set[int]:
    """A project's rule beats what the person keeps for all projects, even their own rule there."""
    own = Gene.objects.in_force().filter(project=project).select_related("entry")
    holding = [gene for gene in own.only("named_relations", "entry") if gene.reaches(person.pk)]
    named = {
        int(pk)
        for gene in holding
        for pk, relation in gene.named_relations.items()
        if relation in NAMED_RIVALRIES
    }
    rules = Gene.objects.filter(pk__in=[gene.pk for gene in holding]) | followed_genes(project)
    return named | {gene.pk for gene in contradicting(personal, rules)}


def genes_from_elsewhere(project: Project, person: User | None) -> GeneQuerySet:
    return followed_genes(project) | personal_genes_from_elsewhere(project, person)
