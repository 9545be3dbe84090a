"""Generations freeze which genes reach whom. The words live elsewhere, where erasure finds them."""

import uuid
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import models

from genes.models.genes import Gene
from learning.immutability import immutable
from learning.models import Project, ProjectRow


class Tree(models.Model):
    """The moving head of a project's tree."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True)
    generation = models.PositiveIntegerField(default=0)
    edition = models.UUIDField(
        default=uuid.uuid4, help_text="Changes whenever clients must fetch their view again."
    )
    erasures = models.PositiveIntegerField(
        default=0, help_text="When it changes, clients drop their older views too."
    )
    last_compared_turn = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"tree of project {self.pk}"

    @classmethod
    def of(cls, project: Project) -> "Tree":
        return cls.objects.get_or_create(project=project)[0]

    @classmethod
    def outdate_views(cls, project: Project, *, erased: bool = False) -> None:
        erasures = models.F("erasures") + int(erased)
        cls.objects.filter(project=project).update(edition=uuid.uuid4(), erasures=erasures)


@immutable()
class Generation(ProjectRow):
    number = models.PositiveIntegerField()
    person = models.ForeignKey(User, models.PROTECT, null=True, blank=True)
    reason = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_generation", fields=["project", "number"])]

    def __str__(self) -> str:
        return f"generation {self.number}"


class Reach(NamedTuple):
    """Everyone except some people, or only some people."""

    everyone: bool
    only_for: list[int]
    except_for: list[int]

    def includes(self, person_id: int | None) -> bool:
        """None stands for the team as a whole, as in an export."""
        return person_id not in self.except_for if self.everyone else person_id in self.only_for


@immutable()
class Entry(ProjectRow):
    """Whom a gene reaches from this generation on, until a later entry for the same gene."""

    generation = models.ForeignKey(Generation, models.CASCADE, related_name="entries")
    gene = models.ForeignKey(Gene, models.CASCADE, related_name="entries")
    state = models.CharField(max_length=12, choices=Gene.State)
    everyone = models.BooleanField()
    only_for = models.JSONField(default=list, blank=True)
    except_for = models.JSONField(default=list, blank=True)
    held = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=1)

    class Meta:
        verbose_name_plural = "entries"
        constraints = [models.UniqueConstraint(name="one_entry", fields=["generation", "gene"])]

    @property
    def in_force(self) -> bool:
        return self.state in Gene.IN_FORCE

    @property
    def reach(self) -> Reach:
        return Reach(self.everyone, self.only_for, self.except_for)

    @property
    def content(self) -> tuple[str, Reach, bool, int]:
        return self.state, self.reach, self.held, self.revision

    def reaches(self, person_id: int) -> bool:
        return self.in_force and self.reach.includes(person_id)
