"""What a client is given: its person's view of the newest generation."""

import logging
from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from genes.language.skill_format import MANIFEST, write_manifest
from genes.models import (
    Gene,
    Hit,
    Instructions,
    Message,
    Skill,
    Source,
    Tree,
)
from genes.models.generations import Reach
from learning.models import Project

logger = logging.getLogger(__name__)

# A prompt waits only for work that has just begun, so an outage slows one prompt and not all.
WORTH_WAITING_FOR = timedelta(seconds=10)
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
    "paths": "wording__paths",
    "ends_at": "wording__ends_at",
}


def genes_in_force(project: Project, person: User | None) -> list[dict[str, Any]]:
    """With no person, only what is active for everyone."""
    states = Gene.IN_FORCE if person else [Gene.State.ACTIVE]
    genes = Gene.objects.visible_to(person).filter(project=project, state__in=states)
    genes = genes.exclude(wording__ends_at__lte=timezone.now()).order_by("pk")
    rows = genes.values_list(*_REACH, *_FIELDS.values())
    return [
        dict(zip(_FIELDS, values, strict=True))
        for everyone, only_for, except_for, *values in rows
        if Reach(everyone, only_for, except_for).includes(person.pk if person else None)
    ]


def view_for(project: Project, person: User | None) -> dict[str, Any]:
    """Read again if a generation was committed meanwhile, so that it is of exactly one."""
    while True:
        tree = Tree.of(project)
        view = _view(project, person, tree)
        if Tree.of(project).generation == tree.generation:
            return view


def _view(project: Project, person: User | None, tree: Tree) -> dict[str, Any]:
    genes = genes_in_force(project, person)
    instructions = Instructions.objects.filter(project=project, person=person).first()
    restated = set(instructions.restated_genes if instructions else ())
    unreminded = Source.objects.filter(project=project, person=person, teaches=True, reminded=False)
    quotes = dict(unreminded.exclude(quote="").values_list("gene", "quote"))
    rules_by_skill = defaultdict(list)
    for gene in genes:
        gene["told"] = gene["kind"] != Gene.Kind.SCHEDULE and gene["id"] not in restated
        gene |= {"personal": gene.pop("owner") is not None, "locked": False, "origin": ""}
        gene |= {"stated_in": [], "paused_until": None}
        gene["ends_at"] = gene["ends_at"] and gene["ends_at"].timestamp()
        quote = " ".join(quotes.get(gene["id"], "").split())
        gene["reminder"] = quote and f"As you said before: “{quote}”"
        if (skill := gene.pop("skill")) and gene["told"]:
            rules_by_skill[skill].append("\n".join(filter(None, [gene["sentence"], gene["text"]])))
    return {
        "etag": tree.edition.hex,
        "project": project.slug,
        "person": person.username if person else None,
        "generation": tree.generation,
        "erasures": tree.erasures,
        "reads_turns": bool(settings.JUDGE_MODEL or settings.AUTHOR_MODEL),
        "genes": genes,
        "skills": _skills(project, rules_by_skill),
    }


def _skills(project: Project, rules_by_skill: dict[int, list[str]]) -> list[dict[str, Any]]:
    skills = []
    for skill in Skill.objects.filter(project=project, enabled=True).order_by("number"):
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


def is_settling(project: Project, person: User) -> bool:
    just_now = timezone.now() - WORTH_WAITING_FOR
    said = Message.objects.filter(
        person=person, probable=True, said_at__gte=just_now, project=project
    )
    verifying = Q(sources__gene__verified_at=None, sources__gene__state__in=Gene.BEFORE_TRIAL)
    held = Hit.objects.filter(
        held_for=person, project=project, verdict="", created_at__gte=just_now
    )
    return said.filter(Q(read=False) | verifying).exists() or held.exists()
