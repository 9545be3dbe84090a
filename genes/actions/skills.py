"""The project's own skills evolve; imported ones are kept exactly as they came."""

from django.db.models import Max, Q, QuerySet

from genes.actions import invitations
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.language.skill_format import SkillPackage, hash_of
from genes.models import Gene, Invitation, Skill
from learning import audit
from learning.accounts.access import Actor, require_role, require_signed_in
from learning.errors import Conflict, InvalidInput, NotAllowed
from learning.models import Project, Role

MAX_SKILLS = 100


def own_skills(project: Project) -> QuerySet[Skill]:
    return Skill.objects.filter(project=project, enabled=True, source_hash="").order_by("number")


def _add(project: Project, **fields: object) -> Skill:
    last = Skill.objects.filter(project=project).aggregate(last=Max("number"))["last"] or 0
    return Skill.objects.create(project=project, number=last + 1, **fields)


def main_skill(project: Project) -> Skill:
    """Where new skill rules go. Call it under the project's lock."""
    description = f"How work is done in {project.slug}. Use it before starting any task there."
    return own_skills(project).first() or _add(project, title="Practices", description=description)


def _require_manager(change: Change) -> None:
    require_role(change.actor, change.project, Role.ADMIN)
    require_signed_in(change.actor, "manage skills")


def _require_room(project: Project) -> None:
    if Skill.objects.filter(project=project, enabled=True).count() >= MAX_SKILLS:
        raise Conflict(f"A project has at most {MAX_SKILLS} skills. Disable one first.")


def create_skill(actor: Actor, project: Project, title: str, description: str) -> Skill:
    if not (0 < len(title.strip()) <= 64 and 0 < len(description.strip()) <= 1024):
        raise InvalidInput(
            "A skill needs a title of up to 64 characters and a description of up to 1,024."
        )
    with changing(actor, project, "Skill created") as change:
        _require_manager(change)
        _require_room(project)
        main_skill(change.project)
        skill = _add(change.project, title=title.strip(), description=description.strip())
        audit.record(actor, project, skill, "skill created")
        return skill


def import_skill(actor: Actor, project: Project, package: SkillPackage) -> Skill:
    with changing(actor, project, "Skill imported") as change:
        _require_manager(change)
        _require_room(project)
        _require_free_name(change.project, package.name)
        skill = _add(
            change.project,
            title=package.name,
            description=package.description,
            files=package.files,
            source_hash=hash_of(package.files),
        )
        audit.record(actor, project, skill, "skill imported", reason=skill.source_hash)
        change.needs_generation = True
        return skill


def _require_free_name(project: Project, name: str) -> None:
    enabled = Skill.objects.filter(project=project, enabled=True).select_related("project")
    if any(skill.name == name for skill in enabled):
        raise Conflict(f"There is already a skill named {name}. Disable it first.")


def set_skill_enabled(actor: Actor, skill: Skill, enabled: bool) -> None:
    with changing(actor, skill.project, f"Skill {'enabled' if enabled else 'disabled'}") as change:
        _require_manager(change)
        skill.refresh_from_db()
        if skill.enabled and not enabled:
            disable_skill(change, skill)
        elif enabled and not skill.enabled:
            _require_free_name(change.project, skill.name)
            Skill.objects.filter(pk=skill.pk).update(enabled=True)
            audit.record(actor, change.project, skill, "skill enabled")
            change.needs_generation = True


def disable_skill(change: Change, skill: Skill, merge_into: Skill | None = None) -> None:
    """Its rules retire with it, unless they move into another skill."""
    live = skill.genes.live()
    if merge_into:
        _move_rules(change, list(live), merge_into)
    for gene in map(change.gene, live.values_list("pk", flat=True)):
        if not change.may_end(gene):
            raise NotAllowed("This skill holds approved rules, so a signed-in admin must decide.")
        change.retire(gene, Gene.Cause.SKILL_DISABLED)
    Skill.objects.filter(pk=skill.pk).update(enabled=False)
    invitations.withdraw(Invitation.objects.filter(Q(skill=skill) | Q(merge_into=skill)))
    audit.record(change.actor, change.project, skill, "skill disabled")
    change.needs_generation = True


def move_rule(actor: Actor, gene: Gene, skill: Skill) -> None:
    with changing(actor, gene.project, "Rule moved to another skill") as change:
        _require_manager(change)
        if gene.kind != Gene.Kind.SKILL:
            raise InvalidInput("Only a skill rule lives in a skill.")
        _move_rules(change, [change.gene(gene.pk)], skill)


def _move_rules(change: Change, genes: list[Gene], skill: Skill) -> None:
    if not own_skills(change.project).filter(pk=skill.pk).exists():
        raise InvalidInput("Rules go only into the project's own, enabled skills.")
    for gene in genes:
        change.update(gene, skill=skill)
        change.note(gene, "moved to another skill", skill.name)
    change.needs_generation = True
