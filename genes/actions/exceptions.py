"""Exempting a file or a line, and locking a gene against exceptions."""

from dataclasses import replace
from typing import Literal

from genes.actions import editing, invitations
from genes.actions.commit import changing
from genes.checks.editing import with_exemption
from genes.gates.results import Outcome, Result
from genes.models import Gene, Hit, Revision, RuleException
from genes.queries.editing import draft_to_edit, pending_revisions
from genes.queries.genes import get_gene
from learning.accounts.access import Actor, require_role, require_signed_in
from learning.errors import Conflict
from learning.models import Role


def exempt(actor: Actor, hit: Hit, scope: Literal["file", "line"]) -> Revision:
    """An edit like any other, so for a gene that holds other people it takes an admin."""
    with changing(actor, hit.project, "Exempted") as change:
        require_role(actor, change.project, Role.MEMBER)
        require_signed_in(actor, "exempt a file or a line")
        gene = change.gene(get_gene(actor, change.project, hit.gene_id).pk)
        editing.require_editable(actor, gene)
        hit.refresh_from_db()
        draft = draft_to_edit(gene, actor.person)
        if not (draft.definition and (hit.excerpt if scope == "line" else hit.path)):
            raise Conflict(f"This hit has no {scope} that could be exempted.")
        definition = with_exemption(draft.definition, hit.path, hit.excerpt * (scope == "line"))
        # Samples are run without the exemptions, so the first gate's result stands.
        passed = Result(1, Outcome.PASSED, "")
        is_unreviewed = pending_revisions(gene).filter(person=actor.person, state="verifying")
        revision = editing.submit(
            change,
            gene,
            replace(draft, definition=definition),
            passed,
            review=is_unreviewed.exists(),
        )
        if definition != draft.definition:
            about = {"project": change.project, "gene": gene, "revision": revision}
            RuleException.objects.create(kind=f"exempt_{scope}", person=actor.person, **about)
        return revision


def set_locked(actor: Actor, gene: Gene, locked: bool) -> None:
    with changing(actor, gene.project, "Locked" if locked else "Unlocked") as change:
        require_role(actor, change.project, Role.ADMIN)
        require_signed_in(actor, "lock or unlock a gene")
        gene = change.gene(get_gene(actor, change.project, gene.pk).pk)
        if gene.personal or gene.ended:
            raise Conflict("Only a team's gene that has not ended can be locked.")
        if gene.locked != locked:
            change.update(gene, locked=locked)
            change.note(gene, "locked" if locked else "unlocked")
            invitations.hand_to_admins(gene)
