"""A gene's edits. The words in force are in its `Wording`; a revision holds all the others."""

from dataclasses import replace
from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from pydantic import TypeAdapter

from genes.language.draft import Draft
from genes.models.conversations import Conversation, Erased, Message
from genes.models.genes import Gene
from learning.models import ProjectRow

_DRAFT = TypeAdapter(Draft)


def words_of(draft: Draft) -> dict[str, Any]:
    words: dict[str, Any] = _DRAFT.dump_python(replace(draft, quote=""), mode="json")
    return words


def draft_of(words: dict[str, Any]) -> Draft:
    return _DRAFT.validate_python(words)


class Revision(ProjectRow):
    """The first is stored with the second, so a gene that was never edited has none."""

    class State(models.TextChoices):
        VERIFYING = "verifying", "Verifying"
        WAITING = "waiting", "Waits for an admin's approval"
        STAGED = "staged", "Staged: this project's mode lets no new rule reach an agent"
        CURRENT = "current", "Current"
        REPLACED = "replaced", "Replaced"
        UNDONE = "undone", "Undone"
        WITHDRAWN = "withdrawn", "Withdrawn"
        DID_NOT_PASS = "did_not_pass", "Did not pass"

    class Authority(models.TextChoices):
        SIGNED_IN = "signed_in", "A signed-in person"
        PERSON = "person", "A person's token, or their agent on their words"
        AGENT = "agent", "An agent by itself"

    PENDING = (State.VERIFYING, State.WAITING, State.STAGED)

    gene = models.ForeignKey(Gene, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    state = models.CharField(max_length=12, choices=State, default=State.VERIFYING)
    detail = models.TextField(blank=True, help_text="Why it did not come into force.")
    words = models.JSONField(null=True, blank=True, help_text="Null while current, or if erased.")
    person = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    authority = models.CharField(max_length=10, choices=Authority, blank=True)
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, blank=True)
    message = models.ForeignKey(Message, models.CASCADE, null=True, blank=True)
    quote = models.TextField(blank=True, help_text="Only its person sees it.")
    erased = models.CharField(max_length=10, choices=Erased, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_revision", fields=["gene", "number"]),
            models.UniqueConstraint(
                name="one_current_revision", fields=["gene"], condition=Q(state="current")
            ),
        ]

    @property
    def pending(self) -> bool:
        return self.state in self.PENDING

    def draft(self) -> Draft | None:
        """None if its words were erased."""
        if self.state == self.State.CURRENT and self.gene.has_words:
            return self.gene.draft()
        return draft_of(self.words) if self.words else None

    def quote_for(self, person: User | None) -> str:
        return self.quote if person and person.pk == self.person_id else ""
