"""The seam between words and genes. Whoever writes a gene, it passes the same gates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from django.conf import settings
from django.utils.module_loading import import_string

from genes.gates.repository import languages_of
from genes.language import author, comparison
from genes.language.draft import Draft
from learning.models import Project


@dataclass(frozen=True)
class Comparison:
    """What periodic comparison shows an author. Rules are keyed by their gene's id."""

    corrected_turns: Sequence[str]
    clean_turns: Sequence[str]
    rules: Mapping[int, str]


@dataclass(frozen=True)
class Findings:
    skill_patches: Sequence[Draft] = ()
    system_faults: Sequence[tuple[str, str]] = ()
    """Each is an origin (host, tool or genetree) and a summary."""
    rules_without_effect: Sequence[int] = ()


class Author(Protocol):
    def write(self, text: str, incident: Mapping[str, Any] | None) -> list[Draft]:
        """One draft for each requirement in a message that is known to hold a rule."""

    def merge(self, old: Draft, new: Draft) -> Draft | None:
        """One rule with every requirement of both, or None if they must stay two."""

    def harden(self, rule: Draft, violations: Sequence[str]) -> Draft | None:
        """A guard for a text rule that keeps being broken, if a program can check it."""

    def conclude(self, reply: str) -> Draft | None:
        """The lesson in an agent's reply."""

    def compare(self, evidence: Comparison) -> Findings: ...


class BuiltInAuthor:
    """It reads what people state outright, and draws no conclusions of its own."""

    def __init__(self, project: Project) -> None:
        self.project = project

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


def author_for(project: Project) -> Author:
    if not settings.AUTHOR_MODEL:
        return BuiltInAuthor(project)
    # Imported on use: its libraries take seconds to load, and only workers need them.
    model_author: Author = import_string("genes.authoring.model.ModelAuthor")(project)
    return model_author
