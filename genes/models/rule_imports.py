"""The lines of rule files, from their import until they leave those files."""

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q

from genes.models.genes import Gene
from learning.models import ProjectRow


class ImportedLine(ProjectRow):
    class State(models.TextChoices):
        READING = "reading", "Being read"
        WAITING = "waiting", "Waits for a choice"
        CHOSEN = "chosen", "Chosen"
        LEFT_OUT = "left_out", "Left out"

    person = models.ForeignKey(User, models.PROTECT, related_name="+")
    personal = models.BooleanField(
        help_text="It is from a private file, and only its person sees it."
    )
    digest = models.CharField(max_length=64, help_text="Of its text, its paths and its audience.")
    text = models.TextField()
    paths = models.JSONField(default=list, blank=True)
    files = models.JSONField(default=list, blank=True, help_text="Empty once it has left them all.")
    state = models.CharField(max_length=10, choices=State, default=State.READING)
    is_instruction = models.BooleanField(default=False, help_text="If not, it only describes.")
    drafts = models.JSONField(default=list, blank=True, help_text="The genes that it would become.")
    genes = models.ManyToManyField(Gene, blank=True, related_name="imported_lines")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_imported_line", fields=["project", "digest"])
        ]

    @staticmethod
    def seen_by(person: User) -> Q:
        return Q(personal=False) | Q(person=person)
