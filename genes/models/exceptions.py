"""Where a rule was set aside or doubted. The gene may be a followed one, so filter by project."""

from django.contrib.auth.models import User
from django.db import models

from genes.models.conversations import Conversation, Message
from genes.models.genes import Gene
from genes.models.revisions import Revision
from learning.models import ProjectRow


class RuleException(ProjectRow):
    """Its `created_at` is when the person said it."""

    class Kind(models.TextChoices):
        ALLOW = "allow", "Allowed a hit"
        PAUSE = "pause", "Paused"
        RESUME = "resume", "Resumed"
        EXEMPT_FILE = "exempt_file", "Exempted a file"
        EXEMPT_LINE = "exempt_line", "Exempted a line"

    kind = models.CharField(max_length=12, choices=Kind)
    person = models.ForeignKey(User, models.PROTECT, related_name="+")
    gene = models.ForeignKey(
        Gene, models.CASCADE, null=True, blank=True, related_name="+", help_text="Null for all."
    )
    until = models.DateTimeField(null=True, blank=True, help_text="When a pause ends.")
    revision = models.ForeignKey(
        Revision, models.CASCADE, null=True, blank=True, help_text="The edit that exempts."
    )

    class Meta:
        indexes = [models.Index(fields=["project", "person", "created_at"])]


class Dispute(ProjectRow):
    """An agent says that a hit was wrong. It changes nothing but what reviewers see."""

    gene = models.ForeignKey(Gene, models.CASCADE, related_name="+")
    person = models.ForeignKey(User, models.PROTECT, related_name="+")
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, blank=True)
    message = models.ForeignKey(Message, models.CASCADE, null=True, blank=True)
    reason = models.TextField(blank=True, help_text="Empty once erased or expired.")
