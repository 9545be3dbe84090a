"""`protect`: files that must not be changed, read or committed."""

from __future__ import annotations

import os

from genes.checks import fields, globs
from genes.checks.actions import Action, ChangeSet, PlannedWrite, Read, Write
from genes.checks.document import Check, Outcome, Report, Subject
from genes.checks.haystack import COMPUTED, RECURSIVE, WILDCARD, Needs, fold
from genes.checks.matchers.base import (
    Matcher,
    Part,
    Problem,
    describe_exclusions,
    either,
    is_on_branch,
    quoted,
)
from genes.checks.places import places
from genes.checks.trigger import selects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from genes.checks.checkout import Checkout
    from genes.checks.shell.effects import Effect
    from genes.checks.shell.line import Line
    from genes.checks.shell.parser import Invocation

CHANGES = ("create", "edit", "delete")
GERUNDS = {
    "create": "creating",
    "edit": "editing",
    "delete": "deleting",
    "read": "reading",
    "commit": "committing",
}
# Words of the commands that reach files without naming them.
_SWEEP_CHANGES = "rimraf trash mv rsync patch rmtree rmsync rm_rf rm_r"
_SWEEP_IN_GIT = "clean stash checkout switch restore reset apply"
_SWEEP_READS = "rg ag tar"
_SWEEP_READS_WITH_FLAG = "grep egrep fgrep zip rsync cp scp"
_SWEEP_ANY = "xargs parallel delete exec execdir ok okdir fd"


class Protect(Matcher):
    reference = """FILES
protect: globs (also "~/.ssh/**") that no tool or command may touch, directly or by rm -r, find,
  xargs, git clean, one-liners. Takes exclude, not paths. against: subset of
  ["create","edit","delete","read","commit"] (default: the first three). by_hand: true for generated
  files and lockfiles: only edits hit, and what a generator or package manager writes passes.
{"protect":[".env*"],"exclude":[".env.example"],"against":["read","commit"]}
{"protect":["*.lock","src/gen/**"],"by_hand":true}
{"protect":["**"],"branch":["main"]}"""
    options = ("exclude", "against", "allow", "by_hand")
    parses_commands = True
    is_quick = True
    tests_branch = True

    def read(self, value: object) -> list[str]:
        given = fields.strings(value)
        at_home = [
            f"~/{glob}" for glob in fields.any_globs([g[2:] for g in given if g[:2] == "~/"])
        ]
        return fields.any_globs([glob for glob in given if glob[:2] != "~/"]) + at_home

    def describe(self, part: Part) -> str:
        changes = either(GERUNDS[change] for change in _against(part))
        by_hand = " by hand" if part.get("by_hand") else ""
        return f"{changes} {quoted(part['protect'])}{describe_exclusions(part)}{by_hand}"

    def describe_place(self, part: Part) -> str:
        return ""

    def action_types(self, part: Part) -> list[str]:
        types = {"read": ["read"], "commit": ["write", "change"]}
        each = (types.get(change, ["write", "planned_write"]) for change in _against(part))
        return sorted({"command"}.union(*each))

    def paths(self, part: Part) -> list[str]:
        return list(part["protect"])

    def languages(self, part: Part) -> set[str]:
        return set()

    def compile(self, part: Part) -> Check:
        return {"against": _against(part), "history": True, "names": _names(part["protect"])}

    def needs(self, action_type: str, check: Check) -> Needs:
        return _command_needs(check) if action_type == "command" else [[]]

    def decide_quickly(self, check: Check, action: Action) -> Outcome | None:
        if isinstance(action, Write):
            return _written(check, action), 0
        if not isinstance(action, PlannedWrite | Read):
            return None
        root = action.context.root
        full = os.path.join(root or "", action.path)
        change = "read" if isinstance(action, Read) else _planned_change(action, full)
        if change not in check["against"]:
            return [], 0
        for path in places(action.path, root, follows=change != "delete", names=check["names"]):
            if path and selects(check["files"], path):
                return [_report(path, change)], 0
        if root and os.path.lexists(full):
            return None if os.path.isdir(full) else ([], 0)
        is_search = isinstance(action, Read) and action.pattern is not None
        return None if is_search or globs.has_wildcard(action.path) else ([], 0)

    def evaluate(self, check: Check, subject: Subject) -> Outcome:
        """For a tool that works on a whole folder."""
        from genes.checks.checkout import ALL_FILES, checkout_of
        from genes.checks.shell.effects import EVERYTHING, Effect
        from genes.checks.shell.reach import reached
        from genes.checks.shell.selection import search_filter

        action = subject.action
        assert isinstance(action, PlannedWrite | Read)
        if isinstance(action, PlannedWrite):
            change, only = "delete", EVERYTHING if action.deletes else None
        elif action.pattern is None:  # Reading a folder only lists it.
            change, only = "read", None
        else:  # Hosts search with ripgrep, perhaps in any case, and leave out ignored files.
            selected = action.glob.replace(",", "," if "{" in action.glob else " ").split()
            change, only = "read", search_filter(f"(?i){action.pattern}", selected, ALL_FILES[:2])
        checkout = checkout_of(action.context)
        for folder in places(action.path, action.context.root, names=check["names"]):
            for path in reached(Effect(change, folder, only), check["files"], checkout):
                return [_report(path, change)], 0
        return [], 0

    def in_program(self, check: Check, invocation: Invocation, line: Line) -> Iterator[Problem]:
        from genes.checks.shell.effects import REVERT, effects_of
        from genes.checks.shell.reach import reached

        if "commit" in check["against"] and invocation.program == "git":
            for path in _committed(check, invocation, line):
                if is_on_branch(check, invocation, line):
                    yield path, f"commits {path}, which is protected"
        events = line.command.context.given.get("history", [])
        for checkout, effect in effects_of(invocation, line, check["names"]):
            change = "edit" if effect.change == REVERT else effect.change
            if change not in check["against"] or _is_routine(effect, check, invocation, checkout):
                continue
            for path in reached(effect, check["files"], checkout):
                # An agent may take back its own change, which is how it mends a hit.
                is_mending = effect.change == REVERT and {"edited": path} in events
                if not is_mending and is_on_branch(check, invocation, line, checkout):
                    yield path, f"{change}s {path}, which is protected"

    def in_change(self, check: Check, change: ChangeSet) -> Iterator[Report]:
        """Finds a commit that a script made."""
        from genes.checks.checkout import checkout_of

        for path in checkout_of(change.context).committed_since(change.base):
            if selects(check["files"], path):
                yield _report(path, "commit")


MATCHERS = [Protect("protect")]


def _against(part: Part) -> list[str]:
    """Generated files are deleted in order to be made again."""
    return list(part.get("against", CHANGES[:2] if part.get("by_hand") else CHANGES))


def _report(path: str, change: str) -> Report:
    return path, 0, path, f"{change}s a protected file"


def _written(check: Check, write: Write) -> list[Report]:
    if write.committed and write.content is not None and "commit" in check["against"]:
        return [_report(write.path, "commit")]
    is_unchanged = write.existing or (write.change == "edit" and write.content == write.before)
    is_generated = check.get("by_hand") and not write.by_hand
    if is_unchanged or is_generated or write.change not in check["against"]:
        return []
    return [_report(write.path, write.change)]


def _planned_change(write: PlannedWrite, full_path: str) -> str:
    exists = write.context.root is not None and os.path.lexists(full_path)
    return "delete" if write.deletes else "edit" if exists else "create"


def _names(patterns: list[str]) -> list[str]:
    """The file or folder that each glob starts with. If that is a link, its target is protected."""
    names = set()
    for _, segments in globs.compile_globs(patterns):
        name = "/".join(each for each in segments if each != "**").rstrip("*")
        while globs.has_wildcard(name):
            name = name.rpartition("/")[0]
        names.add(name.rstrip("/"))
    return sorted(names - {"", "~"})


def _is_routine(effect: Effect, check: Check, invocation: Invocation, checkout: Checkout) -> bool:
    if check.get("by_hand") and not (effect.by_hand and invocation.typed is invocation):
        return effect.change != "read"
    if invocation.typed is invocation:
        return False
    # A project's own scripts read its settings, write its output and clear that away again.
    return effect.change != "delete" or f"{effect.path}/" in checkout.paths(["ignored"])


def _committed(check: Check, invocation: Invocation, line: Line) -> Iterator[str]:
    from genes.checks.shell.git import changes_at
    from genes.checks.shell.selection import pathspecs

    if invocation.arguments.is_dry_run or invocation.arguments.asks_for_help:
        return
    if invocation.name in ("git add", "git stage", "git commit"):
        named = (line.place(path, invocation.folder) for path in pathspecs(invocation)[0])
        present = (path for path in named if path and line.checkout.exists(path) is not False)
        yield from (path for path in present if selects(check["files"], path))
    if invocation.name == "git commit":
        for write in changes_at(invocation, line, lambda path: False):
            if write.content is not None and selects(check["files"], write.path):
                yield write.path


def _command_needs(check: Check) -> Needs:
    """A command names the file, or reaches it through a folder, a wildcard or another program."""
    from genes.checks.shell.programs import FILE_CHANGERS

    def any_of(words: str) -> list[bytes]:
        return [b" %b " % word for word in fold(words).replace(b"-", b" ").split()]

    unnamed, git = [WILDCARD, COMPUTED], [b"git"]
    literals = [map(globs.literal_in, segments) for _, segments in check["files"][0]]
    needs = [
        [[piece] for piece in fold(" ".join(each)).split() if piece != b"~"] for each in literals
    ]
    if set(CHANGES).intersection(check["against"]):
        changers = [b">", *any_of(" ".join(name.split()[-1] for name in FILE_CHANGERS))]
        needs += [[unnamed, changers], [any_of("rm"), [RECURSIVE]], [git, any_of(_SWEEP_IN_GIT)]]
        needs += [[any_of(f"{_SWEEP_CHANGES} {_SWEEP_ANY}")]]
    if "read" in check["against"]:
        needs += [[unnamed], [any_of(f"{_SWEEP_READS} {_SWEEP_ANY}")], [git, any_of("grep")]]
        needs += [[any_of(_SWEEP_READS_WITH_FLAG), [RECURSIVE]]]
    return needs + [[git, any_of("commit add")]] * ("commit" in check["against"])
