import re

from django.db import models

from genes.language.skill_format import hash_of
from learning.immutability import immutable
from learning.models import ProjectRow


@immutable(except_for=("enabled", "last_loaded_at"))
class Skill(ProjectRow):
    """One of the project's own skills, which its rules fill, or an imported one with its files."""

    number = models.PositiveIntegerField()
    title = models.CharField(max_length=64)
    description = models.CharField(max_length=1024)
    files = models.JSONField(default=dict, blank=True)
    source_hash = models.CharField(max_length=64, blank=True)
    enabled = models.BooleanField(default=True)
    last_loaded_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_skill", fields=["project", "number"])]

    def __str__(self) -> str:
        return self.title

    @property
    def imported(self) -> bool:
        return bool(self.source_hash)

    @property
    def intact(self) -> bool:
        return hash_of(self.files) == self.source_hash

    @property
    def name(self) -> str:
        """The folder that hosts load. It never changes, so no prompt cache is invalidated."""
        if self.imported:
            return self.title
        words = re.findall(r"[a-z0-9]+", self.project.slug[:40])
        return "-".join([*words, "practices", str(self.number)])
