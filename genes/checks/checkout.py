"""A checkout as guards see it: a real one, or one that a sample describes."""

from __future__ import annotations

import os
from itertools import islice

from genes.checks.actions import Write
from genes.checks.branches import NOT_IN_GIT, git_folder, lacking, shared_git_folder
from genes.checks.context import FILE_LISTS, Context
from genes.checks.document import Unchecked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    # Says whether a file's text is needed, or its path is enough.
    Wanted = Callable[[str], bool]

ALL_FILES = ("tracked", "untracked", "ignored")
MAX_WALKED_FILES = 20_000
_LISTINGS = {"tracked": ["--cached"], "untracked": ["--others", "--exclude-standard"]}
_STATUS_LETTERS = {"staged": "MTADU", "unstaged": "MTADU", "ignored": "!"}
_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


class Checkout:
    """Knows what the action's context gives, which may be nothing."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.knows_files = any(key in context.given for key in FILE_LISTS)

    def _listed(self, *keys: str) -> list[Write]:
        if not self.knows_files:
            raise lacking("the checkout's files")
        files = {row[0]: row for key in keys for row in self.context.given.get(key, [])}
        return [Write(*row, by_hand=False, committed=True) for row in files.values()]

    def paths(self, kinds: Iterable[str], folder: str = "") -> list[str]:
        """Files that are tracked, staged, unstaged, untracked or ignored, perhaps only those in
        the folder. A folder that is ignored whole is one entry, which ends in a slash."""
        tracked = ("files", "committed", "staged", "unstaged")
        keys = [key for kind in kinds for key in (tracked if kind == "tracked" else [kind])]
        return [write.path for write in self._listed(*keys)]

    def walk(self, folder: str) -> list[str]:
        return []

    def read(self, path: str) -> str | None:
        files = self._listed(*FILE_LISTS) if self.knows_files else []
        return next((write.content for write in files if write.path == path), None)

    def exists(self, path: str) -> bool | None:
        """None if that is not known."""
        return True if self.read(path) is not None else None

    def work_tree_at(self, folder: str) -> Checkout | None:
        """None for a folder in some other repository. `folder` is relative to the root."""
        return None if folder.startswith(("/", "..", "~")) else self

    def settings(self) -> dict[str, str]:
        """git's configuration."""
        remote, _, merge = self.context.given.get("upstream", "").partition("/")
        branch = f"branch.{self.context.given.get('branch')}"
        upstream = {f"{branch}.remote": remote, f"{branch}.merge": merge or remote}
        return upstream | {"push.default": "upstream"} if remote else {}

    def branches(self) -> list[str]:
        return [self.context.given.get("branch", ""), "main", "master"]

    def is_merging(self) -> bool:
        return False

    def staged(self, added: set[str], wanted: Wanted, *, amends: bool = False) -> list[Write]:
        """What a commit would hold once these files were added."""
        unstaged = self._listed("unstaged", "untracked", "ignored")
        files = self._listed("staged") + [write for write in unstaged if write.path in added]
        return list({write.path: write for write in files}.values())

    def branch_changes(self, wanted: Wanted) -> list[Write]:
        """What was committed since the branch left the default one."""
        return self._listed("committed")

    def committed_since(self, base: str) -> list[str]:
        return [row[0] for row in self.context.given.get("committed", []) if row[1] is not None]


class RealCheckout(Checkout):
    def __init__(self, context: Context, root: str) -> None:
        self.context = context
        self.root = root
        self.knows_files = os.path.isdir(root)
        self._answers: dict[tuple[str, ...], list[str]] = {}
        self._texts: dict[str, str | None] = {}
        self._work_trees: dict[str, Checkout | None] = {root: self}

    def _git(self, *arguments: str) -> list[str]:
        from genes.checks.git import quick_git_fields

        if not git_folder(self.root):
            raise Unchecked(NOT_IN_GIT)
        if arguments not in self._answers:
            self._answers[arguments] = quick_git_fields(self.root, *arguments)
        return self._answers[arguments]

    def paths(self, kinds: Iterable[str], folder: str = "") -> list[str]:
        if not git_folder(self.root) and "tracked" in kinds:
            return self.walk(folder)
        pathspec = "-z", "--", f":(literal){folder or '.'}"
        found = []
        for kind in kinds:
            if kind in _LISTINGS:
                found += self._git("ls-files", *_LISTINGS[kind], *pathspec)
                continue
            extent = ["--ignored=matching", "-unormal"] if kind == "ignored" else ["-uno"]
            rows = self._git("status", "--porcelain", "--no-renames", *extent, *pathspec)
            column = int(kind == "unstaged")
            found += [row[3:] for row in rows if row[column] in _STATUS_LETTERS[kind]]
        return found

    def walk(self, folder: str) -> list[str]:
        paths = (
            os.path.relpath(os.path.join(parent, name), self.root).replace(os.sep, "/")
            for parent, _, names in os.walk(os.path.join(self.root, folder))
            for name in names
        )
        found = list(islice(paths, MAX_WALKED_FILES + 1))
        if len(found) > MAX_WALKED_FILES:
            raise Unchecked(f"it reaches over {MAX_WALKED_FILES:,} files that git does not list")
        return found

    def read(self, path: str) -> str | None:
        from genes.checks.git import MAX_READ_BYTES, decode

        full = os.path.join(self.root, path)
        if not os.path.isfile(full):
            return None
        try:
            with open(full, "rb") as file:
                return decode(file.read(min(os.path.getsize(full), MAX_READ_BYTES)))
        except OSError:
            return None

    def exists(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self.root, path))

    def work_tree_at(self, folder: str) -> Checkout | None:
        folder = os.path.abspath(os.path.join(self.root, os.path.expanduser(folder)))
        while folder not in self._work_trees and not git_folder(folder):
            if folder == (folder := os.path.dirname(folder)):
                return None
        if folder not in self._work_trees:
            is_ours = shared_git_folder(folder) == shared_git_folder(self.root)
            self._work_trees[folder] = checkout_of(Context(folder)) if is_ours else None
        return self._work_trees[folder]

    def settings(self) -> dict[str, str]:
        return dict(row.partition("\n")[::2] for row in self._git("config", "--list", "-z"))

    def branches(self) -> list[str]:
        names = self._git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
        return "".join(names).split()

    def is_merging(self) -> bool:
        return os.path.exists(os.path.join(git_folder(self.root), "MERGE_HEAD"))

    def staged(self, added: set[str], wanted: Wanted, *, amends: bool = False) -> list[Write]:
        from genes.checks.git import tree_to_compare

        tracked = set(self.paths(["tracked"])) if added else set()
        # With no commit named, git also copes with a branch that has none yet.
        bases = (self._commits("HEAD^") or [tree_to_compare(self.root, "HEAD^")]) if amends else []
        files = {row[0]: row for row in self._changed("--cached", *bases)}
        for path in sorted(added):
            old_path = files[path][1] if path in files else path if path in tracked else ""
            files[path] = path, old_path, not self.exists(path)
        return self._writes(
            list(files.values()), bases[0] if amends else "HEAD", ":0", added, wanted
        )

    def branch_changes(self, wanted: Wanted) -> list[Write]:
        default = next((commit for name in _DEFAULT_BRANCHES for commit in self._commits(name)), "")
        if not default:
            raise Unchecked("the repository has no default branch to compare with")
        base = self._git("merge-base", default, "HEAD")[0].strip()
        return self._writes(self._changed(base, "HEAD"), base, "HEAD", set(), wanted)

    def _commits(self, name: str) -> list[str]:
        """The commit of that name, if there is one."""
        return "".join(self._git("rev-list", "--no-walk", "--ignore-missing", name, "--")).split()

    def _changed(self, *revisions: str) -> list[tuple[str, str, bool]]:
        from genes.checks.git import CHANGES, read_changes

        return list(read_changes(self._git(*CHANGES, *revisions, "--")))

    def _writes(
        self,
        files: list[tuple[str, str, bool]],
        old: str,
        new: str,
        added: set[str],
        wanted: Wanted,
    ) -> list[Write]:
        from genes.checks.git import UNREAD, read_texts

        pairs = [(f"{old}:{was}", f"{new}:{path}") for path, was, _ in files if wanted(path)]
        names = [name for pair in pairs for name in pair]
        unread = [name for name in names if name not in self._texts]
        self._texts |= dict.fromkeys(unread) | read_texts(self.root, unread)
        texts = {name: text for name in names if (text := self._texts[name]) is not None}
        texts |= {f"{new}:{path}": self.read(path) or "" for path in added if wanted(path)}
        return [
            Write(
                path,
                None if is_gone else texts.get(f"{new}:{path}", UNREAD),
                texts.get(f"{old}:{was}", "") if was else None,
                was if was != path else "",
                by_hand=False,
                committed=True,
                context=self.context,
            )
            for path, was, is_gone in files
        ]

    def committed_since(self, base: str) -> list[str]:
        """Leaves out what a pull brought in."""
        options = ["--format=", "--name-only", "-z", "--diff-filter=AM", "--no-renames"]
        if not base or not (made := self._git("log", *options, f"{base}..", "--not", "--remotes")):
            return []
        return sorted(set(made) & set(self.paths(["tracked"])))


def checkout_of(context: Context) -> Checkout:
    if not context.root:
        return Checkout(context)
    checkout = context.checkout or RealCheckout(context, os.path.abspath(context.root))
    context.checkout = checkout
    return checkout
