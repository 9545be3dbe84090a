"""The project's commits, as the server reads them: in a local folder, or a clone of a git URL."""

import fcntl
import hashlib
import logging
import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

from django.conf import settings

from genes.checks.git import GitError, git_fields
from genes.checks.languages import language_of
from genes.checks.repository import REPLAYED_COMMITS
from learning.errors import GeneTreeError
from learning.models import Project
from learning.privacy.redaction import REDACTED, redact

logger = logging.getLogger(__name__)

# For this long after a fetch timed out, one with no more time is not tried.
RETRY_AFTER_SECONDS = 600
_DEPTH = f"--depth={REPLAYED_COMMITS + 1}"


class RepositoryUnreadable(GeneTreeError):
    """Viewers see the message, so it names neither the repository nor what git said of it."""


class FetchUnfinished(RepositoryUnreadable):
    def __init__(self) -> None:
        super().__init__("Its server has not answered in time.")


def clones_of(project_id: int) -> Path:
    return Path(settings.SERVER_HOME) / "repositories" / str(project_id)


def _folder(project: Project) -> Path:
    if os.path.isabs(project.repository):
        return Path(project.repository)
    name = hashlib.sha256(project.repository.encode()).hexdigest()[:16]
    return clones_of(project.pk) / f"{name}.git"


def read_repository(project: Project, seconds: float = 0) -> str:
    """Its folder. A URL is fetched first, for at most `seconds`; with none, it is not."""
    folder = _folder(project)
    is_local = os.path.isabs(project.repository)
    if seconds and not is_local:
        _fetch_unless_slow(project, folder, seconds)
    if not folder.is_dir():
        raise RepositoryUnreadable("Its folder is gone." if is_local else "It is not fetched yet.")
    return str(folder)


def _fetch_unless_slow(project: Project, folder: Path, seconds: float) -> None:
    """One fetch runs at a time, and a server that hangs costs its wait once, not for each guard."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    timed_out = folder.with_suffix(f".slower-than-{seconds:g}")
    if timed_out.exists() and time.time() - timed_out.stat().st_mtime < RETRY_AFTER_SECONDS:
        raise FetchUnfinished
    deadline = time.monotonic() + seconds
    with (folder.parent / "lock").open("w") as lock:
        try:
            while not _try_lock(lock.fileno()):
                if time.monotonic() > deadline:
                    raise FetchUnfinished
                time.sleep(0.05)
            _fetch(project, folder, deadline)
        except FetchUnfinished:
            timed_out.touch()
            raise


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _fetch(project: Project, folder: Path, deadline: float) -> None:
    if folder.is_dir():
        for left_by_a_kill in folder.glob("*.lock"):
            left_by_a_kill.unlink()
        _git(project, folder, deadline, "fetch", "--no-auto-gc", _DEPTH, "origin", "HEAD")
        _git(project, folder, deadline, "update-ref", "--no-deref", "HEAD", "FETCH_HEAD")
        return
    for earlier in filter(Path.is_dir, folder.parent.iterdir()):
        shutil.rmtree(earlier, ignore_errors=True)
    # Moved into place when whole, so that a killed worker leaves no half of a clone.
    _git(
        project, folder.parent, deadline, "clone", "--bare", _DEPTH, "--", project.repository, "new"
    )
    (folder.parent / "new").rename(folder)


def _git(project: Project, folder: Path, deadline: float, *arguments: str) -> None:
    with subprocess.Popen(
        ["git", "-C", folder, *arguments],
        env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            errors = process.communicate(timeout=max(deadline - time.monotonic(), 0.1))[1]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)  # With its helper, which holds the connection.
            raise FetchUnfinished from None
    if process.returncode:
        log_fault(project, errors)
        raise RepositoryUnreadable("git could not fetch it. The server's log has the cause.")


def log_fault(project: Project, cause: str) -> None:
    """A token can be the user name of a URL, where redaction would not know it."""
    cause = redact(re.sub(r"[^\s/'\"]+@", f"{REDACTED}@", cause.strip()[:2000]))
    logger.warning("The repository of %s could not be read: %s", project.slug, cause)


def languages_of(project: Project) -> list[str]:
    """The commonest first. It is only a hint to the author; the third gate reports any fault."""
    if not project.repository:
        return []
    try:
        paths = git_fields(str(_folder(project)), "ls-tree", "-rz", "--name-only", "HEAD")
    except GitError:
        return []
    suffixes = Counter(os.path.splitext(path)[1] for path in paths)
    languages = (language_of(f"file{suffix}") for suffix, _ in suffixes.most_common())
    return list(dict.fromkeys(filter(None, languages)))
