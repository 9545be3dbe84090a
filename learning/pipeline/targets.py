"""Finding and creating targets, and who may change them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from learning import audit, sql
from learning.accounts.access import Actor, get_project, locked, refuse_agent_token, require_role
from learning.errors import Conflict, InvalidInput, NotFound
from learning.models import Project, Role
from learning.pipeline.models import Target
from learning.pipeline.promotion import Policy
from learning.pipeline.vocabulary import TargetKind

GENES_TARGET = "genes"
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._+-]{0,99}$"
# Every staging and activation asks this.
_SUITE_BATCHES = """
SELECT id FROM pipeline_batch b WHERE target_id = %s AND ledger = 'suite' AND state = 'done'
AND EXISTS (SELECT 1 FROM pipeline_case WHERE batch_id = b.id) ORDER BY id"""


def is_name(text: str) -> bool:
    return bool(re.fullmatch(NAME_PATTERN, text))


def require_name(text: str, of: str) -> None:
    if not is_name(text):
        raise InvalidInput(
            f"A {of} is named by up to 100 letters, digits and . _ + -, "
            "starting with a letter or digit."
        )


def find_target(project: Project, name: str) -> Target | None:
    target = sql.find(Target, project_id=project.pk, name=name) if is_name(name) else None
    if target:
        target.project = project
    return target


def get_target(actor: Actor, slug: str, name: str) -> Target:
    target = find_target(get_project(actor, slug), name)
    if target is None:
        raise NotFound("There is no such target. Stage a first version to create it.")
    return target


def ensure_target(actor: Actor, project: Project, name: str, kind: str | None) -> Target:
    """Call it under the project's lock, with the role checked."""
    require_name(name, "target")
    refuse_genes(name)
    target = find_target(project, name)
    if target is None:
        if kind not in list(TargetKind):
            raise InvalidInput(f"A new target needs a kind: {', '.join(TargetKind)}.")
        target = Target.objects.create(project=project, name=name, kind=str(kind))
        audit.record(actor, project, target, "target created", reason=name)
    if kind and kind != target.kind:
        raise Conflict(f"{name} is a target of kind {target.kind}, not {kind}.")
    return target


def create_target(actor: Actor, project: Project, name: str, kind: str) -> Target:
    refuse_agent_token(actor)
    with locked(project) as project:
        require_role(actor, project, Role.MEMBER)
        if find_target(project, name):
            raise Conflict(f"There is already a target named {name}.")
        return ensure_target(actor, project, name, kind)


def refuse_genes(name: str) -> None:
    if name == GENES_TARGET:
        raise Conflict('The target "genes" is kept by GeneTree, for corrections and reviews.')


def require_editor(actor: Actor, target: Target, role: Role = Role.MEMBER) -> None:
    refuse_agent_token(actor)
    require_role(actor, target.project, role)
    refuse_genes(target.name)


@contextmanager
def locked_target(target: Target) -> Iterator[Target]:
    """The project's lock, with the target and its project read afresh."""
    with locked(target.project) as project:
        fresh = find_target(project, target.name)
        assert fresh
        yield fresh


def policy_of(target: Target) -> Policy:
    return Policy(**target.policy)


def suite_batches(target: Target) -> list[int]:
    """Empty if the target has no suite."""
    return [pk for (pk,) in sql.rows(_SUITE_BATCHES, target.pk)]
