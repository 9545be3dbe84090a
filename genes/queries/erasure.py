"""Which genes stay when words are erased. The confirmation and the erasure both ask here."""

from django.db.models import F, Q, QuerySet

from genes.models import Conversation, Gene, Source


def genes_that_stay(conversation: Conversation) -> list[Gene]:
    sources = Source.objects.filter(conversation=conversation, erased="")
    return [gene for gene in genes_that_outlive(sources) if not gene.ended]


def genes_that_outlive(sources: QuerySet[Source]) -> list[Gene]:
    genes = Gene.objects.filter(pk__in=sources.values("gene")).select_related("wording", "project")
    return [gene for gene in genes.order_by("pk") if _stands_without(gene, sources)]


def _stands_without(gene: Gene, erased: QuerySet[Source]) -> bool:
    remaining = gene.sources.filter(erased="").exclude(pk__in=erased)
    if gene.ended:
        return remaining.exists() and not erased.filter(gene=gene, gave_words=True).exists()
    if (
        gene.approved
        or gene.locked
        or gene.said_right.exclude(pk__in=erased.values("person")).exists()
    ):
        return True
    return remaining.filter(Q(teaches=True) | ~Q(quote="")).exists()


def repeats_in_other_words(gene: Gene) -> list[Gene]:
    """The repeats whose words the gene could take, those that the team may see first."""
    repeats = gene.children.filter(cause=Gene.Cause.DUPLICATE, wording__isnull=False)
    intact = repeats.exclude(
        pk__in=Source.objects.filter(gene__in=repeats).exclude(erased="").values("gene")
    )
    usable = list(intact.select_related("wording").order_by(F("owner").asc(nulls_first=True), "pk"))
    if gene.approved or gene.locked:
        # What an admin approved must go on doing the same, and stay the team's.
        return [repeat for repeat in usable if _does_the_same(gene, repeat) and not repeat.personal]
    return usable


def _does_the_same(gene: Gene, repeat: Gene) -> bool:
    ours, theirs = gene.wording, repeat.wording
    return gene.is_check and (ours.definition, ours.ends_at) == (theirs.definition, theirs.ends_at)
