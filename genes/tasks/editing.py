"""An edit's way through the gates."""

from genes.actions import editing
from genes.gates.results import Outcome, Result
from genes.gates.revisions import review_revision as review
from genes.models import Gene, Revision
from genes.queries.following import followed_genes
from learning.jobs import job


def _verifying(revision_id: int) -> Revision | None:
    revisions = Revision.objects.filter(state=Revision.State.VERIFYING, project__deleting=False)
    return revisions.select_related("project", "gene__wording").filter(pk=revision_id).first()


def _give_up(revision_id: int) -> None:
    if revision := _verifying(revision_id):
        fault = Gene.Cause.FAULT
        editing.record_review(revision, Result(2, Outcome.FAILED, f"{fault.label}.", fault))


@job("review_revision", one_per_project=True, on_failure=_give_up)
def review_revision(revision_id: int) -> None:
    if (revision := _verifying(revision_id)) and (draft := revision.draft()):
        followed = followed_genes(revision.project)
        editing.record_review(revision, review(revision.gene, draft, followed))
