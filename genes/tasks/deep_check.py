"""A closer look at one gene, on request."""

from genes.actions import review
from genes.actions.execution import record_rerun
from genes.gates.execution import IN_BACKGROUND, execute
from genes.models import Gene, Turn
from genes.tasks.after_turn import judge_hits, judge_rule_in_turn
from learning.jobs import job

SAMPLE = 10
RECENT_TURNS = 200


@job("deep_check", queue="long", one_per_project=True)
def deep_check(gene_id: int) -> None:
    genes = Gene.objects.in_force().filter(pk=gene_id, project__deleting=False)
    gene = genes.select_related("project", "wording").first()
    if gene is None:
        return
    summary = _rerun_check(gene) if gene.is_check else _judge_recent_turns(gene)
    review.finish_deep_check(gene, summary)


def _rerun_check(gene: Gene) -> str:
    record_rerun(gene, execute(gene.project, gene.wording.definition, IN_BACKGROUND))
    undecided = gene.hits.filter(verdict__in=["", "unsure"]).exclude(excerpt="")
    sample = list(undecided.order_by("-pk").values_list("pk", flat=True)[:SAMPLE])
    judge_hits(gene.hits.filter(pk__in=sample))
    verdicts = list(gene.hits.filter(pk__in=sample).values_list("verdict", flat=True))
    counts = ", ".join(f"{verdicts.count(name)} {name}" for name in ("real", "false", "unsure"))
    return f"Hits judged: {counts}."


def _judge_recent_turns(gene: Gene) -> str:
    recent = Turn.objects.filter(project=gene.project, erased="")
    recent = recent.prefetch_related("in_context").order_by("-pk")[:RECENT_TURNS]
    turns = [turn for turn in recent if gene.pk in turn.genes_in("in_context")][:SAMPLE]
    for turn in turns:
        judge_rule_in_turn(gene, turn)
    followed = gene.observations.filter(turn__in=turns, relevant="yes", followed="yes").count()
    return f"Turns judged: {len(turns)}. It applied and was followed in {followed}."
