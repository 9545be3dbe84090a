"""What is known about one gene, for its node and for its approval."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from genes.actions.approval_subject import displacing
from genes.language.comparison import similarities
from genes.models import (
    Dispute,
    Entry,
    GateResult,
    Gene,
    Hit,
    Invitation,
    Revision,
    Rivalry,
    RuleException,
    Source,
)
from genes.queries import trial
from genes.queries.exceptions import disputes_of, exceptions_to, pauses_of
from genes.queries.figures import Scope, hit_counts, per_day
from genes.queries.invitations import (
    answerable_invitations,
    choices_of,
    question_of,
    with_subjects,
)
from genes.queries.replay import ReplaySummary, replay_of
from genes.views.wording import definition_of, full_text, in_plain_words, source_text
from learning import audit
from learning.accounts.access import Actor
from learning.approvals import diffs
from learning.judge.asking import has_model_judge
from learning.models import Approval, AuditEntry, Project
from learning.views.charts import Chart, time_chart

Outcome = GateResult.Outcome
RECENT = 10
HISTORY = 30
LINEAGE = 10
# In a small project, even the nearest rule can be about something else altogether.
ALIKE = 0.2
DAYS_BEFORE, MAX_DAYS = 14, 120
PASSED = {Outcome.PASSED.value: True, Outcome.FAILED.value: False}


def names_of(entries: Iterable[Entry]) -> dict[int, str]:
    people = {person for entry in entries for person in entry.only_for + entry.except_for}
    return dict(User.objects.filter(pk__in=people).values_list("pk", "username"))


def reach_of(entry: Entry | None, names: dict[int, str]) -> str:
    if entry is None or not entry.in_force:
        return "nobody"
    people = ", ".join(
        names.get(person, "a former member") for person in entry.only_for + entry.except_for
    )
    if entry.everyone:
        return f"everyone but {people}" if people else "everyone"
    return f"{people} only" if people else "nobody"


@dataclass(frozen=True)
class Gate:
    name: str
    passed: bool | None
    outcome: str
    detail: str = ""


@dataclass(frozen=True)
class Question:
    invitation: Invitation
    text: str
    choices: dict[str, str]


@dataclass
class Exceptions:
    """Where a gene was set aside or doubted in one project, which need not be its own."""

    gene: Gene
    project: Project
    viewer: Actor

    @cached_property
    def made(self) -> list[RuleException]:
        return list(exceptions_to(self.gene, self.project)[:RECENT])

    @cached_property
    def disputes(self) -> list[Dispute]:
        return list(disputes_of(self.gene, self.project)[:RECENT])

    @cached_property
    def paused_until(self) -> datetime | None:
        pauses = pauses_of(self.project, self.viewer.user, [self.gene.pk])
        return None if self.gene.locked else pauses.get(self.gene.pk)


@dataclass
class Evidence:
    """Each part is read only if the template shows it."""

    gene: Gene
    viewer: Actor

    @property
    def scope(self) -> Scope:
        return Scope(self.viewer, [self.gene.project])

    @cached_property
    def definition(self) -> dict[str, Any] | None:
        return definition_of(self.gene)

    @cached_property
    def in_plain_words(self) -> str:
        return in_plain_words(self.gene)

    @property
    def source_text(self) -> str:
        return source_text(self.gene.wording.definition)

    @cached_property
    def sources(self) -> list[Source]:
        """Those that this viewer may read, or might have read before they were erased."""
        readable = self.gene.sources.filter(Q(shared=True) | Q(person=self.scope.person))
        return list(readable.select_related("person").order_by("pk")[:RECENT])

    @property
    def has_private_quotes(self) -> bool:
        others = self.gene.sources.filter(shared=False).exclude(person=self.scope.person)
        return others.exclude(quote="").exists()

    @cached_property
    def reach(self) -> str:
        entry = self.gene.entry
        return reach_of(entry, names_of([entry] if entry else []))

    @cached_property
    def ancestors(self) -> list[Gene]:
        line, parent = list[Gene](), self.gene.parent_id
        genes = self.scope.genes().select_related("wording")
        while parent and len(line) < LINEAGE and (older := genes.filter(pk=parent).first()):
            line.append(older)
            parent = older.parent_id
        return line

    @cached_property
    def successors(self) -> list[Gene]:
        later = self.scope.genes().filter(parent=self.gene).exclude(cause=Gene.Cause.DUPLICATE)
        return list(later.select_related("wording").order_by("-pk")[:RECENT])

    @cached_property
    def displaced(self) -> list[Gene]:
        rivals = self.scope.genes().filter(pk__in=displacing(self.gene.pk).values("rival"))
        return list(rivals.select_related("wording").order_by("pk"))

    @cached_property
    def look_alikes(self) -> list[Gene]:
        alike = self.scope.genes().live().filter(look_alikes=self.gene)
        if not (nearest := list(alike.select_related("wording").order_by("pk")[:RECENT])):
            return []
        scores = similarities(self.gene.sentence, [gene.sentence for gene in nearest])
        return [gene for gene, score in zip(nearest, scores, strict=True) if score >= ALIKE]

    @property
    def difference(self) -> diffs.Diff:
        before = "\n\n".join(full_text(rival.draft()) for rival in self.displaced)
        return diffs.compare(before, full_text(self.gene.draft()) if self.gene.has_words else "")

    @cached_property
    def revisions(self) -> list[tuple[Revision, int | None]]:
        """Its edits, newest first, each with the approval that it waits for."""
        edits = list(self.gene.revisions.select_related("person").order_by("-number")[:RECENT])
        waiting = Approval.objects.filter(
            subject_kind="revision", subject_id__in=[edit.pk for edit in edits], state="open"
        )
        approvals = dict(waiting.values_list("subject_id", "pk"))
        return [(edit, approvals.get(edit.pk)) for edit in edits]

    @cached_property
    def challengers(self) -> list[Rivalry]:
        rivalries = self.scope.rows(Rivalry, "challenger").filter(rival=self.gene, open=True)
        return list(rivalries.select_related("challenger__wording")[:RECENT])

    @cached_property
    def questions(self) -> list[Question]:
        """Its open questions, with the answers that this viewer may give."""
        about_it = Q(gene=self.gene) | Q(rivalry__rival=self.gene)
        asked = self.scope.invitations().filter(about_it, state=Invitation.State.OPEN)
        own = answerable_invitations(self.viewer).filter(about_it)
        own_ids = set(own.values_list("pk", flat=True))
        return [
            Question(i, question_of(i), choices_of(i) if i.pk in own_ids else {})
            for i in with_subjects(asked).order_by("pk")[:RECENT]
        ]

    @cached_property
    def replay(self) -> ReplaySummary | None:
        return replay_of(self.gene, self.scope.person)

    @cached_property
    def hit_counts(self) -> dict[str, int]:
        return self.gene.hits.aggregate(**hit_counts())

    @cached_property
    def turns(self) -> dict[str, int]:
        return self.gene.observations.filter(relevant="yes").aggregate(
            kept=Count("pk", filter=Q(followed="yes")),
            broken=Count("pk", filter=Q(followed="no")),
        )

    @cached_property
    def recent_hits(self) -> list[Hit]:
        return list(self.gene.hits.order_by("-pk")[:RECENT])

    @cached_property
    def corrections(self) -> list[datetime]:
        """When people corrected this, in its own wording or an earlier one."""
        said = self.scope.corrections().filter(gene__in=[self.gene, *self.ancestors])
        return list(dict(said.values_list("message", "said_at")).values())

    @cached_property
    def repeats(self) -> int:
        return self.gene.sources.filter(repeat=True).count()

    @property
    def chart(self) -> Chart:
        began = self.gene.created_at.date()
        series: dict[str, dict[date, float]] = {}
        if self.gene.is_check:
            series["Catches"] = per_day(self.scope.catches().filter(gene=self.gene))
        else:
            series["Followed"] = per_day(
                self.gene.observations.filter(relevant="yes", followed="yes")
            )
        series["Corrections"] = dict(Counter(moment.date() for moment in self.corrections))
        days = min((timezone.localdate() - began).days + DAYS_BEFORE, MAX_DAYS)
        title = "Corrections before and after it was learned"
        return time_chart(
            title, series, days=days, markers=[(began, str(began))], marker_key="Learned"
        )

    @cached_property
    def gates(self) -> list[Gate]:
        results = {result.number: result for result in self.gene.gates.all()}
        pending = "Not reached" if self.gene.ended else "Waiting"
        gates = [
            Gate(name, PASSED.get(r.outcome), r.get_outcome_display(), r.detail)
            if (r := results.get(number))
            else Gate(name, None, pending)
            for number, name in GateResult.NAMES.items()
        ]
        return [*gates, self._trial(pending)]

    def _trial(self, pending: str) -> Gate:
        gene, name = self.gene, "Trial in use"
        if gene.earned:
            return Gate(name, True, "Earned activation")
        if not gene.in_force:
            return Gate(name, None, "Ended" if gene.ended and gene.entry else pending)
        if not gene.is_check and not has_model_judge():
            alone = "No model judge is configured, so only Right can confirm a text rule."
            return Gate(name, None, "Running", alone)
        what = "catches confirmed as real" if gene.is_check else "turns that followed it"
        progress = f"{trial.counted(gene)} of {trial.SET_SIZE} {what}. Right earns it at once."
        return Gate(name, None, "Running", progress)

    @property
    def history(self) -> QuerySet[AuditEntry]:
        return audit.history(self.gene).reverse()[:HISTORY]
