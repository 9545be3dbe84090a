from django.contrib.auth.models import User
from django.db import models

from learning.models import ProjectRow


class Instructions(ProjectRow):
    """The rules in a person's AGENTS.md and its kin.

    They are kept per person, so that one checkout's file cannot mute a rule for the team.
    """

    person = models.ForeignKey(User, models.PROTECT)
    rules = models.JSONField(default=list)
    restated_genes = models.JSONField(default=list)

    class Meta:
        verbose_name_plural = "instructions"
        constraints = [
            models.UniqueConstraint(name="one_set_of_instructions", fields=["project", "person"])
        ]
