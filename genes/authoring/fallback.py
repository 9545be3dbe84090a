"""The author that needs no model."""

from collections.abc import Mapping, Sequence
from typing import Any

from genes.authoring.base import Comparison, Findings
from genes.gates.repository import languages_of
from genes.language import author, comparison
from genes.language.draft import Draft
from learning.models import Project


class BuiltInAuthor:
    """It reads what people state outright, and draws no conclusions of its own."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.faults: list[str] = []

    def write(self, text: str, incident: Mapping[str, Any] | None) -> list[Draft]:
        return author.draft_genes(text, languages=languages_of(self.project))

    def merge(self, old: Draft, new: Draft) -> Draft | None:
        return comparison.merge(old, new)

    def harden(self, rule: Draft, violations: Sequence[str]) -> Draft | None:
        return next((draft for draft in self.write(rule.sentence, None) if draft.definition), None)

    def conclude(self, reply: str) -> Draft | None:
        return None

    def compare(self, evidence: Comparison) -> Findings:
        return Findings()
