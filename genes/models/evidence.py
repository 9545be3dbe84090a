"""What happened in real work. Excerpts expire; the counts stay."""

import hashlib

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from genes.models.conversations import Conversation, Erased, Message
from genes.models.genes import Gene
from learning.models import Judgment, ProjectRow


class GeneSet(ProjectRow):
    """Gene ids, stored once for all the turns that name the same ones."""

    digest = models.CharField(max_length=20, primary_key=True)
    genes = models.JSONField()

    @classmethod
    def of(cls, project_id: int, genes: set[int]) -> "GeneSet":
        ids = sorted(genes)
        digest = hashlib.blake2b(str(ids).encode(), digest_size=10).hexdigest()
        return cls(project_id=project_id, digest=digest, genes=ids)


def _gene_set(help_text: str) -> "models.ForeignKey[GeneSet | None]":
    """With no index, which would double a turn's size. Only a set that no turn names is deleted."""
    return models.ForeignKey(
        GeneSet,
        models.DO_NOTHING,
        null=True,
        blank=True,
        related_name="+",
        db_index=False,
        db_constraint=False,
        help_text=help_text,
    )


class Turn(ProjectRow):
    GENE_SETS = ("in_context", "told", "checks_run", "checks_unread")

    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="turns", db_index=False
    )
    key = models.CharField(max_length=200)
    message = models.ForeignKey(Message, models.CASCADE, null=True, blank=True)
    generation = models.PositiveIntegerField(null=True, blank=True)
    duty = models.ForeignKey("Duty", models.SET_NULL, null=True, blank=True, related_name="turns")
    in_context = _gene_set("What its conversation had been told by then.")
    told = _gene_set("What was told in this turn.")
    checks_run = _gene_set("The checks whose trigger matched.")
    checks_unread = _gene_set("The checks that could not read a file.")
    omissions = models.PositiveIntegerField(default=0, help_text="Rules that found no room.")
    reply = models.TextField(blank=True)
    diff = models.TextField(blank=True)
    commands = models.JSONField(default=list, blank=True)
    written = models.JSONField(default=list, blank=True, help_text="The paths that it wrote.")
    corrected = models.BooleanField(default=False, help_text="The next message corrected it.")
    concluded = models.BooleanField(default=False, help_text="Its reply was searched for a lesson.")
    erased = models.CharField(max_length=10, choices=Erased, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "created_at"]),
            models.Index(name="turns_in_order", fields=["conversation", "id"]),
        ]
        constraints = [models.UniqueConstraint(name="one_turn", fields=["conversation", "key"])]

    def genes_in(self, field: str) -> set[int]:
        found: GeneSet | None = getattr(self, field)
        return set(found.genes if found else ())

    def extend(self, field: str, genes: set[int]) -> GeneSet:
        """The new set is not saved yet."""
        extended = GeneSet.of(self.project_id, self.genes_in(field) | genes)
        setattr(self, field, extended)
        return extended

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


class BaseHit(ProjectRow):
    class Outcome(models.TextChoices):
        FIXED = "fixed", "Fixed"
        LEFT = "left", "Left"
        DISPUTED = "disputed", "Disputed by the agent"
        ALLOWED = "allowed", "Allowed by the person"

    key = models.CharField(max_length=200, blank=True)
    path = models.CharField(max_length=1000, blank=True)
    line = models.PositiveIntegerField(default=0)
    excerpt = models.TextField(blank=True)
    outcome = models.CharField(max_length=8, choices=Outcome, blank=True)

    class Meta:
        abstract = True


class Hit(BaseHit):
    """A catch in a turn or, with no turn, a problem in the repository's existing files."""

    class Verdict(models.TextChoices):
        REAL = "real", "Real"
        FALSE = "false", "False alarm"
        UNSURE = "unsure", "Not confirmed"

    class Reaction(models.TextChoices):
        ACCEPTED = "accepted", "Went on"
        ELSEWHERE = "elsewhere", "Went on in another conversation"
        OBJECTED = "objected", "Objected"

    ACCEPTED = (Reaction.ACCEPTED, Reaction.ELSEWHERE)

    gene = models.ForeignKey(Gene, models.CASCADE, related_name="hits")
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, blank=True, related_name="hits")
    reaction = models.CharField(
        max_length=10, choices=Reaction, blank=True, help_text="The person's message after a fix."
    )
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
            models.Index(
                name="fixed", fields=["project", "reaction"], condition=Q(outcome="fixed")
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_hit", fields=["turn", "key"], condition=Q(turn__isnull=False)
            )
        ]


class FollowedHit(BaseHit):
    """A catch by another project's gene. It is kept apart, so that it cannot be seen from there."""

    gene = models.ForeignKey(Gene, models.CASCADE, related_name="+")
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(name="one_followed_hit", fields=["turn", "key"])]


class Replay(ProjectRow):
    """What a guard would have stopped in recent commits, and among the commands on record."""

    gene = models.OneToOneField(Gene, models.CASCADE, related_name="replay")
    commits = models.PositiveIntegerField(default=0)
    stopped_commits = models.PositiveIntegerField(default=0)
    hits = models.JSONField(default=list, blank=True)
    commands = models.PositiveIntegerField(default=0)
    stopped_commands = models.JSONField(
        default=list, blank=True, help_text="Each is a turn and a place in it, never the words."
    )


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
