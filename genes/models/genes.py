"""A gene and its erasable words."""

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from genes.language.draft import Draft
from genes.models.skills import Skill
from learning.immutability import immutable
from learning.models import Mode, Project, ProjectRow

MAX_LEVEL = 5
TOOL_SLOTS = 8


class GeneQuerySet(models.QuerySet["Gene"]):
    def visible_to(self, person: User | None) -> "GeneQuerySet":
        """The team's genes and this person's own. Staff, like anyone else, see no other's."""
        return self.filter(Q(owner=None) | Q(owner=person))

    def live(self) -> "GeneQuerySet":
        return self.exclude(state__in=Gene.ENDED)

    def in_force(self) -> "GeneQuerySet":
        return self.filter(state__in=Gene.IN_FORCE)


class Gene(ProjectRow):
    class Kind(models.TextChoices):
        GUARD = "guard", "Guard"
        TOOL = "tool", "Check tool"
        SKILL = "skill", "Skill rule"
        SCHEDULE = "schedule", "Schedule"
        LESSON = "lesson", "Lesson"

    class State(models.TextChoices):
        PROPOSED = "proposed", "Proposed"
        VERIFYING = "verifying", "Verifying"
        ON_TRIAL = "on_trial", "On trial"
        ACTIVE = "active", "Active"
        RETIRED = "retired", "Retired"
        DID_NOT_PASS = "did_not_pass", "Did not pass"

    class Origin(models.TextChoices):
        PERSON = "person", "A person's words"
        IMPORT = "import", "A line of a rule file"
        AGENT = "agent", "Written by an agent"
        HARDENING = "hardening", "A text rule that kept being broken"
        PERIODIC = "periodic", "Periodic comparison"

    class Cause(models.TextChoices):
        INVALID = "invalid", "Its structure is not valid"
        SAMPLES = "samples", "It gets its own samples wrong"
        INCIDENT = "incident", "It misses the action that was corrected"
        OFF_TARGET = "off_target", "It does not address what was said"
        NOT_ONE = "not_one", "It holds more than one requirement"
        CONFLICT = "conflict", "It conflicts with a rule in force"
        UNTRUE = "untrue", "Its sentence does not say what it does"
        TREE_FULL = "tree_full", "The project has as many genes as it can hold"
        FAULT = "fault", "GeneTree could not verify it"
        DENIED = "denied", "An admin denied it"
        DECLINED = "declined", "The schedule was declined"
        KEPT_OLD = "kept_old", "The old rule was kept"
        OVERTURNED = "overturned", "Its teacher said the opposite"
        STOPPED = "stopped", "Someone stopped using it"
        LESSON_GONE = "lesson_gone", "The rule that it came from was withdrawn or rewritten"
        SKILL_DISABLED = "skill_disabled", "Its skill was disabled"
        DUPLICATE = "duplicate", "It repeats another rule"
        REPLACED = "replaced", "It was replaced"
        TEACHER_LEFT = "teacher_left", "Its teacher left the project"
        ERASED = "erased", "Its words were edited or deleted"
        EXPIRED = "expired", "Its end date passed"
        UNDONE = "undone", "Its teacher took it back"

    class Waiting(models.TextChoices):
        STAGED = "staged", "Staged: this project's mode lets no new gene reach an agent"
        APPROVAL = "approval", "Waits for an admin's approval"
        RIVAL = "rival", "Waits for an answer on the rule that it contradicts"
        TEAM_RULE = "team_rule", "Personal, and cannot overrule the team's rule that it contradicts"
        ACCEPTANCE = "acceptance", "Waits for its schedule to be accepted"

    class EarnedBy(models.TextChoices):
        REPOSITORY = "repository", "It found nothing in the existing files"
        TRIAL = "trial", "Its trial"
        RIGHT = "right", "Someone said that it is right"
        APPROVAL = "approval", "An admin approved it"
        ACCEPTANCE = "acceptance", "Its schedule was accepted"

    class Clearance(models.TextChoices):
        AWAITED = "awaited", "It began to wait for an admin, and no change of mode lifts that"
        AUTOMATIC = "automatic", "The project's mode activated it"
        APPROVED = "approved", "An admin approved it"

    CHECKS = (Kind.GUARD, Kind.TOOL)
    TEXT_RULES = (Kind.SKILL, Kind.LESSON)
    BEFORE_TRIAL = (State.PROPOSED, State.VERIFYING)
    IN_FORCE = (State.ON_TRIAL, State.ACTIVE)
    ENDED = (State.RETIRED, State.DID_NOT_PASS)
    BRANCHES = {
        "Tools and guards": CHECKS,
        "Skills": (Kind.SKILL,),
        "Schedules": (Kind.SCHEDULE,),
        "Profile": (Kind.LESSON,),
    }

    kind = models.CharField(max_length=10, choices=Kind)
    origin = models.CharField(max_length=10, choices=Origin)
    owner = models.ForeignKey(
        User,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Whose personal gene it is. A team's gene has no owner.",
    )
    everywhere = models.BooleanField(
        default=False, help_text="It is personal, and holds in all of its owner's projects."
    )
    locked = models.BooleanField(
        default=False, help_text="Nobody allows a hit or pauses it, and only an admin changes it."
    )
    revision = models.PositiveIntegerField(default=1)
    in_backlog = models.BooleanField(
        default=False, help_text="The fallback wrote it as text, and no agent has read it yet."
    )
    state = models.CharField(max_length=12, choices=State, default=State.PROPOSED)
    waiting = models.CharField(max_length=10, choices=Waiting, blank=True)
    cause = models.CharField(max_length=16, choices=Cause, blank=True)
    reason = models.TextField(blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    parent = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="children",
        help_text="What it hangs under in the tree: the older gene that it replaced or repeated.",
    )
    derived_from = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="derived"
    )
    skill = models.ForeignKey(Skill, models.SET_NULL, null=True, blank=True, related_name="genes")
    tool_slot = models.PositiveSmallIntegerField(null=True, blank=True)
    entry = models.OneToOneField(
        "Entry",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="Whom it reaches in the newest generation.",
    )

    named_relations = models.JSONField(
        default=dict,
        blank=True,
        help_text="What its author says that it repeats or replaces, by id.",
    )
    look_alikes = models.ManyToManyField("self", blank=True)
    compared_at = models.DateTimeField(
        null=True, blank=True, help_text="Last compared with other rules; set by the second gate."
    )
    verified_at = models.DateTimeField(
        null=True, blank=True, help_text="When it passed the first three gates."
    )
    earned_by = models.CharField(
        max_length=10, choices=EarnedBy, blank=True, help_text="How it earned activation."
    )
    clearance = models.CharField(
        max_length=10, choices=Clearance, blank=True, help_text="Whether it may reach everyone."
    )
    demoted_at = models.DateTimeField(
        null=True, blank=True, help_text="Since then, its hits are handed over once judged real."
    )
    hardened_at = models.DateTimeField(
        null=True, blank=True, help_text="When a guard was tried for this text rule."
    )
    said_right = models.ManyToManyField(User, blank=True, related_name="+")

    level = models.PositiveSmallIntegerField(default=0)
    counting_since = models.DateTimeField(
        default=timezone.now, help_text="Its last demotion that still stands, or its beginning."
    )
    alarms_since = models.DateTimeField(
        default=timezone.now, help_text="Earlier false alarms were settled by an edit or a person."
    )
    deliveries = models.PositiveIntegerField(default=0)
    omissions = models.PositiveIntegerField(default=0)
    runs = models.PositiveIntegerField(default=0)
    unchecked_runs = models.PositiveIntegerField(default=0)

    objects = GeneQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project", "state"]),
            models.Index(fields=["state", "cause"]),
        ]
        constraints = [
            models.CheckConstraint(name="level_in_range", condition=Q(level__lte=MAX_LEVEL)),
            models.CheckConstraint(
                name="slot_in_range", condition=Q(tool_slot__range=(1, TOOL_SLOTS))
            ),
            models.UniqueConstraint(name="one_tool_a_slot", fields=["project", "tool_slot"]),
            models.CheckConstraint(
                name="tool_in_force_has_slot",
                condition=~Q(kind="tool", state__in=["on_trial", "active"], tool_slot=None),
            ),
            models.CheckConstraint(
                name="end_keeps_its_cause",
                condition=~Q(state__in=["retired", "did_not_pass"], cause=""),
            ),
        ]

    def __str__(self) -> str:
        return f"gene {self.pk}"

    def get_absolute_url(self) -> str:
        return f"/p/{self.project.slug}/genes/{self.pk}/"

    @property
    def has_words(self) -> bool:
        return hasattr(self, "wording")

    @property
    def sentence(self) -> str:
        return self.wording.sentence if self.has_words else "(erased)"

    @property
    def quoted(self) -> str:
        """The sentence as a part of another."""
        return f"“{self.sentence.removesuffix('.')}”"

    @property
    def is_check(self) -> bool:
        return self.kind in self.CHECKS

    @property
    def in_force(self) -> bool:
        return self.state in self.IN_FORCE

    @property
    def label(self) -> str:
        """How people and agents name it in a conversation."""
        return f"G{self.pk}"

    @property
    def personal(self) -> bool:
        return self.owner_id is not None

    @property
    def verified(self) -> bool:
        return self.verified_at is not None

    @property
    def earned(self) -> bool:
        return bool(self.earned_by)

    @property
    def approved(self) -> bool:
        return self.clearance == self.Clearance.APPROVED

    @property
    def for_everyone(self) -> bool:
        return self.clearance in (self.Clearance.AUTOMATIC, self.Clearance.APPROVED)

    @property
    def held(self) -> bool:
        return self.demoted_at is not None

    @property
    def reaches_everyone(self) -> bool:
        """Unlike `for_everyone`, this includes a trial under `trusted_automatic`."""
        return self.entry is not None and self.entry.everyone

    @property
    def ended(self) -> bool:
        return self.state in self.ENDED

    @property
    def settled(self) -> bool:
        return self.verified or self.ended

    @property
    def subject(self) -> str:
        """How the judge's records name it."""
        return f"gene:{self.pk}"

    def is_protected_in(self, project: Project) -> bool:
        """What an admin approved or locked, only a signed-in admin retires, replaces or demotes."""
        return self.locked or (self.approved and project.activation_mode != Mode.TRUSTED_AUTOMATIC)

    def reaches(self, person_id: int) -> bool:
        return self.entry is not None and self.entry.reaches(person_id)

    def teachers(self) -> set[int]:
        """Empty for a gene that no person said."""
        return set(self.sources.filter(teaches=True).values_list("person_id", flat=True))

    def draft(self) -> Draft:
        wording = self.wording
        return Draft(
            kind=self.kind,  # type: ignore[arg-type]
            quote="",
            sentence=wording.sentence,
            text=wording.text,
            definition=wording.definition,
            violating=tuple(wording.violating),
            compliant=tuple(wording.compliant),
            cadence=wording.cadence,
            ends_at=wording.ends_at,
            paths=tuple(wording.paths),
        )


@immutable(erasable=True)
class Wording(ProjectRow):
    """A gene's words. They can be erased but never changed: new words are a new revision."""

    gene = models.OneToOneField(Gene, models.CASCADE, related_name="wording")
    sentence = models.TextField()
    text = models.TextField(blank=True)
    definition = models.JSONField(null=True, blank=True)
    violating = models.JSONField(default=list, blank=True)
    compliant = models.JSONField(default=list, blank=True)
    cadence = models.CharField(max_length=100, blank=True)
    paths = models.JSONField(default=list, blank=True, help_text="What a text rule is about.")
    ends_at = models.DateTimeField(null=True, blank=True)
