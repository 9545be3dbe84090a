"""What people's checkouts send. A message is visible to its author alone."""

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from learning.errors import Conflict
from learning.models import ProjectRow


class Erased(models.TextChoices):
    EXPIRED = "expired"
    EDITED = "edited"
    DELETED = "deleted"


class Conversation(ProjectRow):
    person = models.ForeignKey(User, models.PROTECT)
    key = models.CharField(max_length=200)
    host = models.CharField(max_length=40, blank=True)
    last_at = models.DateTimeField(default=timezone.now)
    deleted = models.BooleanField(
        default=False, help_text="Its words are gone. The row stays so that repeats add nothing."
    )

    class Meta:
        indexes = [models.Index(fields=["person", "project", "-last_at"])]
        constraints = [
            models.UniqueConstraint(name="one_conversation", fields=["project", "person", "key"])
        ]

    def require_undeleted(self) -> None:
        """Words filed under a deleted conversation would be out of their person's reach."""
        if Conversation.objects.filter(pk=self.pk, deleted=True).exists():
            raise Conflict("This conversation was deleted, so nothing more is kept from it.")

    def latest_message(self) -> "Message | None":
        return self.messages.filter(erased="").order_by("pk").last()


class Message(ProjectRow):
    class Outcome(models.TextChoices):
        NONE = "none"
        SUGGESTED = "suggested"
        LEARNED = "learned"

    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="messages", db_index=False
    )
    person = models.ForeignKey(User, models.PROTECT)
    key = models.CharField(max_length=240)
    text = models.TextField(blank=True)
    incident = models.JSONField(null=True, blank=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    explicit = models.BooleanField(default=False, help_text="It was said to the team, as a rule.")
    marked = models.BooleanField(default=False, help_text="Its author says that it is a rule.")
    invited = models.BooleanField(default=False, help_text="A reader is asked to look at it.")
    imported = models.BooleanField(default=False)
    probable = models.BooleanField(
        default=False, help_text="It looks like a rule, so the prompt hook waits for the outcome."
    )
    said_at = models.DateTimeField(default=timezone.now)
    read = models.BooleanField(default=False)
    outcome = models.CharField(max_length=10, choices=Outcome, default=Outcome.NONE)
    erased = models.CharField(max_length=10, choices=Erased, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "created_at"]),
            models.Index(name="messages_in_order", fields=["conversation", "id"]),
            # Without the project, SQLite prefers the unique index and reads all their messages.
            models.Index(
                name="suggestions", fields=["person", "project"], condition=Q(outcome="suggested")
            ),
            models.Index(name="probable", fields=["person", "said_at"], condition=Q(probable=True)),
        ]
        constraints = [
            models.UniqueConstraint(name="one_message", fields=["project", "person", "key"])
        ]

    @property
    def unconfirmed_import(self) -> bool:
        """An imported line is only a suggestion until its person says it to the team."""
        return self.imported and not self.explicit


class Receipt(ProjectRow):
    """An event that was stored, so that it counts once however often it is sent."""

    person = models.ForeignKey(User, models.PROTECT)
    key = models.CharField(max_length=200)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_receipt", fields=["project", "person", "key"])
        ]


class Checkout(ProjectRow):
    """One host in one of a person's checkouts, as last heard from."""

    COMMAND_LINE = "cli"
    """The host of a contact that no hook made. It shows a connection, but no working hooks."""

    person = models.ForeignKey(User, models.PROTECT)
    key = models.CharField(max_length=200)
    host = models.CharField(max_length=40)
    generation = models.PositiveIntegerField(null=True, blank=True)
    last_event_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_checkout", fields=["project", "person", "key", "host"]
            )
        ]
