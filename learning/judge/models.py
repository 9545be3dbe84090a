from django.db import models
from django.utils import timezone


class Probe(models.Model):
    """The latest test of one configured model. It is pending until it has a result."""

    role = models.CharField(max_length=10, unique=True)
    model = models.TextField()
    asked_at = models.DateTimeField(default=timezone.now)
    works = models.BooleanField(null=True)
    result = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"test of the {self.role} model"
