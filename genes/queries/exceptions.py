"""Pauses in force, and the exceptions that a node shows."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone

from genes.language.replies import LONGEST_PAUSE
from genes.models import Dispute, Gene, RuleException
from learning import sql
from learning.models import Project

Kind = RuleException.Kind
_PAUSES = """
SELECT id, gene_id, until FROM genes_ruleexception WHERE project_id = %s AND person_id = %s
AND created_at >= %s AND kind IN ('pause', 'resume') ORDER BY created_at, id"""


def pauses_of(project: Project, person: User | None, genes: Collection[int]) -> dict[int, datetime]:
    """Until when each is paused. What was said last, of a gene or of all genes, holds."""
    if not (genes and person):
        return {}
    now = timezone.now()
    earliest = now - timedelta(seconds=LONGEST_PAUSE)
    ends: dict[int | None, datetime | None] = {}
    for said in sql.instances(RuleException, _PAUSES, project.pk, person.pk, earliest):
        until = said.until if said.until and said.until > now else None
        ends = (ends if said.gene_id else {}) | {said.gene_id: until}
    return {gene: end for gene in genes if (end := ends.get(gene, ends.get(None)))}


def exceptions_to(gene: Gene, project: Project) -> QuerySet[RuleException]:
    """Newest first, with the pauses of all genes while it lived."""
    of_all = Q(gene=None, created_at__gte=gene.created_at)
    if gene.personal:
        of_all &= Q(person=gene.owner_id)
    made = RuleException.objects.filter(Q(gene=gene) | of_all, project=project)
    made = made.exclude(kind=Kind.RESUME).select_related("person", "revision")
    return made.order_by("-created_at")


def disputes_of(gene: Gene, project: Project) -> QuerySet[Dispute]:
    disputes = Dispute.objects.filter(project=project, gene=gene)
    return disputes.select_related("person").order_by("-pk")
