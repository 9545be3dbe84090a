"""The rows behind each figure of System evolution."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.http import QueryDict
from django.urls import reverse

from genes.models import Gene, Hit, Source, SystemRecord, Wording
from learning.models import Job, Judgment, Project
from learning.pipeline.models import Candidate
from learning.pipeline.vocabulary import Status
from learning.templatetags.pages import words
from learning.views.pages import fetch, number

FAILED_STATUSES = (
    Status.EVALUATION_FAILED,
    Status.REJECTED,
    Status.APPROVAL_DENIED,
    Status.ACTIVATION_FAILED,
    Status.TIMED_OUT,
)
FAILURE_FIELDS = {"failed-genes": "cause", "failed-candidates": "status", "failed-jobs": "name"}


class Cell(NamedTuple):
    text: object
    url: str = ""


@dataclass(frozen=True)
class Listing:
    """`filters` maps a parameter of the URL to the field that it must equal."""

    title: str
    columns: tuple[str, ...]
    rows: Callable[[QuerySet[Project]], QuerySet[Any]]
    cells: Callable[[Any], list[Cell]]
    related: tuple[str, ...] = ()
    filters: dict[str, str] = field(default_factory=dict)

    def narrow(
        self, rows: QuerySet[Any], asked: QueryDict, projects: QuerySet[Project]
    ) -> QuerySet[Any]:
        values = {name: asked[name] for name in self.filters if asked.get(name)}
        if "like" in values:
            # A rule is named by one of its genes, which keeps its words out of URLs and logs.
            visible = Wording.objects.filter(project__in=projects)
            values["like"] = fetch(visible, gene=number(asked, "like")).sentence
        return rows.filter(**{self.filters[name]: value for name, value in values.items()})


def corrections() -> QuerySet[Source]:
    """A repeat is kept with the rule that it repeats, so its retired copy is not counted again."""
    said = Source.objects.filter(teaches=True, message__isnull=False)
    return said.exclude(gene__cause=Gene.Cause.DUPLICATE)


def catches() -> QuerySet[Hit]:
    return Hit.objects.filter(turn__isnull=False)


def judgments(projects: QuerySet[Project]) -> QuerySet[Judgment]:
    return Judgment.objects.filter(project__in=projects).order_by("-pk")


def system_records(projects: QuerySet[Project]) -> QuerySet[SystemRecord]:
    return SystemRecord.objects.filter(project__in=projects).order_by("-last_at")


def _within(rows: Callable[[], QuerySet[Any]]) -> Callable[[QuerySet[Project]], QuerySet[Any]]:
    return lambda projects: rows().filter(project__in=projects).order_by("-pk")


def _rule(project: Project, gene: Gene) -> Cell:
    return Cell(gene.sentence, reverse("gene", args=[project.slug, gene.pk]))


def _judgment_cells(row: Judgment) -> list[Cell]:
    kind, _, pk = row.subject.partition(":")
    url = reverse("gene", args=[row.project.slug, pk]) if kind == "gene" and pk.isdecimal() else ""
    probability = "" if row.probability is None else f" ({row.probability:.2f})"
    return [
        Cell(words(row.question)),
        Cell(f"{kind} {pk}", url),
        Cell(f"{row.get_answer_display()}{probability}"),
        Cell(row.model),
        Cell(f"{row.milliseconds:,.0f} ms"),
    ]


LISTINGS = {
    "corrections": Listing(
        "Corrections",
        ("Rule", "From", "Repeat"),
        _within(corrections),
        lambda row: [
            _rule(row.project, row.gene),
            Cell(row.person),
            Cell("Yes" if row.repeat else "No"),
        ],
        related=("gene__wording", "person"),
        filters={"like": "gene__wording__sentence"},
    ),
    "catches": Listing(
        "Catches",
        ("Rule", "Where", "Verdict"),
        _within(catches),
        lambda row: [_rule(row.project, row.gene), Cell(row.path), Cell(row.get_verdict_display())],
        related=("gene__wording",),
    ),
    "judgments": Listing(
        "The judge's records",
        ("Question", "About", "Answer", "Judge", "Took"),
        judgments,
        _judgment_cells,
        filters={"question": "question", "answer": "answer", "model": "model"},
    ),
    "system-records": Listing(
        "System records",
        ("Fault", "Of", "Times"),
        system_records,
        lambda row: [Cell(row.summary), Cell(row.get_origin_display()), Cell(row.count)],
    ),
    "failed-genes": Listing(
        "Genes that did not pass",
        ("Rule", "Cause"),
        _within(lambda: Gene.objects.filter(state=Gene.State.DID_NOT_PASS)),
        lambda row: [_rule(row.project, row), Cell(row.get_cause_display())],
        related=("wording",),
        filters={"cause": "cause"},
    ),
    "failed-candidates": Listing(
        "Candidates that failed",
        ("Candidate", "Status", "Reason"),
        _within(lambda: Candidate.objects.filter(status__in=FAILED_STATUSES)),
        lambda row: [
            Cell(
                f"{row.target} {row.artifact}",
                reverse("run", args=[row.project.slug, row.target.name, row.run_id]),
            ),
            Cell(row.get_status_display()),
            Cell(row.reason),
        ],
        related=("target", "artifact"),
        filters={"cause": "status"},
    ),
    "failed-jobs": Listing(
        "Background jobs that gave up",
        ("Job", "Cause"),
        _within(lambda: Job.objects.filter(state=Job.State.FAILED)),
        lambda row: [Cell(row), Cell(row.cause)],
        filters={"cause": "name"},
    ),
}
