"""Rule files come in as lines. One decision puts the chosen lines in force."""

import hashlib
import json
from collections.abc import Collection, Mapping

from django.contrib.auth.models import User

from genes.actions import invitations
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.proposals import propose
from genes.language.draft import Draft
from genes.models import Gene, ImportedLine, Invitation, Source
from genes.models.revisions import draft_of, words_of
from genes.protocol.rule_imports import RuleImport, SentLine
from genes.queries.rule_imports import decidable_lines
from learning import approvals
from learning.accounts.access import (
    Actor,
    is_signed_in_admin,
    locked,
    require_role,
    require_signed_in,
    step_lock,
)
from learning.errors import TooLarge
from learning.jobs import enqueue
from learning.models import Mode, Project, Role
from learning.privacy.redaction import redact

State = ImportedLine.State
# A page of lines takes seconds, and on SQLite every other write would wait for it.
LINES_PER_COMMIT = 10
# Each import is compared with all of them.
MAX_STORED_LINES = 20_000


def store_lines(actor: Actor, project: Project, sent: RuleImport) -> int:
    """Returns how many rules have left their files. The same line again adds nothing."""
    require_role(actor, project, Role.MEMBER)
    found: dict[str, ImportedLine] = {}
    for line in sent.lines:
        row = _row_for(project, actor.person, line)
        found.setdefault(row.digest, row).files.append(line.file)
    for row in found.values():
        row.files = sorted(set(row.files))
    read = set(sent.files)
    with locked(project) as project:
        removed = 0
        for known in ImportedLine.objects.filter(
            ImportedLine.seen_by(actor.person), project=project
        ):
            now_in = found.pop(known.digest).files if known.digest in found else []
            # Only its importer's checkout is known to have had a file that this one lacks.
            is_covered = sent.complete and known.person_id == actor.person.pk
            unread = [] if is_covered else [name for name in known.files if name not in read]
            removed += _move(known, sorted({*unread, *now_in}))
        if found:
            _require_room(project, len(found))
            ImportedLine.objects.bulk_create(found.values())
            enqueue("read_imported_lines", project.pk, project)
        return removed


def _require_room(project: Project, more: int) -> None:
    if ImportedLine.objects.filter(project=project).count() + more > MAX_STORED_LINES:
        raise TooLarge(
            f"A project keeps at most {MAX_STORED_LINES:,} imported lines. Those that were not "
            "chosen go once their files no longer hold them."
        )


def _row_for(project: Project, person: User, line: SentLine) -> ImportedLine:
    text = redact(" ".join(line.text.split()))
    identity = json.dumps([text, line.paths, person.pk if line.personal else None])
    digest = hashlib.sha256(identity.encode()).hexdigest()
    return ImportedLine(
        project=project,
        person=person,
        personal=line.personal,
        digest=digest,
        text=text,
        paths=line.paths,
    )


def _move(line: ImportedLine, files: list[str]) -> int:
    """Notes which files hold a line now, and returns how many genes that offers for retirement."""
    if files == line.files:
        return 0
    if not files and line.state != State.CHOSEN:
        line.delete()
        return 0
    line.files = files
    line.save(update_fields=["files"])
    genes = list(Gene.objects.live().filter(imported_lines=line).select_related("project"))
    if files:
        invitations.withdraw(
            Invitation.objects.filter(gene__in=genes, cause=Invitation.Cause.LEFT_ITS_FILE)
        )
        return 0
    for gene in genes:
        invitations.invite_to_retire(gene, Invitation.Cause.LEFT_ITS_FILE)
    return len(genes)


def note_edited_file(
    project: Project, name: str, before: Collection[str], after: Collection[str]
) -> None:
    """A checkout reports its AGENTS.md when it changes, so a removed line needs no new import."""
    lines = ImportedLine.objects.filter(project=project, personal=False, state=State.CHOSEN)
    for line in lines.filter(text__in=set(before) ^ set(after), paths=[]):
        others = set(line.files) - {name}
        _move(line, sorted(others | {name} if line.text in after else others))


def record_drafts(project: Project, read: Mapping[ImportedLine, tuple[bool, list[Draft]]]) -> None:
    with locked(project):
        for line, (is_instruction, drafts) in read.items():
            ImportedLine.objects.filter(pk=line.pk, state=State.READING).update(
                state=State.WAITING,
                is_instruction=is_instruction,
                drafts=list(map(words_of, drafts)),
            )


def approves(actor: Actor, project: Project, line: ImportedLine) -> bool:
    """Whether choosing the line also approves it for everyone."""
    needs_another = project.needs_second_person and line.person_id == actor.person.pk
    allowed = project.activation_mode != Mode.STAGE_ONLY and not (line.personal or needs_another)
    return allowed and is_signed_in_admin(actor, project)


def decide_lines(
    actor: Actor, project: Project, shown: Collection[int], chosen: Collection[int]
) -> int:
    """Returns how many became genes. A line's drafts never change, so its id is its revision."""
    require_role(actor, project, Role.MEMBER)
    require_signed_in(actor, "choose imported rules")
    lines = decidable_lines(actor, [project]).filter(state__in=(State.WAITING, State.LEFT_OUT))
    wanted, taken = sorted(set(shown) & set(chosen)), 0
    for start in range(0, len(wanted), LINES_PER_COMMIT):
        with step_lock(project), changing(actor, project, "Rules were imported") as change:
            step = lines.filter(pk__in=wanted[start : start + LINES_PER_COMMIT])
            for line in step.select_related("person"):
                _choose(change, line)
                taken += 1
    with locked(project):
        lines.filter(pk__in=shown).update(state=State.LEFT_OUT)
    return taken


def _choose(change: Change, line: ImportedLine) -> None:
    line.state = State.CHOSEN
    line.save(update_fields=["state"])
    approved = approves(change.actor, change.project, line)
    line.genes.set(_make_gene(change, line, draft_of(words), approved) for words in line.drafts)


def _make_gene(change: Change, line: ImportedLine, draft: Draft, approved: bool) -> Gene:
    source = Source(person=line.person, quote=line.text, shared=not line.personal, reminded=True)
    gene = propose(
        change.actor,
        change.project,
        draft,
        Gene.Origin.IMPORT,
        [source],
        owner=line.person if line.personal else None,
        in_backlog=draft.kind in Gene.TEXT_RULES,
    )
    if approved:
        approval = approvals.request_approval(change.project, gene, earned=False)
        approvals.approve(
            change.actor, approval, approvals.Basis(approval.revision, approval.baseline)
        )
    return gene
