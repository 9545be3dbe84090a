"""The author that needs no model."""

from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from genes.authoring.base import Comparison, Context, Findings, Proposal, Reading
from genes.gates.repository import languages_of
from genes.language import author, comparison
from genes.language.draft import Draft
from learning.judge.asking import has_model_judge
from learning.models import Project


class BuiltInAuthor:
    """It reads what people state outright, and draws no conclusions of its own."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.faults: list[str] = []

    def read(self, context: Context, *, is_rule: bool) -> Reading:
        is_vouched_for = context.marked or has_model_judge()
        drafts = self._write(context.text, context.now, marked=is_vouched_for) if is_rule else []
        return Reading([Proposal(draft, personal=True) for draft in drafts])

    def _write(self, text: str, now: datetime, *, marked: bool) -> list[Draft]:
        languages = languages_of(self.project)
        return author.draft_genes(text, languages=languages, explicit=marked, now=now)

    def merge(self, old: Draft, new: Draft) -> Draft | None:
        return comparison.merge(old, new)

    def harden(self, rule: Draft, violations: Sequence[str]) -> Draft | None:
        drafts = self._write(rule.sentence, timezone.now(), marked=True)
        return next((draft for draft in drafts if draft.definition), None)

    def conclude(self, reply: str) -> Draft | None:
        return None

    def compare(self, evidence: Comparison) -> Findings:
        return Findings()
