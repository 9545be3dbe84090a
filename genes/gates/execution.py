"""The third gate: a check runs over the project's existing files."""

from dataclasses import dataclass, field

from genes.actions import invitations
from genes.actions.change import Change, changing
from genes.checks.compiled import compile_checks
from genes.checks.engine import Hit as Finding
from genes.checks.scan import scan_repository
from genes.gates.repository import up_to_date_checkout
from genes.gates.results import Outcome, Result, fail_unverifiable, record_gate, unsettled_gene
from genes.models import Gene, Hit
from learning.accounts.access import SYSTEM
from learning.errors import GeneTreeError
from learning.jobs import job
from learning.privacy.redaction import redact

KEPT_FINDINGS = 20
NO_REPOSITORY = (
    "No repository is set. Staff can set one in the Django admin, "
    "or on the server with: genetree repository {slug} PATH_OR_URL"
)


@dataclass(frozen=True)
class Execution:
    result: Result
    findings: list[Finding] = field(default_factory=list)


def execute(gene: Gene) -> Execution:
    project = gene.project
    definition = gene.wording.definition
    if definition is None:
        return Execution(Result(3, Outcome.NOT_RUN, "Only guards and check tools run over files."))
    if not project.repository:
        return Execution(Result(3, Outcome.NOT_RUN, NO_REPOSITORY.format(slug=project.slug)))
    try:
        root = up_to_date_checkout(project)
        scan = scan_repository(str(root), compile_checks({gene.pk: definition}))
    except GeneTreeError as error:
        return Execution(Result(3, Outcome.NOT_RUN, f"The repository could not be read: {error}"))
    checked = scan.matched.get(gene.pk, 0)
    if scan.hits:
        files = len({hit.path for hit in scan.hits})
        detail = f"Problems found: {len(scan.hits):,}, in {files:,} of {checked:,} matching files."
    elif checked:
        detail = f"Matching files checked: {checked:,}. No problem found."
    else:
        detail = "No existing file matches its trigger."
    if scan.unchecked:
        detail += f" Files left unchecked: {len(scan.unchecked):,}."
    outcome = Outcome.PASSED if checked and not scan.hits else Outcome.UNSURE
    return Execution(Result(3, outcome, detail), list(scan.hits))


def record_execution(change: Change, gene: Gene, execution: Execution) -> None:
    record_gate(gene, execution.result)
    gene.hits.filter(turn=None, verdict="").delete()
    judged = set(gene.hits.filter(turn=None).values_list("path", "excerpt"))
    unseen = [hit for hit in execution.findings if (hit.path, redact(hit.excerpt)) not in judged]
    Hit.objects.bulk_create(
        Hit(
            project=change.project,
            gene=gene,
            path=hit.path,
            line=hit.line,
            excerpt=redact(hit.excerpt),
        )
        for hit in unseen[:KEPT_FINDINGS]
    )
    if execution.findings:
        files = len({hit.path for hit in execution.findings})
        invitations.invite_to_fix(change, gene, len(execution.findings), files)
    else:
        invitations.withdraw(gene.invitations.filter(kind="fix"))
    # A guard that was demoted for false alarms has to earn its place back in use.
    if execution.result.outcome == Outcome.PASSED and not gene.earned and not gene.held:
        change.update(gene, earned=True)
        change.note(gene, "earned activation", "It found nothing in the existing files.")


@job(one_per_project=True, on_failure=fail_unverifiable)
def run_on_repository(gene_id: int) -> None:
    gene = unsettled_gene(gene_id)
    if gene is None:
        return
    execution = execute(gene)
    with changing(SYSTEM, gene.project, "Passed the gates") as change:
        gene = change.gene(gene_id)
        if not gene.settled:
            invitations.tell_teachers(gene)
            record_execution(change, gene, execution)
            change.update(gene, verified=True)
