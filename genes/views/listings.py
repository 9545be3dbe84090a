"""The rows behind each figure of System evolution."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import CharField, QuerySet, Value
from django.db.models.functions import Cast, Concat
from django.http import QueryDict
from django.urls import reverse

from genes.models import Gene, SystemRecord
from genes.queries.figures import Scope
from learning.models import Job, Judgment, Project
from learning.pipeline.models import Candidate
from learning.pipeline.vocabulary import Status
from learning.templatetags.pages import words
from learning.views.pages import fetch, number, one_of

FAILED_STATUSES = (
    Status.EVALUATION_FAILED,
    Status.REJECTED,
    Status.APPROVAL_DENIED,
    Status.ACTIVATION_FAILED,
    Status.TIMED_OUT,
)
FAILURE_FIELDS = {"failed-genes": "cause", "failed-candidates": "status", "failed-jobs": "name"}
QUESTIONS = {
    "lasting": "Is the message a lasting rule?",
    "opposite": "Do two rules contradict each other?",
    "duplicate": "Do two rules say the same?",
    "overlap": "Do two rules overlap?",
    "addresses_source": "Does the rule address what was said?",
    "one_gene": "Is the rule about one thing?",
    "no_conflict": "Does the rule agree with the others?",
    "sentence_true": "Does the sentence match the check?",
    "relevant": "Did the rule apply to the turn?",
    "followed": "Was the rule followed?",
    "real_hit": "Was the hit real?",
}


def question_in_words(name: str) -> str:
    return QUESTIONS.get(name) or words(name)


class Cell(NamedTuple):
    text: object
    url: str = ""


@dataclass(frozen=True)
class Listing:
    """`filters` maps a parameter of the URL to the field that it must equal."""

    title: str
    columns: tuple[str, ...]
    rows: Callable[[Scope], QuerySet[Any]]
    cells: Callable[[Any], list[Cell]]
    related: tuple[str, ...] = ()
    filters: dict[str, str] = field(default_factory=dict)
    not_for_staff: tuple[str, ...] = ()

    def narrow(self, scope: Scope, asked: QueryDict) -> QuerySet[Any]:
        values: dict[str, Any] = {name: asked[name] for name in self.filters if asked.get(name)}
        for name in values.keys() & {"first", "last", "gene"}:
            values[name] = number(asked, name)
        if "repeat" in values:
            values["repeat"] = one_of(asked, "repeat", {"0": False, "1": True})
        if "like" in values:
            # A rule is named by one of its genes, which keeps its words out of URLs and logs.
            values["like"] = fetch(scope.genes(), pk=number(asked, "like")).sentence
        return self.rows(scope).filter(**{self.filters[name]: v for name, v in values.items()})


def judgments(scope: Scope) -> QuerySet[Judgment]:
    hidden = scope.hidden_genes().values_list(Concat(Value("gene:"), Cast("pk", CharField())))
    visible = Judgment.objects.filter(project__in=scope.projects).exclude(subject__in=hidden)
    return visible.order_by("-pk")


def system_records(scope: Scope) -> QuerySet[SystemRecord]:
    return SystemRecord.objects.filter(project__in=scope.projects).order_by("-last_at")


def _newest_first(rows: Callable[[Scope], QuerySet[Any]]) -> Callable[[Scope], QuerySet[Any]]:
    return lambda scope: rows(scope).order_by("-pk")


def _failed_candidates(scope: Scope) -> QuerySet[Candidate]:
    return Candidate.objects.filter(project__in=scope.projects, status__in=FAILED_STATUSES)


def _failed_jobs(scope: Scope) -> QuerySet[Job]:
    return Job.objects.filter(project__in=scope.projects, state=Job.State.FAILED)


def _rule(project: Project, gene: Gene) -> Cell:
    return Cell(gene.sentence, reverse("gene", args=[project.slug, gene.pk]))


def _judgment_cells(row: Judgment) -> list[Cell]:
    kind, _, pk = row.subject.partition(":")
    url = reverse("gene", args=[row.project.slug, pk]) if kind == "gene" and pk.isdecimal() else ""
    probability = "" if row.probability is None else f" ({row.probability:.2f})"
    return [
        Cell(question_in_words(row.question)),
        Cell(f"{kind} {pk}", url),
        Cell(f"{row.get_answer_display()}{probability}"),
        Cell(row.model),
        Cell(f"{row.milliseconds:,.0f} ms"),
    ]


LISTINGS = {
    "corrections": Listing(
        "Corrections",
        ("Rule", "From", "Repeat"),
        _newest_first(Scope.corrections),
        lambda row: [
            _rule(row.project, row.gene),
            Cell(row.person),
            Cell("Yes" if row.repeat else "No"),
        ],
        related=("gene__wording", "person"),
        filters={"like": "gene__wording__sentence", "gene": "gene", "repeat": "repeat"},
    ),
    "catches": Listing(
        "Catches",
        ("Rule", "Where", "Outcome", "Verdict"),
        _newest_first(Scope.catches),
        lambda row: [
            _rule(row.project, row.gene),
            Cell(row.path),
            Cell(row.get_outcome_display()),
            Cell(row.get_verdict_display()),
        ],
        related=("gene__wording",),
        filters={"outcome": "outcome"},
        not_for_staff=("Where",),
    ),
    "judgments": Listing(
        "The judge's records",
        ("Question", "About", "Answer", "Judge", "Took"),
        judgments,
        _judgment_cells,
        filters={
            "question": "question",
            "answer": "answer",
            "model": "model",
            "first": "pk__gte",
            "last": "pk__lte",
        },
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
        _newest_first(lambda scope: scope.genes().filter(state=Gene.State.DID_NOT_PASS)),
        lambda row: [_rule(row.project, row), Cell(row.get_cause_display())],
        related=("wording",),
        filters={"cause": "cause"},
    ),
    "failed-candidates": Listing(
        "Candidates that failed",
        ("Candidate", "Status", "Reason"),
        _newest_first(_failed_candidates),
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
        _newest_first(_failed_jobs),
        lambda row: [Cell(row), Cell(row.cause)],
        filters={"cause": "name"},
    ),
}
