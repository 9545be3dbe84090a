"""A new file that is mostly a deleted one inherits its old problems."""

from genes.checks.actions import Write
from genes.client.storage.checked_files import content_digest

MOST_COMPARISONS = 10_000
LEAST_SIMILARITY = 0.5


def pair_renames(writes: list[Write]) -> None:
    """A deleted file is renamed at most once, so a second copy of it counts as new."""
    deleted = [w for w in writes if w.content is None and w.before]
    created = [w for w in writes if w.before is None and w.content]
    by_content: dict[str, list[Write]] = {}
    for source in deleted:
        by_content.setdefault(content_digest(source.before), []).append(source)
    for write in created:
        if equal := by_content.get(content_digest(write.content)):
            _mark_renamed(write, equal.pop(0))
    unclaimed = [source for sources in by_content.values() for source in sources]
    _pair_edited([write for write in created if not write.moved_from], unclaimed)


def _pair_edited(created: list[Write], deleted: list[Write]) -> None:
    if not 0 < len(created) * len(deleted) <= MOST_COMPARISONS:
        return
    new_lines = [set((write.content or "").splitlines()) for write in created]
    old_lines = [set((source.before or "").splitlines()) for source in deleted]
    similarities = [
        (similarity, write, source)
        for write, new in zip(created, new_lines, strict=True)
        for source, old in zip(deleted, old_lines, strict=True)
        if (similarity := len(new & old) / max(len(new), len(old))) >= LEAST_SIMILARITY
    ]
    claimed = set()
    for _, write, source in sorted(similarities, key=lambda pair: pair[0], reverse=True):
        if not write.moved_from and source.path not in claimed:
            claimed.add(source.path)
            _mark_renamed(write, source)


def _mark_renamed(write: Write, source: Write) -> None:
    write.before, write.moved_from = source.before, source.path
