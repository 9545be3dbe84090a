"""What a client is given: its person's view of the newest generation."""

import hashlib
import logging
from collections import defaultdict
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from genes.language.skill_format import MANIFEST, write_manifest
from genes.models import Gene, Instructions, Skill, Tree
from genes.models.generations import Reach
from genes.queries.exceptions import pauses_of
from genes.queries.following import genes_from_elsewhere, origins_of
from learning import sql
from learning.models import Project

logger = logging.getLogger(__name__)

PROJECTS_CACHED = 500
_Row = tuple[Reach, dict[str, Any]]
_REACH = [f"entry__{name}" for name in Reach._fields]
_FIELDS = {
    "id": "pk",
    "kind": "kind",
    "sentence": "wording__sentence",
    "text": "wording__text",
    "definition": "wording__definition",
    "held": "entry__held",
    "skill": "skill",
    "state": "state",
    "owner": "owner",
    "locked": "locked",
    "paths": "wording__paths",
    "ends_at": "wording__ends_at",
}

# Columns for `head_from`, to be selected from genes_tree.
HEAD_COLUMNS = """project_id, generation, edition, erasures,
EXISTS (SELECT 1 FROM genes_following WHERE project_id = %(project)s) OR EXISTS (
    SELECT 1 FROM genes_gene
    WHERE owner_id = %(person)s AND everywhere AND project_id <> %(project)s
) AS has_others"""
_HEAD = f"SELECT {HEAD_COLUMNS} FROM genes_tree WHERE project_id = %(project)s"
_GENERATION = "SELECT generation FROM genes_tree WHERE project_id = %s"
_FILES = """
SELECT id, file, restated_genes FROM genes_instructions
WHERE project_id = %s AND person_id = %s AND checkout = %s ORDER BY file"""
_UNREMINDED = """
SELECT gene_id, quote FROM genes_source
WHERE project_id = %s AND person_id = %s AND teaches AND NOT reminded AND quote <> ''"""
_SKILLS = "SELECT * FROM genes_skill WHERE project_id = %s AND enabled ORDER BY number"


class Head(NamedTuple):
    """What a person's view is made from. Nothing is copied to followers, so nothing can lag."""

    etag: str
    edition: UUID
    generation: int
    erasures: int
    has_other_trees: bool


def reads_turns() -> bool:
    return bool(settings.JUDGE_MODEL or settings.AUTHOR_MODEL)


def head_of(project: Project, person: User | None) -> Head:
    own = sql.first(Tree, _HEAD, project=project.pk, person=person and person.pk)
    return head_from(own or Tree.of(project), project, person)


def head_from(own: Tree, project: Project, person: User | None) -> Head:
    trees = [own]
    if vars(own).get("has_others", True):
        kept = Gene.objects.filter(owner=person, everywhere=True).values("project")
        others = Tree.objects.filter(Q(pk__in=origins_of(project.pk)) | Q(pk__in=kept))
        trees += others.filter(project__deleting=False).exclude(pk=project.pk).order_by("pk")
    parts = [project.activation_mode, reads_turns(), *(tree.edition for tree in trees)]
    etag = hashlib.blake2b(str(parts).encode(), digest_size=16).hexdigest()
    return Head(
        etag,
        trees[0].edition,
        trees[0].generation,
        sum(tree.erasures for tree in trees),
        len(trees) > 1,
    )


@lru_cache(maxsize=PROJECTS_CACHED)
def _cache_of(project_id: int) -> dict[UUID, list[_Row]]:
    return {}


def _rows_in_force(project_id: int, edition: UUID) -> list[_Row]:
    """Read once for all who ask after a change. Only a project's latest edition is kept."""
    cache = _cache_of(project_id)
    if (rows := cache.get(edition)) is None:
        genes = Gene.objects.in_force().filter(project=project_id).order_by("pk")
        rows = [
            (Reach(*row[: len(_REACH)]), dict(zip(_FIELDS, row[len(_REACH) :], strict=True)))
            for row in genes.values_list(*_REACH, *_FIELDS.values())
        ]
        cache.clear()
        cache[edition] = rows
    return rows


def genes_in_force(
    project: Project, person: User | None, head: Head | None = None
) -> list[dict[str, Any]]:
    """With no person, only what is active for everyone."""
    head, person_id = head or head_of(project, person), person.pk if person else None
    genes: list[dict[str, Any]] = [
        gene | {"origin": ""}
        for reach, gene in _rows_in_force(project.pk, head.edition)
        if reach.includes(person_id)
        and gene["owner"] in (None, person_id)
        and (person or gene["state"] == Gene.State.ACTIVE)
    ]
    if head.has_other_trees:
        others = genes_from_elsewhere(project, person).order_by("pk")
        genes += [
            dict(zip(_FIELDS, values, strict=True), origin=origin, skill=None, held=False)
            for origin, *values in others.values_list("project__slug", *_FIELDS.values())
        ]
    now = timezone.now()
    return [gene for gene in genes if gene["ends_at"] is None or gene["ends_at"] > now]


def view_for(
    project: Project, person: User | None, checkout: str = "", head: Head | None = None
) -> dict[str, Any]:
    """Read again if a generation was committed meanwhile, so that it is of exactly one."""
    head = head or head_of(project, person)
    while True:
        view = _view(project, person, checkout, head)
        if sql.rows(_GENERATION, project.pk) == [(head.generation,)]:
            return view
        head = head_of(project, person)


def _stated_in(project: Project, person: User | None, checkout: str) -> dict[int, list[str]]:
    stated: dict[int, list[str]] = defaultdict(list)
    for row in sql.instances(Instructions, _FILES, project.pk, person and person.pk, checkout):
        for gene in row.restated_genes:
            stated[gene].append(row.file)
    return stated


def _view(project: Project, person: User | None, checkout: str, head: Head) -> dict[str, Any]:
    genes = genes_in_force(project, person, head)
    stated = _stated_in(project, person, checkout) if genes else {}
    pauses = pauses_of(project, person, [gene["id"] for gene in genes if not gene["locked"]])
    quotes: dict[int, str] = {}
    if genes and person:
        quotes |= sql.rows(_UNREMINDED, project.pk, person.pk)
    rules_by_skill = defaultdict(list)
    for gene in genes:
        paused_until = pauses.get(gene["id"])
        quote = " ".join(quotes.get(gene["id"], "").split())
        gene |= {
            "told": gene["kind"] != Gene.Kind.SCHEDULE,
            "personal": gene.pop("owner") is not None,
            "stated_in": stated[gene["id"]],
            "ends_at": gene["ends_at"] and gene["ends_at"].timestamp(),
            "paused_until": paused_until and paused_until.timestamp(),
            "reminder": quote and f"As you said before: “{quote}”",
        }
        if (skill := gene.pop("skill")) and not gene["stated_in"]:
            rules_by_skill[skill].append("\n".join(filter(None, [gene["sentence"], gene["text"]])))
    return {
        "etag": head.etag,
        "project": project.slug,
        "person": person.username if person else None,
        "generation": head.generation,
        "erasures": head.erasures,
        "reads_turns": reads_turns(),
        "genes": genes,
        "skills": _skills(project, rules_by_skill),
    }


def _skills(project: Project, rules_by_skill: dict[int, list[str]]) -> list[dict[str, Any]]:
    skills = []
    for skill in sql.instances(Skill, _SKILLS, project.pk):
        skill.project = project
        if not skill.imported and skill.pk in rules_by_skill:
            text = write_manifest(
                skill.name, skill.title, skill.description, rules_by_skill[skill.pk]
            )
            skills.append({"name": skill.name, "files": {MANIFEST: text}})
        elif skill.imported and skill.intact:
            skills.append({"name": skill.name, "files": skill.files})
        elif skill.imported:
            logger.error("Skill %d no longer matches its source hash and is withheld.", skill.pk)
    return skills
