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


class FollowingChange(ProjectRow):
    """A project was followed or unfollowed or, with a gene, that gene was switched on or off."""

    generation = models.PositiveIntegerField(help_text="The first in which it holds.")
    origin = models.ForeignKey(Project, models.CASCADE, related_name="+")
    gene = models.ForeignKey(Gene, models.CASCADE, null=True, blank=True, related_name="+")
    on = models.BooleanField()
