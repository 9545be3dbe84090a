"""What waits for a person or an agent. These rows point at words and hold none of a gene's."""

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q

from genes.models.conversations import Conversation, Message
from genes.models.genes import Gene
from genes.models.skills import Skill
from genes.models.verification import Rivalry
from learning.models import ProjectRow


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def visible_to(self, person: User | None) -> "InvitationQuerySet":
        """Not those that name someone else's personal gene."""
        return self.filter(
            Q(gene__owner=None) | Q(gene__owner=person),
            Q(rivalry__rival__owner=None) | Q(rivalry__rival__owner=person),
        )


class Invitation(ProjectRow):
    class Kind(models.TextChoices):
        REPLACE = "replace"
        RETIRE = "retire"
        FIX = "fix"
        SCHEDULE = "schedule"

    class Cause(models.TextChoices):
        """Why something is proposed for retirement."""

        SKILL_UNUSED = "skill_unused", "has not been loaded for 30 days"
        SKILL_MERGE = "skill_merge", "covers the same ground as another skill"
        FOUND_NOTHING = "found_nothing", "has run 30 times or more and found nothing"
        NEVER_RAN = "never_ran", "has never run, and every check-tool slot is taken"
        NO_EFFECT = "no_effect", "seems to have no effect"
        NEVER_FOLLOWED = "never_followed", "was relevant 8 times or more and never followed"
        MORE_CORRECTIONS = "more_corrections", "was followed by more corrections in a duty"
        STOP_REQUESTED = "stop_requested", "is a rule that someone asked to stop using"
        LEFT_ITS_FILE = "left_its_file", "is no longer in the rule file that it came from"
        LESSON_GONE = "lesson_gone", "came from a rule that was withdrawn or rewritten"
        OPPOSES_FOLLOWED = (
            "opposes_followed",
            "contradicts a rule that this project follows",
        )
        DISPUTED = "disputed", "keeps being disputed or allowed, so it may need an edit"
        FALSE_ALARMS = "false_alarms", "raised 3 false alarms among its last 10 judged hits"

    class State(models.TextChoices):
        OPEN = "open"
        ANSWERED = "answered"
        WITHDRAWN = "withdrawn"

    kind = models.CharField(max_length=10, choices=Kind)
    cause = models.CharField(max_length=20, choices=Cause, blank=True)
    topic = models.CharField(max_length=100, help_text="Names the question, which is asked once.")
    gene = models.ForeignKey(
        Gene, models.CASCADE, null=True, blank=True, related_name="invitations"
    )
    rivalry = models.OneToOneField(Rivalry, models.CASCADE, null=True, blank=True)
    skill = models.ForeignKey(Skill, models.CASCADE, null=True, blank=True)
    merge_into = models.ForeignKey(Skill, models.CASCADE, null=True, blank=True, related_name="+")
    asked_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    problems = models.PositiveIntegerField(default=0)
    files = models.PositiveIntegerField(default=0)
    recipients = models.ManyToManyField(User, blank=True, related_name="+")
    for_admins = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    answer = models.CharField(max_length=20, blank=True)

    objects = InvitationQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["state", "project"])]
        constraints = [
            models.UniqueConstraint(
                name="asked_once", fields=["project", "topic"], condition=~Q(state="withdrawn")
            )
        ]

    @property
    def genes(self) -> list[Gene]:
        return [
            gene
            for gene in (self.gene, self.rivalry and self.rivalry.rival)
            if isinstance(gene, Gene)
        ]


class Notice(ProjectRow):
    """One line that a person will see in their conversation, worded when it is sent."""

    MAX_REMARK = 300

    person = models.ForeignKey(User, models.PROTECT)
    gene = models.ForeignKey(Gene, models.CASCADE, null=True, blank=True)
    invitation = models.ForeignKey(Invitation, models.CASCADE, null=True, blank=True)
    suggestion = models.ForeignKey(Message, models.CASCADE, null=True, blank=True)
    remark = models.CharField(max_length=MAX_REMARK, blank=True)
    told_at = models.DateTimeField(null=True, blank=True)
    told_in = models.ForeignKey(Conversation, models.SET_NULL, null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(name="untold", fields=["project", "person"], condition=Q(told_at=None))
        ]


class Duty(ProjectRow):
    """An accepted schedule. It falls due only while its gene is in force."""

    gene = models.OneToOneField(Gene, models.CASCADE, related_name="duty")
    cadence = models.CharField(max_length=100)
    time_zone = models.CharField(max_length=64)
    next_due_at = models.DateTimeField(db_index=True)

    class Meta:
        verbose_name_plural = "duties"


class AgendaItem(ProjectRow):
    class Kind(models.TextChoices):
        DUTY = "duty"
        FIX = "fix"
        COMMITMENT = "commitment"

    kind = models.CharField(max_length=10, choices=Kind)
    gene = models.ForeignKey(
        Gene, models.CASCADE, null=True, blank=True, related_name="agenda_items"
    )
    person = models.ForeignKey(User, models.PROTECT, null=True, blank=True)
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, blank=True)
    message = models.ForeignKey(Message, models.CASCADE, null=True, blank=True)
    commitment = models.TextField(blank=True)
    done_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_open_item_a_gene", fields=["gene"], condition=Q(done_at=None)
            )
        ]

    @property
    def text(self) -> str:
        if self.gene is None:
            return self.commitment
        if self.kind == self.Kind.FIX:
            where = "`genetree check --all` lists them"
            return f"Fix the existing files that break this rule ({where}): {self.gene.sentence}"
        return self.gene.sentence

    @property
    def duty_id(self) -> int | None:
        return self.gene.duty.pk if self.gene and self.kind == self.Kind.DUTY else None
