"""`max_changed_files` and `max_changed_lines`: how large a change may be."""

from collections import Counter
from collections.abc import Iterator

from genes.checks import fields
from genes.checks.actions import ChangeSet, Write
from genes.checks.document import Check, Report, unreadable
from genes.checks.matchers.base import FILE_SCOPE, Matcher, Part
from genes.checks.trigger import selects


class ChangeSize(Matcher):
    reference = """max_changed_files, max_changed_lines (added plus removed): numbers.
{"max_changed_lines":400,"exclude":["*.lock"],"before":["commit"]}"""
    options = (*FILE_SCOPE, "before")

    def read(self, value: object) -> int:
        return fields.count(value)

    def describe(self, part: Part) -> str:
        return f"a change of more than {part[self.key]:,} {self.key.rpartition('_')[2]}"

    def action_types(self, part: Part) -> list[str]:
        return ["whole_change"]

    def in_change(self, check: Check, change: ChangeSet) -> Iterator[Report]:
        moved = {write.moved_from for write in change.writes}
        writes = [
            w for w in change.writes if selects(check["files"], w.path) and w.path not in moved
        ]
        unit = self.key.rpartition("_")[2]
        size = len(writes) if unit == "files" else sum(changed_lines(w).total() for w in writes)
        if size > check[self.key]:
            yield "", 0, "", f"{size:,} {unit} changed; the limit is {check[self.key]:,}"


MATCHERS = [ChangeSize("max_changed_files"), ChangeSize("max_changed_lines")]


def changed_lines(write: Write) -> Counter[str]:
    """Those added or removed. A line that only moved is left out, which keeps the cost linear."""
    if unreadable(write.content) or unreadable(write.before):
        return Counter()
    now, before = (Counter((text or "").splitlines()) for text in (write.content, write.before))
    return (now - before) + (before - now)
