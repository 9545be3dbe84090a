"""Reading a repository. Nothing here changes its index, stash, refs or files."""

from __future__ import annotations

import os

from genes.checks.document import MAX_CHARACTERS
from learning.errors import GeneTreeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

TIMEOUT = 20.0
# Even at four bytes a character, a file cut here is still past the limit on characters.
MAX_READ_BYTES = 4 * MAX_CHARACTERS + 4
# Stands for content that was not read. Guards take it for binary, so only its path counts.
UNREAD = "\0"
CHANGES = ("diff", "--name-status", "-z", "--find-renames", "--ignore-submodules")
# A repository's own configuration could name a program for git to run as its monitor.
_GIT_IN = ("git", "--no-optional-locks", "-c", "core.fsmonitor=", "-C")


class GitError(GeneTreeError):
    pass


class RunningGit:
    """A git command that runs while the caller does other work."""

    def __init__(self, root: str, *arguments: str) -> None:
        import subprocess

        self.name = f"git {arguments[0]}"
        try:
            self.process = subprocess.Popen(
                [*_GIT_IN, root, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError:
            raise GitError("git is not installed, or not on PATH.") from None

    def output(self, stdin: bytes = b"") -> bytes:
        import subprocess

        try:
            output, errors = self.process.communicate(stdin, timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
            raise GitError(f"`{self.name}` took more than {TIMEOUT:.0f} seconds.") from None
        if self.process.returncode:
            reason = errors.decode(errors="replace").strip().partition("\n")[0]
            raise GitError(f"`{self.name}` failed: {reason}")
        return output


def git(root: str, *arguments: str, stdin: bytes = b"") -> str:
    return os.fsdecode(RunningGit(root, *arguments).output(stdin))


def git_fields(root: str, *arguments: str) -> list[str]:
    return _fields(git(root, *arguments))


def _fields(output: str) -> list[str]:
    """From a command that was not given -z, all of its output is one."""
    return output.removesuffix("\0").split("\0") if output else []


def quick_git_fields(root: str, *arguments: str) -> list[str]:
    """Sets no time limit, and spares importing `subprocess`, which takes longer than most
    answers do. After a failure, the usual way finds out why."""
    if hasattr(os, "posix_spawnp"):
        reads, writes = os.pipe()
        pipes = [(os.POSIX_SPAWN_DUP2, writes, 1), (os.POSIX_SPAWN_CLOSE, 0)]
        silence = os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0
        with open(reads, "rb") as output:
            try:
                pid = os.posix_spawnp(
                    "git", [*_GIT_IN, root, *arguments], os.environ, file_actions=[*pipes, silence]
                )
            except OSError:
                pid = 0
            os.close(writes)
            fields = _fields(os.fsdecode(output.read()))
        if pid and os.waitpid(pid, 0)[1] == 0:
            return fields
    return git_fields(root, *arguments)


def commit_id(root: str, name: str) -> str:
    """Empty if there is no such commit."""
    found = git(
        root, "cat-file", "--batch-check", stdin=os.fsencode(f"{name}^{{commit}}\n")
    ).split()
    return found[0] if len(found) == 3 and found[1] == "commit" else ""


def tree_to_compare(root: str, name: str) -> str:
    """The commit, or the empty tree where there is none yet."""
    return commit_id(root, name) or git(root, "hash-object", "-t", "tree", "--stdin").strip()


def changed_files(root: str, *revisions: str) -> Iterator[tuple[str, str, bool]]:
    return read_changes(git_fields(root, *CHANGES, *revisions, "--"))


def read_changes(output: list[str]) -> Iterator[tuple[str, str, bool]]:
    """Each file's path, its path before ("" if it had none), and whether it is gone."""
    fields = iter(output)
    for status in fields:
        path = next(fields)
        yield path, "" if status == "A" else path, status[0] in "DR"
        if status[0] == "R":
            yield next(fields), path, False


def read_blobs(root: str, names: Sequence[str]) -> dict[str, bytes | None]:
    """Contents by name, such as "HEAD:src/a.py" or ":staged.py"; None where there is no file."""
    blobs: dict[str, bytes | None] = dict.fromkeys(names)
    wanted = [name for name in blobs if "\n" not in name]
    if not wanted:
        return blobs
    listing = os.fsencode("\n".join(wanted) + "\n")
    output, position = RunningGit(root, "cat-file", "--batch").output(listing), 0
    for name in wanted:
        start = output.index(b"\n", position) + 1
        *header, size = output[position:start].split()
        position = start + int(size) + 1 if size.isdigit() else start
        if size.isdigit() and header[-1] == b"blob":
            blobs[name] = output[start : position - 1]
    return blobs


def read_texts(root: str, names: Sequence[str]) -> dict[str, str]:
    """Leaves out what is missing. A file past the limit is never loaded."""
    names = [name for name in dict.fromkeys(names) if "\n" not in name]
    listing = os.fsencode("".join(f"{name}\n" for name in names))
    sizes = git(root, "cat-file", "--batch-check=%(objectsize)", stdin=listing) if names else ""
    rows = zip(names, sizes.split("\n"), strict=False)
    huge = {name for name, size in rows if size.isdigit() and int(size) > MAX_READ_BYTES}
    blobs = read_blobs(root, [name for name in names if name not in huge])
    texts = {name: decode(blob) for name, blob in blobs.items() if blob is not None}
    return texts | dict.fromkeys(huge, UNREAD * MAX_READ_BYTES if huge else "")


def commit_messages(root: str, *selection: str) -> dict[str, str]:
    """By id, newest first. A merge has no change of its own, and is left out."""
    options = ["-z", "--no-merges", "--no-show-signature", "--format=%H %B"]
    rows = RunningGit(root, "log", *options, *selection, "--").output().decode(errors="replace")
    return {row.partition(" ")[0]: row.partition(" ")[2].strip() for row in rows.split("\0")[:-1]}


def is_fixup(message: str) -> bool:
    """Such a commit is folded into another, whose message stays."""
    return message.startswith(("fixup! ", "squash! ", "amend! "))


def decode(content: bytes) -> str:
    return content[:MAX_READ_BYTES].decode(errors="surrogateescape")
