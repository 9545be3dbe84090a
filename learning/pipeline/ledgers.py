"""Writing to the experience and reward ledgers."""

from collections.abc import Collection

from learning.models import Project
from learning.pipeline.models import Experience, Target
from learning.pipeline.vocabulary import FeedbackKind, TargetKind
from learning.scrubbing import scrub_after_commit

GENES_TARGET = "genes"


def record_gene_feedback(
    project: Project, *, source: str, kind: str, text: str, gene_id: int
) -> None:
    """Notes a correction or review of a gene. Call it in the transaction that stores its cause."""
    target, _ = Target.objects.get_or_create(
        project=project, name=GENES_TARGET, defaults={"kind": TargetKind.CUSTOM}
    )
    Experience.objects.create(
        project=project,
        target=target,
        kind=FeedbackKind(kind),
        input=text,
        source=source,
        metadata={"gene": gene_id},
    )


def erase_experiences_from(project: Project, sources: Collection[str]) -> None:
    rows = Experience.objects.filter(target__project=project, target__name=GENES_TARGET)
    rows.filter(source__in=sources).delete()
    scrub_after_commit()
