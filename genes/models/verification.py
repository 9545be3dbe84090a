"""What the gates found: each one's result, and the older genes that a new one would replace."""

from django.db import models

from genes.models.genes import Gene
from learning.models import ProjectRow


class GateResult(ProjectRow):
    class Outcome(models.TextChoices):
        PASSED = "passed", "Passed"
        UNSURE = "unsure", "Left to the trial"
        FAILED = "failed", "Failed"
        NOT_RUN = "not_run", "Did not run"

    NAMES = {1: "Program checks", 2: "Diff review", 3: "Real execution"}

    gene = models.ForeignKey(Gene, models.CASCADE, related_name="gates")
    number = models.PositiveSmallIntegerField()
    outcome = models.CharField(max_length=10, choices=Outcome)
    detail = models.TextField(blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(name="one_result_a_gate", fields=["gene", "number"])]

    @property
    def name(self) -> str:
        return self.NAMES[self.number]


class Rivalry(ProjectRow):
    """A newer gene would take an older one's place."""

    class Relation(models.TextChoices):
        OPPOSITE = "opposite", "says the opposite of"
        NARROWS = "narrows", "narrows"
        REWRITE = "rewrite", "rewrites"
        INCLUDES = "includes", "includes"
        DOUBTFUL = "doubtful", "may repeat or contradict"

    challenger = models.ForeignKey(Gene, models.CASCADE, related_name="challenges")
    rival = models.ForeignKey(Gene, models.CASCADE, related_name="challenged_by")
    relation = models.CharField(max_length=10, choices=Relation)
    by_person = models.BooleanField(
        default=True, help_text="A person's words ask for it, and not only an agent's reading."
    )
    granted = models.BooleanField(default=False, help_text="Someone entitled to chose the new one.")
    open = models.BooleanField(default=True)

    class Meta:
        verbose_name_plural = "rivalries"
        constraints = [models.UniqueConstraint(name="one_rivalry", fields=["challenger", "rival"])]

    @property
    def contrary(self) -> bool:
        return self.relation in (
            self.Relation.OPPOSITE,
            self.Relation.NARROWS,
            self.Relation.REWRITE,
        )

    @property
    def doubtful(self) -> bool:
        return self.relation == self.Relation.DOUBTFUL
