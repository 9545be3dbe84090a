"""`protect`: files that must be left alone."""

from __future__ import annotations

from genes.checks import fields, globs
from genes.checks.actions import Action, Command, Write
from genes.checks.document import Check, Outcome, Subject
from genes.checks.haystack import FOLDER_ABOVE, WILDCARD, Needs, fold
from genes.checks.matchers.base import Matcher, Part, describe_exclusions, either, quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from genes.checks.shell.parser import Invocation

CHANGES = ("create", "edit", "delete")
_GERUNDS = {"create": "creating", "edit": "editing", "delete": "deleting", "read": "reading"}


class Protect(Matcher):
    reference = """FILES AND SIZES
protect: globs that no write or command (>, rm, mv, cp, tee, sed -i) may change; reading is fine.
  Takes exclude, not paths. against: subset of ["create","edit","delete","read"] (default: first 3).
{"protect":["vendor/**","*.lock"]}"""
    options = ("exclude", "against", "allow")
    is_quick = True

    def read(self, value: object) -> list[str]:
        return fields.globs(value)

    def describe(self, part: Part) -> str:
        changes = either(_GERUNDS[change] for change in part.get("against", CHANGES))
        return f"{changes} {quoted(part['protect'])}{describe_exclusions(part)}"

    def describe_place(self, part: Part) -> str:
        return ""

    def action_types(self, part: Part) -> list[str]:
        return ["write", "command"]

    def paths(self, part: Part) -> list[str]:
        return list(part["protect"])

    def languages(self, part: Part) -> set[str]:
        return set()

    def needs(self, action_type: str, check: Check) -> Needs:
        if action_type == "command":
            return _command_needs(check["files"][0], check.get("against", []))
        return [[]]

    def decide_quickly(self, check: Check, action: Action) -> Outcome | None:
        if not isinstance(action, Write):
            return None
        is_new = action.before is None or action.moved_from
        change = "delete" if action.content is None else "create" if is_new else "edit"
        unchanged = change == "edit" and action.content == action.before
        if unchanged or change not in check.get("against", CHANGES):
            return [], 0
        return [(action.path, 0, action.path, f"{change}s a protected file")], 0

    def evaluate(self, check: Check, subject: Subject) -> Outcome:
        from genes.checks.shell.reports import command_reports

        assert isinstance(subject.action, Command)
        return command_reports(check, subject.action, subject.now, _problems)


MATCHERS = [Protect("protect")]


def _problems(check: Check, invocation: Invocation, command: Command) -> Iterator[tuple[str, str]]:
    from genes.checks.shell.effects import effects_of

    protected, exclude, _ = check["files"]
    for change, path, recursive in effects_of(invocation, command):
        if change not in check.get("against", CHANGES) or globs.matches(exclude, path):
            continue
        if globs.reaches(protected, path, recursive=recursive) or globs.matches(protected, path):
            yield path, f"{change}s {path or 'everything'}, which is protected"


def _command_needs(protected: tuple[globs.Glob, ...], against: list[str]) -> Needs:
    """A command names the file, or reaches it through a folder above it or a wildcard."""
    from genes.checks.literals import whole_words
    from genes.checks.shell.programs import DELETERS, FILE_CHANGERS

    wildcard = [WILDCARD]
    changer = [b">", *(word for name in FILE_CHANGERS for word in whole_words(name)[-1])]
    remover = [b" %b " % name.split()[-1].encode() for name in (*DELETERS, "mv", "find")]
    needs = [[wildcard] if "read" in against else [wildcard, changer], [remover, [FOLDER_ABOVE]]]
    for _, segments in protected:
        named = [[piece] for name in segments for piece in fold(globs.literal_in(name)).split()]
        needs += [named, [remover, *named[:1]]]
    return needs
