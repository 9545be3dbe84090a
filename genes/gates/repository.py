"""The project's files, as the server reads them: a local folder, or a clone of a git URL."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from django.conf import settings

from genes.checks.languages import language_of
from learning.errors import GeneTreeError
from learning.models import Project
from learning.privacy.redaction import redact

GIT_TIMEOUT_SECONDS = 300


class RepositoryUnreadable(GeneTreeError):
    pass


def _git(folder: Path, *arguments: str) -> str:
    try:
        return subprocess.run(
            ["git", "-C", folder, "-c", "core.fsmonitor=false", *arguments],
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            encoding="utf-8",
            errors="replace",
            timeout=GIT_TIMEOUT_SECONDS,
        ).stdout
    except subprocess.CalledProcessError as error:
        raise RepositoryUnreadable(redact(error.stderr.strip()[-300:])) from None
    except subprocess.TimeoutExpired:
        raise RepositoryUnreadable(f"git took over {GIT_TIMEOUT_SECONDS} seconds.") from None


def clones_of(project_id: int) -> Path:
    return Path(settings.SERVER_HOME) / "repositories" / str(project_id)


def _folder(project: Project) -> Path:
    if os.path.isabs(project.repository):
        return Path(project.repository)
    return clones_of(project.pk) / hashlib.sha256(project.repository.encode()).hexdigest()[:16]


def up_to_date_checkout(project: Project) -> Path:
    folder = _folder(project)
    if os.path.isabs(project.repository):
        if not folder.is_dir():
            raise RepositoryUnreadable("Its folder is gone.")
    elif folder.is_dir():
        _git(folder, "fetch", "--depth=1", "origin", "HEAD")
        _git(folder, "reset", "--hard", "FETCH_HEAD")
    else:
        shutil.rmtree(folder.parent, ignore_errors=True)
        folder.parent.mkdir(parents=True)
        # Moved into place when whole, so that a killed worker leaves no half of a clone.
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            _git(Path(scratch), "clone", "--depth=1", "--", project.repository, "clone")
            Path(scratch, "clone").rename(folder)
    return folder


def languages_of(project: Project) -> list[str]:
    """The commonest first. It is only a hint to the author; the third gate reports any fault."""
    if not project.repository:
        return []
    try:
        paths = _git(_folder(project), "ls-files", "-z").split("\0")
    except RepositoryUnreadable:
        return []
    suffixes = Counter(os.path.splitext(path)[1] for path in paths)
    languages = (language_of(f"file{suffix}") for suffix, _ in suffixes.most_common())
    return list(dict.fromkeys(filter(None, languages)))
