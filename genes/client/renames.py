"""A new file that is mostly a deleted one inherits its old problems."""

from genes.checks.actions import Write
from genes.client.ledger import content_digest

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
    if len(created) * len(deleted) > MOST_COMPARISONS:
        return
    likenesses = [
        (likeness, write, source)
        for write in created
        for source in deleted
        if (likeness := _likeness(write.content or "", source.before or "")) >= LEAST_LIKENESS
    ]
    claimed = set()
    for _, write, source in sorted(likenesses, key=lambda pair: pair[0], reverse=True):
        if not write.moved_from and source.path not in claimed:
            claimed.add(source.path)
            _inherit(write, source)


def _inherit(write: Write, source: Write) -> None:
    write.before, write.moved_from = source.before, source.path


def _likeness(content: str, before: str) -> float:
    new, old = set(content.splitlines()), set(before.splitlines())
    return len(new & old) / max(len(new), len(old))
