"""A new file that is mostly a deleted one inherits its old problems."""

from genes.checks.actions import Write
from genes.client.ledger import content_digest

MOST_COMPARISONS = 10_000


def pair_renames(writes: list[Write]) -> None:
    deleted = [w for w in writes if w.content is None and w.before]
    created = [w for w in writes if w.before is None and w.content]
    by_content = {content_digest(write.before): write for write in deleted}
    affordable = len(created) * len(deleted) <= MOST_COMPARISONS
    for write in created:
        source = by_content.get(content_digest(write.content))
        if source is None and deleted and affordable:
            source = _most_alike(write.content or "", deleted)
        if source:
            write.before, write.moved_from = source.before, source.path


def _most_alike(content: str, deleted: list[Write]) -> Write | None:
    lines = set(content.splitlines())

    def likeness(write: Write) -> float:
        old = set((write.before or "").splitlines())
        return len(lines & old) / max(len(lines), len(old))

    best = max(deleted, key=likeness)
    return best if likeness(best) >= 0.5 else None
