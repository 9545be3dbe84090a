"""A new file that is mostly a deleted one inherits its old problems."""

from genes.checks.actions import Write
from genes.client.storage.checked_files import content_digest

MOST_COMPARISONS = 10_000
LEAST_LIKENESS = 0.5


def pair_renames(writes: list[Write]) -> None:
    """A deleted file has one heir, so a second copy of it answers for its problems."""
    deleted = [w for w in writes if w.content is None and w.before]
    created = [w for w in writes if w.before is None and w.content]
    by_content: dict[str, list[Write]] = {}
    for source in deleted:
        by_content.setdefault(content_digest(source.before), []).append(source)
    for write in created:
        if equal := by_content.get(content_digest(write.content)):
            _inherit(write, equal.pop(0))
    unclaimed = [source for sources in by_content.values() for source in sources]
    _pair_edited([write for write in created if not write.moved_from], unclaimed)


def _pair_edited(created: list[Write], deleted: list[Write]) -> None:
    if not 0 < len(created) * len(deleted) <= MOST_COMPARISONS:
        return
    new_lines = [set((write.content or "").splitlines()) for write in created]
    old_lines = [set((source.before or "").splitlines()) for source in deleted]
    likenesses = [
        (likeness, write, source)
        for write, new in zip(created, new_lines, strict=True)
        for source, old in zip(deleted, old_lines, strict=True)
        if (likeness := len(new & old) / max(len(new), len(old))) >= LEAST_LIKENESS
    ]
    claimed = set()
    for _, write, source in sorted(likenesses, key=lambda pair: pair[0], reverse=True):
        if not write.moved_from and source.path not in claimed:
            claimed.add(source.path)
            _inherit(write, source)


def _inherit(write: Write, source: Write) -> None:
    write.before, write.moved_from = source.before, source.path
