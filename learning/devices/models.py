from django.contrib.auth.models import User
from django.db import models

from learning.git_remotes import LONGEST_ADDRESS
from learning.models import Project, ProjectRow


class DeviceLogin(models.Model):
    """A `genetree connect` that waits for its person to confirm it in the browser."""

    digest = models.CharField(max_length=64, unique=True)
    code = models.CharField(max_length=16, db_index=True)
    label = models.CharField(max_length=200)
    whole_machine = models.BooleanField(default=False)
    named_project = models.CharField(max_length=64, blank=True)
    folder = models.CharField(max_length=64, blank=True)
    remotes = models.JSONField(default=list)
    person = models.ForeignKey(User, models.CASCADE, null=True, blank=True)
    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.code


class Remote(ProjectRow):
    """The address of a git repository whose checkouts belong to the project."""

    address = models.CharField(max_length=LONGEST_ADDRESS)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_remote", fields=["project", "address"])]


class DeletedToken(models.Model):
    """Lets the server prove itself to a client that must hear that its project is gone."""

    digest = models.CharField(max_length=64, primary_key=True)

    def __str__(self) -> str:
        return "deleted token"
