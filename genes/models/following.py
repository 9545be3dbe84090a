"""One project takes what is active for everyone in another."""

from django.db import models
from django.db.models import F, Q

from genes.models.genes import Gene
from learning.models import Project, ProjectRow


class Following(ProjectRow):
    origin = models.ForeignKey(Project, models.CASCADE, related_name="followers")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_following", fields=["project", "origin"]),
            models.CheckConstraint(name="follows_another", condition=~Q(project=F("origin"))),
        ]


class SwitchedOff(ProjectRow):
    """A followed gene that does not hold in this project, nor in those that follow it."""

    gene = models.ForeignKey(Gene, models.CASCADE, related_name="+")

    class Meta:
        verbose_name_plural = "switched-off genes"
        constraints = [models.UniqueConstraint(name="one_switch", fields=["project", "gene"])]
