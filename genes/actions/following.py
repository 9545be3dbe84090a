"""Following other projects, and taking a gene to another project."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from genes.actions import invitations
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.proposals import propose, source_from_form
from genes.actions.verification import record_gate
from genes.gates.program_checks import run_program_checks
from genes.models import Following, FollowingChange, Gene, Invitation, SwitchedOff, Tree
from genes.queries.following import offered_genes, origins_of
from genes.queries.genes import get_gene
from learning import audit
from learning.accounts.access import Actor, locked, require_role, require_signed_in
from learning.errors import Conflict, InvalidInput, NotFound
from learning.jobs import enqueue
from learning.models import Project, Role

MAX_FOLLOWED = 20


@contextmanager
def _managing(actor: Actor, project: Project, reason: str) -> Iterator[Change]:
    with changing(actor, project, reason) as change:
        require_role(actor, change.project, Role.ADMIN)
        require_signed_in(actor, "change what a project follows")
        yield change


def _record(change: Change, action: str, what: Project | Gene, *, on: bool) -> None:
    project = change.project
    origin, gene = (what.project, what) if isinstance(what, Gene) else (what, None)
    audit.record(change.actor, project, project, action, reason=gene.label if gene else origin.slug)
    FollowingChange.objects.create(
        project=project, generation=Tree.of(project).generation + 1, origin=origin, gene=gene, on=on
    )
    change.needs_generation = True
    enqueue("compare_with_followed", project.pk, project)


def follow(actor: Actor, project: Project, origin: Project) -> None:
    with _managing(actor, project, f"Follows {origin.slug}") as change:
        require_role(actor, origin, Role.VIEWER)
        if project.pk in (origin.pk, *origins_of(origin.pk)):
            raise InvalidInput(f"{project.slug} would follow itself through {origin.slug}.")
        followed = Following.objects.filter(project=project)
        if followed.exclude(origin=origin).count() >= MAX_FOLLOWED:
            raise Conflict(f"A project follows at most {MAX_FOLLOWED} others.")
        if followed.get_or_create(project=project, origin=origin)[1]:
            Tree.of(origin)
            _record(change, "project followed", origin, on=True)


def unfollow(actor: Actor, project: Project, origin: Project) -> None:
    with _managing(actor, project, f"No longer follows {origin.slug}") as change:
        if Following.objects.filter(project=project, origin=origin).delete()[0]:
            _record(change, "project unfollowed", origin, on=False)


def switch_followed_gene(actor: Actor, project: Project, gene_id: int, *, on: bool) -> None:
    state = "on" if on else "off"
    with _managing(actor, project, f"A followed gene was switched {state}") as change:
        gene = offered_genes(project).filter(pk=gene_id).first()
        if gene is None:
            raise NotFound("This project follows no such gene.")
        if on:
            is_change = bool(SwitchedOff.objects.filter(project=project, gene=gene).delete()[0])
        else:
            is_change = SwitchedOff.objects.get_or_create(project=project, gene=gene)[1]
        if is_change:
            _record(change, f"followed gene switched {state}", gene, on=on)


def ask_about_contradictions(project: Project, genes: Collection[int]) -> None:
    """These are all that contradict a followed gene now. Both hold until one is switched off."""
    cause = Invitation.Cause.OPPOSES_FOLLOWED
    with locked(project):
        asked = Invitation.objects.filter(project=project, cause=cause)
        invitations.withdraw(asked.exclude(gene__in=genes))
        for gene in Gene.objects.in_force().filter(pk__in=genes):
            invitations.invite_to_retire(gene, cause)


def keep_everywhere(actor: Actor, gene: Gene, everywhere: bool) -> None:
    with changing(actor, gene.project, "A personal gene's reach changed") as change:
        require_role(actor, change.project, Role.MEMBER)
        require_signed_in(actor, "keep a gene for all their projects")
        gene = get_gene(actor, change.project, gene.pk)
        if not gene.personal or gene.kind == Gene.Kind.SCHEDULE:
            raise Conflict("Only a personal rule can hold in all of your projects.")
        if gene.everywhere != everywhere:
            change.update(gene, everywhere=everywhere)
            change.note(gene, "kept for all projects" if everywhere else "kept for this project")


def propose_elsewhere(actor: Actor, gene: Gene, target: Project) -> Gene:
    """The person teaches it there, so it passes that project's gates and needs its approval."""
    require_role(actor, gene.project, Role.VIEWER)
    require_signed_in(actor, "propose a gene in another project")
    gene = get_gene(actor, gene.project, gene.pk)
    if not gene.has_words or (target.pk == gene.project_id and not gene.ended):
        raise Conflict("Choose a gene that has its words, and another project than its own.")
    checked = run_program_checks(gene.draft(), stored=gene.draft() if gene.verified else None)
    with locked(target) as target:
        require_role(actor, target, Role.MEMBER)
        own = Gene.objects.live().filter(project=target, sources__person=actor.person)
        if proposed := own.filter(wording__sentence=gene.sentence).first():
            return proposed
        source = source_from_form(target, actor.person, gene.sentence, shared=True)
        proposed = propose(actor, target, gene.draft(), Gene.Origin.PERSON, [source])
        record_gate(proposed, checked)
        return proposed
