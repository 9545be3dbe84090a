"""Which files a command creates, edits, deletes or reads."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from genes.checks.actions import Command, relative_path
from genes.checks.shell.parser import Invocation
from genes.checks.shell.programs import COPIERS, DELETERS, IN_PLACE_FLAGS, OUTPUT_FLAGS, WRITERS
from genes.checks.shell.words import UNKNOWN

# A command that writes a file creates or edits it, depending on whether it exists.
WRITE, APPEND = "write", "append"
_NEVER_READS = ("echo", "printf", "ls", "test", "stat", "cd", "pushd", "find", "git check-ignore")


class Effect(NamedTuple):
    change: str
    path: str
    recursive: bool = False


def effects_of(invocation: Invocation, command: Command) -> Iterator[Effect]:
    """Effects inside the checkout, with paths from its root."""
    for operator, target in invocation.redirects:
        is_descriptor = operator.endswith("&") and (target.isdigit() or target == "-")
        if not is_descriptor:
            change = APPEND if ">>" in operator else WRITE if ">" in operator else "read"
            yield from _placed(Effect(change, target), invocation.cwd, command)
    cwd = invocation.cwd
    for folder in invocation.arguments.values("-C") if invocation.program == "git" else []:
        cwd = folder if folder.startswith("/") else f"{cwd}/{folder}"
    for effect in _program_effects(invocation):
        yield from _placed(effect, cwd, command)


def place(path: str, cwd: str, command: Command) -> str | None:
    """Where a path lies in the checkout, seen from a folder that `cd` has reached."""
    if not path.startswith(("/", "~")) and path[1:2] != ":":
        path = f"{cwd}/{path}" if not path.startswith(UNKNOWN) else path
    if path.startswith("~") and command.root:
        path = os.path.expanduser(path.replace(UNKNOWN, "…"))
    if path.startswith((UNKNOWN, "~")):
        return None
    return relative_path(path.replace(UNKNOWN, "…"), command.root, command.cwd)


def _placed(effect: Effect, cwd: str, command: Command) -> Iterator[Effect]:
    path = place(effect.path, cwd, command) if effect.path else None
    if path is None:
        return
    change = effect.change
    if change in (WRITE, APPEND):
        # A sample has no checkout. Like a write with no `before`, it makes a new file.
        root = command.root
        exists = os.path.lexists(os.path.join(root, path)) if root else change == APPEND
        change = "edit" if exists else "create"
    yield Effect(change, path, effect.recursive)


def _program_effects(invocation: Invocation) -> Iterator[Effect]:
    name, arguments = invocation.program, invocation.arguments
    operands = arguments.operands
    if name == "git":
        name, operands = f"git {arguments.subcommand}", operands[1:]
    if name in DELETERS:
        recursive = name != "rmdir" and (name in ("rimraf", "trash") or arguments.has("-r", "-R"))
        keeps_files = arguments.has("--cached", "--dry-run")
        yield from (Effect("delete", path, recursive) for path in operands if not keeps_files)
    elif name in ("mv", "git mv", *COPIERS):
        yield from _transfers(name, operands, arguments.values("-t", "--target-directory"))
    elif name in WRITERS:
        yield from (Effect(WRITE, path) for path in operands)
    elif name == "dd":
        for key, _, path in (operand.partition("=") for operand in operands):
            yield from [Effect(WRITE if key == "of" else "read", path)] * (key in ("of", "if"))
    elif name == "find":
        yield from _find_deletions(invocation.words)
    elif edited := _edited(name, operands, invocation):
        yield from (Effect("edit", path) for path in edited)
    elif name not in _NEVER_READS:
        yield from (Effect(WRITE, path) for path in arguments.values(*OUTPUT_FLAGS.get(name, ())))
        has_pattern = name in ("grep", "rg", "sed", "awk") and not arguments.has("-e", "-f")
        yield from (Effect("read", path) for path in operands[has_pattern:])


def _edited(name: str, operands: list[str], invocation: Invocation) -> list[str]:
    arguments = invocation.arguments
    if name in ("chmod", "chown", "chgrp"):
        return operands[1:]
    if name == "git checkout":
        return arguments.after_dashes
    if name == "git restore":
        return operands if arguments.has("--worktree") or not arguments.has("--staged") else []
    if name == "patch":
        return operands[:1]
    if not arguments.has(*IN_PLACE_FLAGS.get(name, ())):
        return []
    has_script = name in ("sed", "gsed", "yq") and not arguments.has("-e", "-f", "--expression")
    return [operand for operand in operands if operand][has_script:]  # macOS has `sed -i ''`.


def _transfers(name: str, operands: list[str], folders: list[str]) -> Iterator[Effect]:
    sources, targets = (operands, folders) if folders else (operands[:-1], operands[-1:])
    for source in sources:
        yield Effect("delete", source, True) if name.endswith("mv") else Effect("read", source)
        for target in targets:
            last = target.rpartition("/")[2]
            is_folder = bool(folders) or len(sources) > 1 or last in ("", ".", "..")
            if not is_folder:
                yield Effect(WRITE, target)
            if is_folder or "." not in last:
                yield Effect(WRITE, f"{target}/{source.rstrip('/').rpartition('/')[2]}")


def _find_deletions(words: list[str]) -> Iterator[Effect]:
    if "-delete" not in words and not ("-exec" in words and "rm" in words):
        return
    count = next(i for i, word in enumerate(words) if word.startswith(("-", "(", "!")))
    names = [words[i + 1] for i, word in enumerate(words[:-1]) if word in ("-name", "-iname")]
    for folder in words[:count] or ["."]:
        if not names:
            yield Effect("delete", folder, recursive=len(words) == count + 1)
        yield from (Effect("delete", f"{folder}/{name}") for name in names)
