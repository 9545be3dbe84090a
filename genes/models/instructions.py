from django.contrib.auth.models import User
from django.db import models

from learning.models import ProjectRow


class Instructions(ProjectRow):
    """The rules in one instruction file, such as AGENTS.md, of one person's checkout."""

    person = models.ForeignKey(User, models.PROTECT)
    checkout = models.CharField(max_length=200, default="")
    file = models.CharField(max_length=200, default="")
    rules = models.JSONField(default=list)
    restated_genes = models.JSONField(default=list)

    class Meta:
        verbose_name_plural = "instructions"
        constraints = [
            models.UniqueConstraint(
                name="one_instruction_file", fields=["project", "person", "checkout", "file"]
            )
        ]
