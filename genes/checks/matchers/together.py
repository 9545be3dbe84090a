"""`changes_with`: files that must change together, such as a schema and its migration."""

from __future__ import annotations

from genes.checks import fields, globs
from genes.checks.actions import ChangeSet, Write
from genes.checks.document import Check, Document, Report
from genes.checks.haystack import Needs
from genes.checks.matchers.base import FILE_OPTIONS, Matcher, Part, applies, describe_files, quoted
from genes.checks.matchers.protect import CHANGES, GERUNDS
from genes.checks.trigger import selects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class ChangesWith(Matcher):
    reference = """A WHOLE CHANGE (changes_with, max_changed_*: judged before each commit and at the
end of a turn; before: ["push"] or a command judges all of the branch's commits then instead)
changes_with: globs; a change to a file in scope needs a change to ANY one of these. $name and $dir
  stand for that file's name (up to its first dot) and folder. against: ["create"] = only new
  files. when: only if a changed line matches.
{"paths":["prisma/schema.prisma"],"changes_with":["prisma/migrations/**"]}
{"paths":["src/**"],"changes_with":[".changeset/*.md"],"before":["push","gh pr create"]}
{"paths":["app/**/*.py"],"against":["create"],"changes_with":["tests/**/test_$name.py"]}"""
    options = (*FILE_OPTIONS, "against")

    def read(self, value: object) -> list[str]:
        return fields.any_globs(value)

    def problems(self, part: Part) -> list[str]:
        if not set(part.get("against", [])) <= set(CHANGES):
            return [f'Beside "changes_with", "against" chooses from {", ".join(CHANGES)}.']
        return []

    def describe(self, part: Part) -> str:
        verb = " or ".join(GERUNDS[change] for change in part.get("against", [])) or "changing"
        return f"{verb} {describe_files(part)} with no change to {quoted(part['changes_with'])}"

    def describe_place(self, part: Part) -> str:
        return ""

    def action_types(self, part: Part) -> list[str]:
        return ["whole_change"]

    def needs(self, action_type: str, check: Check) -> Needs:
        return [[]]

    def in_change(self, check: Check, change: ChangeSet) -> Iterator[Report]:
        judged: set[tuple[str, ...]] = set()
        by_name: dict[str, list[str]] = {"": [write.path for write in change.writes]}
        for path in by_name[""]:
            for name in filter(None, path.split("/")):
                by_name.setdefault(name, []).append(path)
        for write in change.writes:
            if not _needs_partner(check, write):
                continue
            wanted = tuple(_filled_in(glob, write.path) for glob in check["changes_with"])
            partners = globs.compile_globs(list(wanted))
            if wanted in judged or globs.matches(partners, write.path):
                continue
            judged.add(wanted)
            if not any(_has_match(glob, by_name) for glob in partners):
                yield write.path, 0, write.path, f"it needs a change to {' or '.join(wanted)}"


MATCHERS = [ChangesWith("changes_with")]


def _has_match(glob: globs.Glob, by_name: dict[str, list[str]]) -> bool:
    """Tries only the paths with its rarest plain name, since each file may have its own glob."""
    names = ["", *(name for name in glob[1] if not globs.has_wildcard(name))]
    paths = min((by_name.get(name, []) for name in names), key=len)
    return any(globs.matches((glob,), path) for path in paths)


def _needs_partner(check: Check, write: Write) -> bool:
    if not selects(check["files"], write.path) or write.change not in check.get("against", CHANGES):
        return False
    if "when" not in check:
        return True
    from genes.checks.matchers.change_size import changed_lines

    return applies(check, Document("\n".join(changed_lines(write))))


def _filled_in(glob: str, path: str) -> str:
    folder, _, name = path.replace("{", "?").rpartition("/")
    return glob.replace("$name", name.partition(".")[0] or name).replace("$dir", folder or ".")
