"""What git's commands would do, given the repository and what ran earlier on the line."""

from __future__ import annotations

from genes.checks.actions import Write, tidy_path
from genes.checks.branches import current_branch
from genes.checks.checkout import Checkout
from genes.checks.document import Unchecked, clean_text
from genes.checks.git import is_fixup
from genes.checks.globs import name_matches
from genes.checks.lazy import re
from genes.checks.shell.line import Line
from genes.checks.shell.parser import Invocation, joined
from genes.checks.shell.selection import pathspecs
from genes.checks.shell.words import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.checks.checkout import Wanted

MAX_EARLIER_GIT = 50
_NAMING_THE_BRANCH = ("git branch", "git rev-parse", "git symbolic-ref")


def branch_at(invocation: Invocation, line: Line, checkout: Checkout | None = None) -> str | None:
    """By default in the work tree where the program runs; None if that is another repository's."""
    checkout = checkout or line.work_tree(invocation)
    if checkout is None:
        return None
    for earlier in reversed(_earlier_git(invocation, line, checkout)):
        if (branch := _switches_to(earlier, line)) is not None:
            if branch in ("-", UNKNOWN):
                raise Unchecked("the branch is known only at run time")
            return branch
    return current_branch(checkout.context)


def _earlier_git(invocation: Invocation, line: Line, checkout: Checkout) -> list[Invocation]:
    earlier = [each for each in line.before(invocation) if each.program in ("git", "gh")]
    trees = [(each, line.work_tree(each)) for each in earlier if UNKNOWN not in each.folder]
    if len(trees) > MAX_EARLIER_GIT:
        raise Unchecked(f"it depends on more than {MAX_EARLIER_GIT} git commands before it")
    return [each for each, tree in trees if tree and tree.context.root == checkout.context.root]


def _switches_to(invocation: Invocation, line: Line) -> str | None:
    arguments, operands = invocation.arguments, invocation.operands
    if invocation.program == "gh":
        return UNKNOWN if operands[:2] == ["pr", "checkout"] else None
    if invocation.name == "git branch":
        return operands[0] if arguments.has("-m", "-M") and len(operands) == 1 else None
    if invocation.name not in ("git checkout", "git switch") or arguments.after_dashes:
        return None
    creating = ("-b", "-B") if invocation.name == "git checkout" else ("-c", "-C")
    own = invocation.spelled(*invocation.words[arguments.leading :]).arguments
    if names := own.values(*creating, "--orphan"):
        return names[-1]
    if arguments.has("--detach"):
        return ""
    if len(operands) != 1:
        return None
    path = line.place(operands[0], invocation.folder)
    is_file = operands[0] == "." or (path is not None and line.checkout.exists(path))
    if (
        invocation.name == "git checkout"
        and is_file
        and operands[0] not in line.checkout.branches()
    ):
        return None
    return operands[0].partition("/")[2] if arguments.has("-t", "--track") else operands[0]


def push_targets(invocation: Invocation, line: Line) -> tuple[str, list[str]]:
    """The remote, and the branches there that a push would change."""
    arguments, checkout = invocation.arguments, line.work_tree(invocation)
    remote, *refspecs = invocation.operands or [""]
    if checkout is None or arguments.is_dry_run:
        return remote, []
    if arguments.has("--all", "--mirror", "--branches") or refspecs == [":"]:
        return remote, checkout.branches()
    if not refspecs and arguments.has("--tags"):
        return remote, []
    settings = checkout.settings()
    if not refspecs:
        branch = branch_at(invocation, line)
        keys = f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote"
        remote = remote or next(filter(None, map(settings.get, keys)), "origin")
        if settings.get("push.default") == "matching":
            return remote, checkout.branches()
        refspecs = [settings.get(f"remote.{remote}.push") or branch or "HEAD"]
    return remote, [_target(refspec, settings, invocation, line) for refspec in refspecs]


def _target(refspec: str, settings: dict[str, str], invocation: Invocation, line: Line) -> str:
    source, colon, target = refspec.removeprefix("+").partition(":")
    asks_git = any(each.name in _NAMING_THE_BRANCH for each in invocation.upstream)
    if (target if colon else source) == UNKNOWN and not asks_git:
        raise Unchecked("where it pushes is known only at run time")
    if (target if colon else source) in ("HEAD", "@", UNKNOWN) or "*" in refspec:
        return branch_at(invocation, line) or ""
    if not colon and settings.get("push.default") in ("upstream", "tracking"):
        target = settings.get(f"branch.{source}.merge", "")
    return (target or source).removeprefix("refs/").removeprefix("heads/")


def commit_message(invocation: Invocation, line: Line) -> str | None:
    """None if the command gives this repository no new message."""
    arguments = invocation.arguments
    if invocation.name not in ("git commit", "git merge") or arguments.asks_for_help:
        return None
    if arguments.is_dry_run or (
        UNKNOWN not in invocation.folder and not line.work_tree(invocation)
    ):
        return None
    paragraphs = arguments.values("-m", "--message")
    paragraphs += [_file_text(path, invocation, line) for path in arguments.values("-F", "--file")]
    if not paragraphs or arguments.has("--fixup", "--squash") or is_fixup(paragraphs[0]):
        return None
    if paragraphs == [UNKNOWN] and [each.program for each in invocation.upstream] == ["cat"]:
        paragraphs = [
            _file_text(path, invocation, line) for path in invocation.upstream[0].operands
        ]
    if not paragraphs or paragraphs[0].startswith(UNKNOWN):
        raise Unchecked("the commit message is known only at run time")
    trailers = [re.sub(r"^([\w-]+)=", r"\1: ", each) for each in arguments.values("--trailer")]
    trailers += ["Signed-off-by: …"] * arguments.has("--signoff")
    return (
        "\n\n".join(map(str.strip, [*paragraphs, "\n".join(trailers)]))
        .strip()
        .replace(UNKNOWN, "…")
    )


def _file_text(path: str, invocation: Invocation, line: Line) -> str:
    if path in ("-", "/dev/stdin"):
        files = [target for operator, target in invocation.redirects if operator == "<"]
        files += [each for up in invocation.upstream if up.program == "cat" for each in up.operands]
        if invocation.input or not files:
            return "\n".join(invocation.input) or UNKNOWN
        path = files[0]
    path = tidy_path(joined(invocation.folder, path))
    for earlier in reversed(line.before(invocation)):
        targets = [target for operator, target in earlier.redirects if ">" in operator]
        if path in [tidy_path(joined(earlier.cwd, target)) for target in targets]:
            return "\n".join(earlier.printed) or UNKNOWN
    text = line.checkout.read(tidy_path(joined(line.command.cwd or ".", path)))
    return UNKNOWN if text is None else clean_text(text)


def changes_at(invocation: Invocation, line: Line, wanted: Wanted) -> list[Write]:
    """For a commit, what it would hold. For any other command, all the commits of the branch."""
    checkout = line.work_tree(invocation)
    if checkout is None:
        return []
    earlier = _earlier_git(invocation, line, checkout)
    if invocation.name == "git commit":
        return _committed(invocation, earlier, line, checkout, wanted)
    writes = {write.path: write for write in checkout.branch_changes(wanted)}
    for position, commit in enumerate(earlier):
        if commit.name == "git commit":
            found = _committed(commit, earlier[:position], line, checkout, wanted)
            writes |= {write.path: write for write in found}
    return list(writes.values())


def _committed(
    commit: Invocation, earlier: list[Invocation], line: Line, checkout: Checkout, wanted: Wanted
) -> list[Write]:
    if checkout.is_merging():  # What a merge brings in is not this commit's doing.
        return []
    staged, added, done = set(checkout.paths(["staged"])), set[str](), set[str]()
    for each in earlier:
        if each.name in ("git add", "git stage") and not each.arguments.has("-n", "--dry-run"):
            fresh = set(_added_by(each, line, checkout))
            done, added = done - (fresh - added), added | fresh
        elif each.name == "git commit":
            done |= staged | added
        elif _unstages(each):
            undone = set(selected(each, [*staged, *added], line, checkout))
            done, added = done | undone, added - undone
    if commit.arguments.has("--all") or commit.operands:
        added |= set(selected(commit, checkout.paths(["unstaged"]), line, checkout))
    writes = checkout.staged(added, wanted, amends=commit.arguments.has("--amend"))
    paths = [write.path for write in writes if write.path not in done]
    if not commit.arguments.has("--include"):
        paths = selected(commit, paths, line, checkout)
    kept = set(paths)
    return [write for write in writes if write.path in kept]


def _unstages(invocation: Invocation) -> bool:
    flags = {"git restore": "--staged", "git rm": "--cached"}
    if invocation.name == "git reset":
        return not invocation.arguments.has("--soft")
    return invocation.name in flags and invocation.arguments.has(flags[invocation.name])


def _added_by(add: Invocation, line: Line, checkout: Checkout) -> list[str]:
    kinds = ["unstaged"] + ["untracked"] * (not add.arguments.has("--update"))
    paths = checkout.paths(kinds + ["ignored"] * add.arguments.has("--force"))
    files = [
        file for path in paths for file in (checkout.walk(path) if path[-1] == "/" else [path])
    ]
    return selected(add, files, line, checkout)


def selected(invocation: Invocation, paths: list[str], line: Line, checkout: Checkout) -> list[str]:
    """Those that the command's pathspecs select. With no pathspec, that is all."""

    def placed(pathspec: str) -> str | None:
        if pathspec.startswith(":/") or checkout is not line.checkout:
            return tidy_path(pathspec.removeprefix(":/"))
        return line.place(pathspec, invocation.folder)

    named, excluded = ([placed(each) for each in group] for group in pathspecs(invocation))
    return [
        path
        for path in paths
        if any(_covers(each, path) for each in named or [""])
        and not any(_covers(each, path) for each in excluded)
    ]


def _covers(pathspec: str | None, path: str) -> bool:
    if not pathspec:
        return pathspec == ""
    return name_matches(pathspec, path) or name_matches(f"{pathspec}/*", path)
