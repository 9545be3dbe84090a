"""Choosing a project's author."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.utils.module_loading import import_string

from genes.actions.system_records import record_fault
from genes.authoring.base import Author
from genes.authoring.fallback import BuiltInAuthor
from genes.models import SystemRecord
from learning.models import Project


@contextmanager
def authoring(project: Project) -> Iterator[Author]:
    """The configured model or else the fallback. Its own faults are recorded afterwards."""
    # Imported on use: a model's libraries take seconds to load, and only workers need them.
    kind = (
        import_string("genes.authoring.model.ModelAuthor")
        if settings.AUTHOR_MODEL
        else BuiltInAuthor
    )
    author: Author = kind(project)
    yield author
    for fault in author.faults:
        summary = f"The author model {settings.AUTHOR_MODEL} {fault}."
        record_fault(project, SystemRecord.Origin.GENETREE, summary)
