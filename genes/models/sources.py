from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from genes.models.conversations import Conversation, Erased, Message
from genes.models.genes import Gene
from learning.models import ProjectRow


class Source(ProjectRow):
    """Something that a gene stands on: a person's words, or the turn that an author read."""

    gene = models.ForeignKey(Gene, models.CASCADE, related_name="sources")
    person = models.ForeignKey(User, models.PROTECT)
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, blank=True)
    message = models.ForeignKey(
        Message, models.CASCADE, null=True, blank=True, related_name="sources"
    )
    quote = models.TextField(blank=True)
    shared = models.BooleanField(default=False, help_text="Teammates may see the quote.")
    incident = models.JSONField(null=True, blank=True)
    said_at = models.DateTimeField(default=timezone.now)
    teaches = models.BooleanField(default=True, help_text="Its person is one of the teachers.")
    gave_words = models.BooleanField(default=True, help_text="The gene was worded from it.")
    repeat = models.BooleanField(
        default=False, help_text="It was said again although the gene already reached its person."
    )
    reminded = models.BooleanField(default=False)
    erased = models.CharField(max_length=10, choices=Erased, blank=True)

    @classmethod
    def quoting(cls, message: Message, quote: str) -> "Source":
        """An unsaved one. Only what was said to the team starts as shared."""
        return cls(
            person=message.person,
            conversation=message.conversation,
            message=message,
            quote=quote,
            said_at=message.said_at,
            shared=message.explicit,
        )

    def quote_for(self, person: User | None) -> str:
        return self.quote if self.shared or (person and person.pk == self.person_id) else ""

    def copy(self, **changes: object) -> "Source":
        """An unsaved copy for another gene, so that erasure finds that gene too."""
        kept = {field.attname: getattr(self, field.attname) for field in self._meta.fields}
        return Source(**kept | {"id": None, "gene_id": None} | changes)
