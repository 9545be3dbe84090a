"""An approval as a row of the inbox. It is decided from there only if the row shows all of it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from genes.actions.approval_subject import displacing
from genes.models import Gene, Revision
from genes.views.wording import full_text
from learning.approvals import diffs
from learning.models import Approval
from learning.views.approvals import with_titles

MAX_CHARACTERS = 1000
TOO_LONG = "Open it to read it in full."
KINDS = {"gene": "new rule", "revision": "edit", "rollbackrequest": "rollback"}


@dataclass(frozen=True)
class Change:
    """`open_because` says why it must be decided on its own page, if it must."""

    text: str = ""
    replaces: tuple[str, ...] = ()
    diff: diffs.Diff | None = None
    open_because: str = ""


@dataclass(frozen=True)
class ApprovalRow:
    approval: Approval
    title: str
    kind: str
    change: Change


def _new_genes(ids: list[int]) -> dict[int, Change]:
    replaced = defaultdict(list)
    for rivalry in displacing(*ids).select_related("rival__wording"):
        replaced[rivalry.challenger_id].append(rivalry.rival.sentence)
    changes = {}
    for gene in Gene.objects.filter(pk__in=ids).select_related("wording"):
        text = full_text(gene.draft()).removeprefix(gene.sentence).strip() if gene.has_words else ""
        is_long = len(text) > MAX_CHARACTERS
        shown = Change(text, tuple(replaced[gene.pk]))
        changes[gene.pk] = Change(open_because=TOO_LONG) if is_long else shown
    return changes


def _edit(revision: Revision) -> Change:
    before, after = revision.gene.draft(), revision.draft()
    old, new = full_text(before), full_text(after) if after else ""
    if max(len(old), len(new)) > MAX_CHARACTERS:
        return Change(open_because=TOO_LONG)
    may_lose_hits = before.definition and after and after.definition != before.definition
    because = "Open it to see what it no longer catches." if may_lose_hits else ""
    return Change(diff=diffs.compare(old, new), open_because=because)


def approval_rows(approvals: Iterable[Approval]) -> list[ApprovalRow]:
    titled, ids = with_titles(approvals), defaultdict(list)
    for approval, _ in titled:
        ids[approval.subject_kind].append(approval.subject_id)
    edits = Revision.objects.filter(pk__in=ids["revision"]).select_related("gene__wording")
    changes = {"gene": _new_genes(ids["gene"]), "revision": {e.pk: _edit(e) for e in edits}}
    release = Change(open_because="Open it to see the difference and the evidence.")
    return [
        ApprovalRow(
            approval,
            title,
            KINDS.get(approval.subject_kind, "new version"),
            changes.get(approval.subject_kind, {}).get(approval.subject_id, release),
        )
        for approval, title in titled
    ]
