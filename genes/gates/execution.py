"""The third gate: a check runs over the project's existing files."""

from dataclasses import dataclass, field

from genes.checks.compiled import compile_checks
from genes.checks.engine import Hit as Finding
from genes.checks.scan import scan_repository
from genes.gates.repository import up_to_date_checkout
from genes.gates.results import Outcome, Result
from genes.language.draft import Json
from learning.errors import GeneTreeError
from learning.models import Project

NO_REPOSITORY = (
    "No repository is set. Staff can set one in the Django admin, "
    "or on the server with: genetree repository {slug} PATH_OR_URL"
)


@dataclass(frozen=True)
class Execution:
    result: Result
    findings: list[Finding] = field(default_factory=list)


def execute(project: Project, definition: Json | None, *, quick: bool = False) -> Execution:
    if definition is None:
        return Execution(Result(3, Outcome.NOT_RUN, "Only guards and check tools run over files."))
    if not project.repository:
        return Execution(Result(3, Outcome.NOT_RUN, NO_REPOSITORY.format(slug=project.slug)))
    try:
        root = up_to_date_checkout(project)
        scan = scan_repository(str(root), compile_checks({0: definition}))
    except GeneTreeError as error:
        return Execution(Result(3, Outcome.NOT_RUN, f"The repository could not be read: {error}"))
    checked = scan.matched.get(0, 0)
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
