"""Which files a command creates, edits, deletes or reads."""

from __future__ import annotations

import os

from genes.checks.actions import relative_path, tidy_path
from genes.checks.lazy import re
from genes.checks.places import full_path, places
from genes.checks.shell import programs, selection
from genes.checks.shell.line import Line
from genes.checks.shell.parser import Invocation, joined
from genes.checks.shell.selection import Filter
from genes.checks.shell.words import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from genes.checks.checkout import Checkout

# A command that writes a file creates or edits it, depending on whether it exists.
WRITE, APPEND, WRITE_IF_NEW = "write", "append", "write if new"
# git puts back what it has recorded, and what was not committed is lost.
REVERT = "revert"
# The top of the work tree, in git's own spelling.
ROOT = ":/"
EVERYTHING = Filter()
_MODIFIED = Filter(("staged", "unstaged"))
_NEVER_READS = frozenset(
    {"echo", "printf", "ls", "test", "[", "stat", "cd", "pushd", "find", "fd", "du", "file", "wc"}
    | {"realpath", "readlink", "basename", "dirname", "tree", "which", "export", "eval", "trap"}
    | {"md5sum", "sha1sum", "sha256sum", "shasum", "venv", "virtualenv"}
)
_GIT_SUMMARIES = ("--stat", "--numstat", "--name-only", "--name-status", "--quiet")
_GIT_READERS = ("git show", "git diff", "git blame", "git cat-file")


class Effect:
    """With `below`, it also reaches those files under the path that the filter accepts."""

    def __init__(
        self, change: str, path: str, below: Filter | None = None, by_hand: bool = True
    ) -> None:
        self.change = change
        self.path = path
        self.below = below
        self.by_hand = by_hand


def effects_of(
    invocation: Invocation, line: Line, names: Sequence[str] = ()
) -> Iterator[tuple[Checkout, Effect]]:
    """Each effect's work tree, with a path from its root or from "~". `names` are for `places`."""
    for effect, cwd in _as_typed(invocation, line):
        path = joined(cwd, "." if effect.path == ROOT else effect.path)
        if effect.path and not path.startswith(UNKNOWN):
            yield from _placed(effect, path.replace(UNKNOWN, "…"), line, names)


def _as_typed(invocation: Invocation, line: Line) -> Iterator[tuple[Effect, str]]:
    """Each with the folder that its path starts from."""
    for operator, target in invocation.redirects:
        is_descriptor = operator.endswith("&") and (target.isdigit() or target == "-")
        if not is_descriptor:
            change = APPEND if ">>" in operator else WRITE if ">" in operator else "read"
            by_hand = invocation.program in programs.TEXT_TOOLS or invocation.program[:1].isupper()
            yield Effect(change, target, None, by_hand), invocation.cwd
    for effect in _program_effects(invocation, line):
        if effect.path != UNKNOWN:
            yield effect, invocation.folder
            continue
        for lister, (path, only) in selection.listed_by(invocation.upstream):
            if only and effect.below:
                only = only.narrowed(containing=effect.below.containing)
            change = "edit" if effect.change == WRITE and only else effect.change
            yield Effect(change, path, only or effect.below, effect.by_hand), lister.folder


def _placed(
    effect: Effect, path: str, line: Line, names: Sequence[str]
) -> Iterator[tuple[Checkout, Effect]]:
    checkout, cwd = line.checkout, line.command.cwd
    if root := checkout.context.root:
        full = tidy_path(full_path(path, root, cwd))
        # Removing a whole work tree is no change to the files in it.
        is_removal = effect.change == "delete" and effect.below is EVERYTHING
        checkout = checkout.work_tree_at(os.path.dirname(full) if is_removal else full) or checkout
        path, cwd = (path, cwd) if checkout is line.checkout else (full, "")
    root = checkout.context.root
    found = places(path, root, cwd, follows=effect.change != "delete", names=names)
    if effect.path == ROOT:
        found = [""] * any(each[:1] != "~" for each in found)
    elif root and effect.below and "" not in found:
        found += [""] * (relative_path(root, full) is not None)  # A folder above the checkout.
    for each in found:
        if change := _change(effect.change, checkout.exists(each)):
            yield checkout, Effect(change, each, effect.below, effect.by_hand)


def _change(change: str, exists: bool | None) -> str:
    """A sample may not say whether a file exists. Like a write with no `before`, it is then new."""
    if change not in (WRITE, APPEND, WRITE_IF_NEW):
        return change
    if exists or (exists is None and change == APPEND):
        return "" if change == WRITE_IF_NEW else "edit"
    return "create"


def _program_effects(invocation: Invocation, line: Line) -> Iterator[Effect]:
    name, arguments, operands = invocation.name, invocation.arguments, invocation.operands
    if arguments.is_dry_run or arguments.asks_for_help:
        return
    if name in programs.DELETERS:
        recursive = name != "rmdir" and (name in ("rimraf", "trash") or arguments.has("-r", "-R"))
        below = EVERYTHING if recursive else None
        yield from (
            Effect("delete", path, below) for path in operands if not arguments.has("--cached")
        )
    elif name in ("mv", "git mv", *programs.COPIERS):
        yield from _transfers(invocation, line)
    elif name in programs.WRITERS:
        generated = name == "tee" and invocation.upstream[:1] and _generates(invocation.upstream[0])
        change = WRITE_IF_NEW if name == "mkdir" else WRITE
        yield from (Effect(change, path, None, not generated) for path in operands)
    elif name in programs.SEARCHERS:
        yield from _searches(invocation)
    elif name in ("patch", "git apply"):
        yield from _patches(invocation, line)
    elif invocation.program == "git":
        yield from _git_effects(invocation)
    elif name in _OTHERS:
        yield from _OTHERS[name](invocation)
    elif edited := _edited(invocation):
        yield from (Effect("edit", path, None, name not in programs.FORMATTERS) for path in edited)
    elif not _only_starts_another(invocation):
        outputs = arguments.values(*programs.OUTPUT_FLAGS.get(name, ()))
        yield from (Effect(WRITE, path, None, by_hand=False) for path in outputs)
        yield from (Effect("read", path) for path in _read(invocation))
    if name in programs.INTERPRETERS:
        yield from _one_liner(invocation)


def _generates(invocation: Invocation) -> bool:
    return invocation.program not in programs.TEXT_TOOLS


def _only_starts_another(invocation: Invocation) -> bool:
    """What such a program starts is an invocation of its own."""
    names = invocation.program, f"{invocation.program} {invocation.arguments.subcommand}"
    if invocation.program == "python" and invocation.arguments.has("-m"):
        return True
    return invocation.program[:1].isupper() or any(name in programs.WRAPPERS for name in names)


def _read(invocation: Invocation) -> list[str]:
    name, arguments = invocation.name, invocation.arguments
    if name in _NEVER_READS:
        return []
    if name == "curl":
        words = [word for word in invocation.words if "@" in word]
        uploads = [word.partition("@")[2] for word in words if re.match(r"(\w+=)?@", word)]
        return uploads + arguments.values("-T", "--upload-file")
    unshown = set(arguments.values(*programs.UNSHOWN_FLAGS))
    operands = [operand for operand in invocation.operands if operand not in unshown]
    if name in ("jq", "yq"):
        named = 2 * len(arguments.values("--arg", "--argjson"))
        return operands[named + (arguments.subcommand in ("e", "eval")) + 1 :]
    return operands[name in ("sed", "awk") and not arguments.has("-e", "-f") :]


def _edited(invocation: Invocation) -> list[str]:
    name, arguments = invocation.name, invocation.arguments
    if name == "sd":
        return [] if arguments.has("-p", "--preview") else invocation.operands[2:]
    if not arguments.has(*programs.IN_PLACE_FLAGS.get(name, ())):
        return []
    has_script = name in ("sed", "gsed", "yq") and not arguments.has("-e", "-f", "--expression")
    operands = [operand for operand in invocation.operands if operand]  # macOS has `sed -i ''`.
    return operands[2 if name.endswith("awk") else has_script :]


def _searches(invocation: Invocation) -> Iterator[Effect]:
    """A search of a folder shows a file only if its text matches and is printed."""
    is_quiet = selection.prints_names(invocation) or invocation.arguments.has("-c", "-q")
    for path, only in selection.searched(invocation):
        yield Effect("read", path, None if is_quiet else only)


def _transfers(invocation: Invocation, line: Line) -> Iterator[Effect]:
    name, arguments, operands = invocation.name, invocation.arguments, invocation.operands
    if name == "rsync" and arguments.has("-n"):
        return
    folders = arguments.values("-t", "--target-directory") if name != "rsync" else []
    sources, targets = (operands, folders) if folders else (operands[:-1], operands[-1:])
    skipped = selection.patterns(arguments.values("--exclude"))
    below = Filter(skipped=skipped) if arguments.has("-r", "-R", "-a", "--archive") else None
    mirrors = any(flag.startswith("--delete") for flag in arguments.flags)
    write = WRITE_IF_NEW if arguments.has("-n", "--no-clobber") and name != "ln" else WRITE
    for source in sources:
        if "mv" in name:
            yield Effect("delete", source, EVERYTHING)
        elif name != "ln" and not _is_remote(source, name):
            yield Effect("read", source, below)
        for target in (target for target in targets if not _is_remote(target, name)):
            if name == "rsync" and source.endswith("/"):  # That means what is in the folder.
                copies = [target]
            else:
                into = f"{target}/{source.rstrip('/').rpartition('/')[2]}"
                is_folder = bool(folders or sources[1:]) or _is_folder(target, invocation, line)
                copies = [target] * (not is_folder) + [into] * (is_folder is not False)
            yield from (Effect(write, copy) for copy in copies)
            yield from [Effect("delete", copies[-1], below)] * mirrors


def _is_remote(path: str, program: str) -> bool:
    return program in ("scp", "rsync") and ":" in path.partition("/")[0][2:]


def _is_folder(target: str, invocation: Invocation, line: Line) -> bool | None:
    """None if it may be one."""
    last, root = target.rpartition("/")[2], line.command.context.root
    if last in ("", ".", ".."):
        return True
    if root and (path := line.place(target, invocation.folder)) is not None:
        return os.path.isdir(os.path.join(root, os.path.expanduser(path)))
    return False if "." in last else None


def _patches(invocation: Invocation, line: Line) -> Iterator[Effect]:
    arguments, operands = invocation.arguments, invocation.operands
    if arguments.has("--check", "--stat", "--cached"):
        return
    named = operands[:1] if invocation.name == "patch" else []
    files = [target for operator, target in invocation.redirects if operator == "<"]
    files += operands[len(named) :] + arguments.values("-i", "--input")
    paths = [line.place(file, invocation.folder) for file in files]
    texts = invocation.input + [line.checkout.read(path) or "" for path in paths if path]
    header = r"(?m)^--- (?:a/)?([^\t\n]++).*\n\+\+\+ (?:b/)?([^\t\n]+)"
    yield from (Effect("edit", path) for path in named)
    for old, new in re.findall(header, "\n".join(texts)):
        change = "create" if old == "/dev/null" else "delete" if new == "/dev/null" else "edit"
        yield Effect(change, old if change == "delete" else new)


def _git_effects(invocation: Invocation) -> Iterator[Effect]:
    name, arguments = invocation.name, invocation.arguments
    paths, excluded = selection.pathspecs(invocation)
    discards_all = arguments.has("--hard", "--force") and not arguments.after_dashes
    if name == "git clean":
        kinds = ("untracked",) * (not arguments.has("-X")) + ("ignored",) * arguments.has(
            "-x", "-X"
        )
        only = Filter(
            kinds, skipped=selection.patterns(excluded + arguments.values("-e", "--exclude"))
        )
        yield from (Effect("delete", path, only, by_hand=False) for path in paths or ["."])
    elif name == "git stash" and invocation.operands[:1] in (
        [],
        ["push"],
        ["save"],
        arguments.after_dashes[:1],
    ):
        kinds = ("untracked",) * arguments.has("-u", "-a") + ("ignored",) * arguments.has("-a")
        for path in arguments.after_dashes or paths[1:] * (paths[:1] == ["push"]) or [ROOT]:
            yield Effect(REVERT, path, _MODIFIED, by_hand=False)
            yield from [Effect("delete", path, Filter(kinds), by_hand=False)] if kinds else []
    elif name in ("git reset", "git checkout", "git switch") and discards_all:
        yield Effect(REVERT, ROOT, _MODIFIED, by_hand=False)
    elif name == "git checkout" or (name == "git restore" and _restores_files(invocation)):
        are_paths = name == "git restore" or arguments.after_dashes
        for position, path in enumerate(paths):  # Only the first may be a branch.
            yield from [Effect(REVERT, path, None, by_hand=False)] if are_paths or position else []
            yield Effect(REVERT, path, _MODIFIED.narrowed(skipped=tuple(excluded)), by_hand=False)
    elif name in _GIT_READERS or (name == "git log" and arguments.has("-p")):
        shown = [] if arguments.has(*_GIT_SUMMARIES) and not arguments.has("-p") else paths
        yield from (Effect("read", path.rpartition(":")[2]) for path in shown)


def _restores_files(invocation: Invocation) -> bool:
    return invocation.arguments.has("--worktree") or not invocation.arguments.has("--staged")


def _find(invocation: Invocation) -> Iterator[Effect]:
    if "-delete" in invocation.words:
        yield from (Effect("delete", *each) for each in selection.found(invocation.words))


def _dd(invocation: Invocation) -> Iterator[Effect]:
    for key, _, path in (operand.partition("=") for operand in invocation.operands):
        yield from [Effect(WRITE if key == "of" else "read", path)] * (key in ("of", "if"))


def _permissions(invocation: Invocation) -> Iterator[Effect]:
    yield from (Effect("edit", path) for path in invocation.operands[1:])


def _tar(invocation: Invocation) -> Iterator[Effect]:
    first, *rest = invocation.words or [""]
    arguments = invocation.spelled(f"-{first.removeprefix('-')}", *rest).arguments
    folder = (arguments.values("-C", "--directory") or ["."])[-1]
    if arguments.has("-x", "--extract"):
        named = [f"{folder}/{member}" for member in arguments.operands]
        yield from (Effect(WRITE, path, None, by_hand=False) for path in named or [folder])
    elif arguments.has("-c", "-r", "-u", "--create"):
        yield from (Effect(WRITE, path, None, False) for path in arguments.values("-f", "--file"))
        skipped = selection.patterns([v.removeprefix("./") for v in arguments.values("--exclude")])
        kinds = Filter().kinds[: 2 if arguments.has("--exclude-vcs-ignores") else 3]
        for path in arguments.operands:
            yield Effect("read", joined(folder, path), Filter(kinds, skipped=skipped))


def _zip(invocation: Invocation) -> Iterator[Effect]:
    words = invocation.words
    end = words.index("-x") if "-x" in words else len(words)
    archive, *paths = invocation.spelled(*words[:end]).operands or [""]
    only = Filter(skipped=selection.patterns(words[end + 1 :]))
    yield Effect(WRITE, archive, None, by_hand=False)
    yield from (Effect("read", p, only if invocation.arguments.has("-r") else None) for p in paths)


def _compressor(invocation: Invocation) -> Iterator[Effect]:
    keeps = invocation.arguments.has("-k", "-c", "-l", "-t", "--keep", "--stdout")
    for path in invocation.operands:
        yield Effect("read", path)
        yield from [] if keeps else [Effect("delete", path)]


def _one_liner(invocation: Invocation) -> Iterator[Effect]:
    from genes.checks.shell.interpreters import code_of, files_in

    for change, path in files_in(code_of(invocation.arguments, invocation.input)):
        yield Effect(change, path, EVERYTHING if change == "delete" else None)


_OTHERS = {
    "find": _find,
    "dd": _dd,
    "tar": _tar,
    "zip": _zip,
    **dict.fromkeys(("chmod", "chown", "chgrp"), _permissions),
    **dict.fromkeys(("gzip", "bzip2", "xz"), _compressor),
}
