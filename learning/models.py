from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from learning.immutability import immutable


class Mode(models.TextChoices):
    """Listed from the strictest to the loosest."""

    STAGE_ONLY = "stage_only"
    REQUIRE_APPROVAL = "require_approval"
    TRUSTED_AUTOMATIC = "trusted_automatic"


def strictest(*modes: str) -> Mode:
    return Mode(min(modes, key=Mode.values.index))


class Role(models.IntegerChoices):
    VIEWER = 1
    MEMBER = 2
    ADMIN = 3


class Project(models.Model):
    slug = models.SlugField(max_length=64, unique=True)
    activation_mode = models.CharField(max_length=20, choices=Mode, default=Mode.REQUIRE_APPROVAL)
    needs_second_person = models.BooleanField(
        default=False, help_text="Nobody approves what they taught or staged themselves."
    )
    retention_days = models.PositiveSmallIntegerField(default=30)
    daily_model_calls = models.PositiveIntegerField(default=5000)
    repository = models.CharField(
        max_length=1000, blank=True, help_text="A path on the server, or a git URL."
    )
    is_sample = models.BooleanField(default=False)
    deleting = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        permissions = [("teach_project", "Can teach"), ("govern_project", "Can approve and manage")]
        constraints = [
            models.CheckConstraint(name="known_mode", condition=Q(activation_mode__in=Mode.values))
        ]

    def __str__(self) -> str:
        return self.slug


class ProjectPermission(UserObjectPermissionBase):
    """django-guardian's rows, with a real key so that roles join and cascade."""

    content_object = models.ForeignKey(Project, models.CASCADE, related_name="permissions")


class ProjectGroupPermission(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Project, models.CASCADE, related_name="group_permissions")


class ProjectRow(models.Model):
    """Anything that belongs to one project and goes when it goes."""

    project = models.ForeignKey(Project, models.CASCADE)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self._meta.verbose_name} {self.pk}"


class Departure(ProjectRow):
    """Someone who is no longer in the project, and may still erase their words there."""

    person = models.ForeignKey(User, models.CASCADE)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_departure", fields=["project", "person"])]


class Identity(models.Model):
    """Who an account's person is at the single sign-on provider."""

    person = models.OneToOneField(User, models.CASCADE)
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)
    grant = models.TextField(blank=True, help_text="The provider's refresh token, encrypted.")
    asked_at = models.DateTimeField(default=timezone.now, help_text="When that was last used.")
    valid_until = models.DateTimeField(
        default=timezone.now, help_text="Their tokens stop then, unless the provider confirms them."
    )

    class Meta:
        verbose_name_plural = "identities"
        constraints = [models.UniqueConstraint(name="one_identity", fields=["issuer", "subject"])]

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"


class DigestOptOut(models.Model):
    """Someone who wants no weekly digest."""

    person = models.OneToOneField(User, models.CASCADE, primary_key=True)

    def __str__(self) -> str:
        return f"no digest for {self.person}"


class SecurityNotice(models.Model):
    """Something that staff or the operator did to a person's account or project."""

    person = models.ForeignKey(User, models.CASCADE)
    text = models.TextField()
    email = models.EmailField(blank=True, help_text="The person's address before the change.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.text


class Token(models.Model):
    """A personal token, or with a project an agent's token."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True)
    label = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=12)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.hint}… ({self.label})"


class Link(models.Model):
    """A secret that works once: a sign-in link, or an invitation to join."""

    class Purpose(models.TextChoices):
        SIGN_IN = "sign_in"
        JOIN = "join"

    purpose = models.CharField(max_length=10, choices=Purpose)
    digest = models.CharField(max_length=64, unique=True)
    label = models.CharField(max_length=200, blank=True)
    person = models.ForeignKey(User, models.CASCADE, null=True, blank=True)
    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True)
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.MEMBER)
    used_by = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="+")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.get_purpose_display()} link {self.pk}"


class Submission(models.Model):
    """The last form that was sent from one rendering of a page. Both are kept as digests."""

    page = models.CharField(max_length=64)
    fields = models.CharField(max_length=64)
    location = models.TextField(blank=True, help_text="Where it led. Empty while it runs.")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_submission", fields=["page", "fields"])]

    def __str__(self) -> str:
        return f"submission {self.pk}"


@immutable()
class AuditEntry(ProjectRow):
    """Who changed what, when and why. It never holds words that someone may want erased."""

    subject_kind = models.CharField(max_length=20)
    subject_id = models.BigIntegerField()
    action = models.CharField(max_length=40)
    from_state = models.CharField(max_length=200, blank=True)
    to_state = models.CharField(max_length=200, blank=True)
    person = models.ForeignKey(User, models.PROTECT, null=True, blank=True)
    via = models.CharField(max_length=20)
    reason = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "audit entries"
        indexes = [
            models.Index(fields=["subject_kind", "subject_id"]),
            models.Index(fields=["project", "-id"]),
        ]


class Approval(ProjectRow):
    class State(models.TextChoices):
        OPEN = "open"
        APPROVED = "approved"
        DENIED = "denied"
        WITHDRAWN = "withdrawn"

    subject_kind = models.CharField(max_length=20)
    subject_id = models.BigIntegerField()
    revision = models.CharField(max_length=200)
    baseline = models.TextField(blank=True)
    earned = models.BooleanField(
        default=True, help_text="False while the subject is on trial and does not wait for anyone."
    )
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True)
    decided_at = models.DateTimeField(null=True, blank=True)
    reason = models.TextField(blank=True)
    mailed = models.JSONField(default=list, blank=True, help_text="The admins told that it waits.")

    class Meta:
        indexes = [
            models.Index(fields=["state", "project", "-earned", "id"]),
            models.Index(fields=["subject_kind", "subject_id"]),
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_open_approval",
                fields=["subject_kind", "subject_id"],
                condition=Q(state="open"),
            )
        ]


class Judgment(ProjectRow):
    """One answer of the judge. What it was shown is not kept, so there is nothing to erase."""

    class Answer(models.TextChoices):
        YES = "yes"
        NO = "no"
        UNSURE = "unsure"

    subject = models.CharField(max_length=40, db_index=True)
    question = models.CharField(max_length=60)
    answer = models.CharField(max_length=6, choices=Answer)
    probability = models.FloatField(null=True, blank=True)
    model = models.CharField(max_length=200)
    milliseconds = models.FloatField()
    cost = models.FloatField(
        null=True, blank=True, help_text="US dollars, where the price is known."
    )

    class Meta:
        indexes = [models.Index(fields=["project", "created_at"])]


class ModelUse(models.Model):
    """A project's calls to models on one day, which its budget limits."""

    project = models.ForeignKey(Project, models.CASCADE)
    day = models.DateField()
    calls = models.PositiveIntegerField(default=0)
    cost = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_use_a_day", fields=["project", "day"])]

    def __str__(self) -> str:
        return f"{self.calls} calls on {self.day}"


class Job(models.Model):
    """Pending work. The row goes when the work is done; the broker only says "look now"."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        FAILED = "failed"

    name = models.CharField(max_length=100)
    subject_id = models.BigIntegerField()
    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True)
    serial_key = models.CharField(max_length=120, blank=True, db_index=True)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    due_at = models.DateTimeField(
        default=timezone.now, help_text="When it may start or, while it runs, when its lease ends."
    )
    announced_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)
    failures = models.PositiveIntegerField(default=0, help_text="Attempts that raised or hung.")
    cause = models.CharField(max_length=300, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["state", "due_at"]),
            models.Index(fields=["project", "name", "id"]),
        ]

    def __str__(self) -> str:
        return f"{self.name}({self.subject_id})"


class Tick(models.Model):
    """When something recurring last happened. The sweep's own tick is the worker's heartbeat."""

    name = models.CharField(max_length=100, primary_key=True)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
