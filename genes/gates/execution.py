"""The third gate: a check runs over the project's committed files, and over its recent past."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import Any

from genes.checks.actions import Command
from genes.checks.compiled import CompiledChecks, compile_checks
from genes.checks.engine import Hit as Finding
from genes.checks.engine import concerns, run_checks
from genes.checks.git import GitError
from genes.checks.repository import replay_commits, scan_committed
from genes.checks.scan import Scan
from genes.gates.repository import FetchUnfinished, RepositoryUnreadable, log_fault, read_repository
from genes.gates.results import Outcome, Result
from genes.language.draft import Json
from genes.models import Gene, Replay, Turn
from learning.models import Project
from learning.privacy.excerpts import safe_excerpt

NO_REPOSITORY = (
    "No repository is set. Staff can set one in the Django admin, "
    "or on the server with: genetree repository {slug} PATH_OR_URL"
)
FINDINGS_READ = 100
REPLAYED_HITS_KEPT = 20
REPLAYED_TURNS = 1000
REPLAYED_COMMANDS = 2000


@dataclass(frozen=True)
class TimeLimits:
    """Seconds for fetching, and for reading the files."""

    fetch: float
    scan: float


WHILE_TYPING = TimeLimits(fetch=0, scan=2)
BEFORE_TRIAL = TimeLimits(fetch=3, scan=10)
IN_BACKGROUND = TimeLimits(fetch=300, scan=600)


@dataclass(frozen=True)
class Execution:
    result: Result
    findings: list[Finding] = field(default_factory=list)
    """The first of `problems`."""
    problems: int = 0
    files: int = 0
    finished: bool = True


def execute(project: Project, definition: Json | None, limits: TimeLimits) -> Execution:
    if definition is None:
        return _not_run("Only guards and check tools run over files.")
    if not project.repository:
        return _not_run(NO_REPOSITORY.format(slug=project.slug))
    try:
        root = read_repository(project, limits.fetch)
        return _execution_of(scan_committed(root, compile_checks({0: definition}), limits.scan))
    except RepositoryUnreadable as error:
        finished = not isinstance(error, FetchUnfinished)
        return _not_run(f"The repository could not be read. {error}", finished=finished)
    except GitError as error:
        log_fault(project, str(error))
        return _not_run("The repository could not be read. The server's log has the cause.")


def _not_run(why: str, *, finished: bool = True) -> Execution:
    return Execution(Result(3, Outcome.NOT_RUN, why), finished=finished)


def _execution_of(scan: Scan) -> Execution:
    checked, files = scan.matched.get(0, 0), len({hit.path for hit in scan.hits})
    if scan.hits:
        detail = f"Problems found: {len(scan.hits):,}, in {files:,} of {checked:,} matching files."
    elif checked:
        detail = f"Matching files checked: {checked:,}. No problem found."
    else:
        detail = "No existing file matches its trigger."
    if scan.unchecked:
        detail += f" Files left unchecked: {len(scan.unchecked):,}."
    if not scan.finished:
        detail += " There was no time for the other files."
    outcome = Outcome.PASSED if checked and scan.finished and not scan.hits else Outcome.UNSURE
    findings = list(map(_filtered, scan.hits[:FINDINGS_READ]))
    return Execution(Result(3, outcome, detail), findings, len(scan.hits), files, scan.finished)


def _filtered(hit: Finding) -> Finding:
    hit.excerpt, hit.detail = (safe_excerpt(hit.path, text) for text in (hit.excerpt, hit.detail))
    return hit


def replay(gene: Gene) -> Replay:
    """Not saved yet. It reads the repository as it was last fetched."""
    compiled = compile_checks({0: gene.wording.definition or {}})
    found = Replay(project=gene.project, gene=gene)
    _replay_commands(gene, compiled, found)
    if gene.project.repository:
        with suppress(RepositoryUnreadable, GitError):  # The gate's own result names the fault.
            _replay_commits(read_repository(gene.project), compiled, found)
    return found


def _replay_commits(root: str, compiled: CompiledChecks, found: Replay) -> None:
    history = replay_commits(root, compiled)
    found.commits, found.stopped_commits = history.commits, len(history.hits)
    for commit, hits in islice(history.hits.items(), REPLAYED_HITS_KEPT):
        hit = _filtered(hits[0])
        subject = safe_excerpt("", history.subjects[commit])[:200]
        where: dict[str, Any] = {"path": hit.path, "line": hit.line, "excerpt": hit.excerpt}
        found.hits.append({"commit": commit[:12], "subject": subject, **where})


def _replay_commands(gene: Gene, compiled: CompiledChecks, found: Replay) -> None:
    if not concerns(compiled, "command"):
        return
    turns = Turn.objects.filter(project=gene.project_id, erased="").order_by("-pk")
    if gene.personal:
        turns = turns.filter(conversation__person=gene.owner_id)
    recorded = (
        (turn, place, command)
        for turn, commands in turns.values_list("pk", "commands")[:REPLAYED_TURNS]
        for place, command in enumerate(commands)
    )
    is_stopped = cache(lambda command: bool(run_checks(compiled, Command(command)).hits))
    for turn, place, command in islice(recorded, REPLAYED_COMMANDS):
        found.commands += 1
        if is_stopped(command):
            found.stopped_commands.append([turn, place])
