"""What happened in real work. Excerpts expire; the counts stay."""

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from genes.models.conversations import Conversation, Erased, Message
from genes.models.genes import Gene
from learning.models import Judgment, ProjectRow


class Turn(ProjectRow):
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns")
    key = models.CharField(max_length=200)
    message = models.ForeignKey(Message, models.CASCADE, null=True, blank=True)
    generation = models.PositiveIntegerField(null=True, blank=True)
    duty = models.ForeignKey("Duty", models.SET_NULL, null=True, blank=True, related_name="turns")
    delivered = models.JSONField(default=list, blank=True)
    omitted = models.JSONField(default=list, blank=True)
    ran = models.JSONField(default=list, blank=True)
    unchecked = models.JSONField(default=list, blank=True)
    reply = models.TextField(blank=True)
    diff = models.TextField(blank=True)
    commands = models.JSONField(default=list, blank=True)
    written = models.JSONField(default=list, blank=True, help_text="The paths that it wrote.")
    corrected = models.BooleanField(default=False, help_text="The next message corrected it.")
    concluded = models.BooleanField(default=False, help_text="Its reply was searched for a lesson.")
    erased = models.CharField(max_length=10, choices=Erased, blank=True)

    class Meta:
        indexes = [models.Index(fields=["project", "created_at"])]
        constraints = [models.UniqueConstraint(name="one_turn", fields=["conversation", "key"])]

    @property
    def work(self) -> str:
        """What the agent did, as a model is shown it."""
        parts = {"Commands": "\n".join(self.commands), "Changes": self.diff, "Reply": self.reply}
        return "\n\n".join(f"{title}:\n{text}" for title, text in parts.items() if text)


class Observation(ProjectRow):
    """The judge's view of one text rule in one turn."""

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="observations")
    gene = models.ForeignKey(Gene, models.CASCADE, related_name="observations")
    relevant = models.CharField(max_length=6, choices=Judgment.Answer)
    followed = models.CharField(max_length=6, choices=Judgment.Answer)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_observation", fields=["turn", "gene"])]


class Hit(ProjectRow):
    """A catch in a turn or, with no turn, a problem in the repository's existing files."""

    class Verdict(models.TextChoices):
        REAL = "real", "Real"
        FALSE = "false", "False alarm"
        UNSURE = "unsure", "Not confirmed"

    gene = models.ForeignKey(Gene, models.CASCADE, related_name="hits")
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, blank=True, related_name="hits")
    key = models.CharField(max_length=200, blank=True)
    path = models.CharField(max_length=1000, blank=True)
    line = models.PositiveIntegerField(default=0)
    excerpt = models.TextField(blank=True)
    held_for = models.ForeignKey(
        User,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Whose agent is told of it once it is judged real.",
    )
    verdict = models.CharField(max_length=6, choices=Verdict, blank=True)
    judged_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")

    class Meta:
        indexes = [
            models.Index(fields=["project", "created_at"]),
            models.Index(
                name="held", fields=["held_for", "project"], condition=Q(held_for__isnull=False)
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_hit", fields=["turn", "key"], condition=Q(turn__isnull=False)
            )
        ]


class SystemRecord(ProjectRow):
    """A fault of a host, a tool or GeneTree itself, rather than of the project."""

    class Origin(models.TextChoices):
        HOST = "host", "Host"
        TOOL = "tool", "Tool"
        GENETREE = "genetree", "GeneTree"

    origin = models.CharField(max_length=10, choices=Origin)
    summary = models.CharField(max_length=500)
    count = models.PositiveIntegerField(default=1)
    last_at = models.DateTimeField(default=timezone.now)
    conversations = models.ManyToManyField(Conversation, blank=True)
