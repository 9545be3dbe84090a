"""`run_first`: a command that must have passed since the last edit. It is never run from here."""

from __future__ import annotations

import os

from genes.checks import fields
from genes.checks.actions import ChangeSet
from genes.checks.branches import git_folder
from genes.checks.checkout import checkout_of
from genes.checks.context import Context
from genes.checks.document import Check, Report, Unchecked, clean_text
from genes.checks.haystack import Needs
from genes.checks.languages import language_of
from genes.checks.matchers.base import (
    FILE_SCOPE,
    Matcher,
    Part,
    Problem,
    describe_files,
    describe_moments,
    quoted,
)
from genes.checks.shell.effects import effects_of
from genes.checks.shell.git import changes_at
from genes.checks.shell.history import line_of
from genes.checks.shell.line import Line
from genes.checks.shell.matching import is_command, is_moment, moment_needs
from genes.checks.shell.parser import Invocation
from genes.checks.shell.spec import Spec, read_spec, validated_spec
from genes.checks.trigger import EVERYWHERE, selects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

PASSED, NEVER = "", "has not run"
_UNSURE = "may fail unnoticed here: run it on its own, or join with && and no pipe"
_ONLY_SHOWING = frozenset(
    {"--help", "--dry-run", "--collect-only", "--co", "--fixtures", "--no-run"}
    | {"--list", "-list", "--listTests", "--list-tests"}
)


class RunFirst(Matcher):
    reference = """ORDER
run_first: commands, written as above; ANY one must have run, and passed, since the last edit of the
  files in scope. List its usual spellings; to require several, use any. before (required):
  "commit", "push", "turn_end" (of a turn that changed such files) or commands.
{"run_first":["pytest","make test"],"before":["commit"],"paths":["*.py"]}
{"any":[{"run_first":["npm run lint"]},{"run_first":["npm test"]}],"before":["turn_end"]}
{"run_first":["terraform plan"],"before":["terraform apply"]}"""
    options = (*FILE_SCOPE, "before")
    parses_commands = True

    def read(self, value: object) -> list[str]:
        return sorted(set(map(validated_spec, fields.listed(value))))

    def problems(self, part: Part) -> list[str]:
        return [] if "before" in part else ['"run_first" needs "before", such as ["commit"].']

    def describe(self, part: Part) -> str:
        return (
            f"{describe_moments(part['before'])} unless {quoted(part['run_first'])} has passed "
            f"since the last edit of {describe_files(part)}"
        )

    def describe_place(self, part: Part) -> str:
        return ""

    def action_types(self, part: Part) -> list[str]:
        return sorted({"change" if each == "turn_end" else "command" for each in part["before"]})

    def compile(self, part: Part) -> Check:
        return {"run_first": part["run_first"], "history": True}

    def needs(self, action_type: str, check: Check) -> Needs:
        return moment_needs(check["before"]) if action_type == "command" else [[]]

    def in_program(self, check: Check, invocation: Invocation, line: Line) -> Iterator[Problem]:
        if not is_moment(check["before"], invocation):
            return
        if invocation.program == "git" and line.work_tree(invocation) is None:
            return
        earlier = line.before(invocation)
        state = _on_the_line(check, earlier, _must_pass(invocation, earlier), line)
        if state != PASSED:
            before = _in_history(check, line.command.context)
            state = before if state is None or (state == _UNSURE and before == PASSED) else state
        if state and (state != NEVER or _concerns_its_files(check, invocation, line)):
            yield "", f"{quoted(check['run_first'])} {state}"

    def in_change(self, check: Check, change: ChangeSet) -> Iterator[Report]:
        changed = any(selects(check["files"], write.path) for write in change.writes)
        if changed and (state := _in_history(check, change.context)):
            yield "", 0, "", f"{quoted(check['run_first'])} {state}"


MATCHERS = [RunFirst("run_first")]


def _must_pass(invocation: Invocation, earlier: list[Invocation]) -> set[Invocation]:
    passed, chain = set(), invocation.passed
    while chain:
        passed.update(chain[0])
        chain = chain[1]
    return passed | {each for each in earlier if each.typed in passed}


def _on_the_line(
    check: Check, invocations: list[Invocation], passed: set[Invocation] | None, line: Line
) -> str | None:
    """What the last run or edit among these says, if there is one. With no `passed`, all did."""
    for invocation in reversed(invocations):
        if any(_runs(read_spec(run), invocation) for run in check["run_first"]):
            return PASSED if passed is None or invocation in passed else _UNSURE
        for checkout, effect in effects_of(invocation, line):
            is_edit = effect.change != "read" and effect.by_hand and invocation.typed is invocation
            if is_edit and checkout is line.checkout and _is_source(check, effect.path):
                return _edited(effect.path)
    return None


def _runs(spec: Spec, invocation: Invocation) -> bool:
    """Listing what would run is no run, unless the guard asks for just that."""
    if not is_command(spec, invocation):
        return False
    flags = _ONLY_SHOWING.union(("-n", "--just-print") * (invocation.program == "make"))
    given = flags.intersection(word.partition("=")[0] for word in invocation.words)
    return not given or spec.mentions(*flags)


def _in_history(check: Check, context: Context) -> str:
    if "history" not in context.given:
        raise Unchecked('it depends on what has run, and no "history" says')
    for event in reversed(context.given["history"]):
        if "edited" in event:
            if selects(check["files"], event["edited"]):
                return _edited(event["edited"])
        elif line := line_of(event, context):
            state = _on_the_line(check, line.invocations, None, line)
            if state is not None:
                if state == PASSED and event.get("passed") is False:
                    return "failed when it last ran"
                return state or _changed_since(event.get("time"), check, context)
    return NEVER


def _changed_since(moment: float | None, check: Check, context: Context) -> str:
    """What a script, a person or another agent has changed outdates a run as well."""
    if moment is None or not context.root or not git_folder(context.root):
        return PASSED
    for path in checkout_of(context).paths(["staged", "unstaged", "untracked"]):
        full = os.path.join(context.root, path)
        if _is_source(check, path) and os.path.lexists(full) and os.lstat(full).st_mtime > moment:
            return _edited(path)
    return PASSED


def _is_source(check: Check, path: str) -> bool:
    """Logs, folders and the like are no edit, unless the guard names them."""
    return bool(check["files"][0] or language_of(path)) and selects(check["files"], path)


def _edited(path: str) -> str:
    return f"has not passed since {clean_text(path)} was edited"


def _concerns_its_files(check: Check, invocation: Invocation, line: Line) -> bool:
    """For when no edit was seen: a person may have made it, or an earlier conversation."""
    if check["files"] == EVERYWHERE or invocation.program != "git":
        return True
    if not line.checkout.knows_files:
        return False
    writes = changes_at(invocation, line, lambda path: False)
    return any(selects(check["files"], write.path) for write in writes)
