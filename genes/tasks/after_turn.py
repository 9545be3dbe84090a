"""After a turn: was each hit real, was each rule followed, is there a lesson in the reply?"""

from django.conf import settings
from django.db.models import F, QuerySet

from genes.actions import conclusions, trial
from genes.gates import questions
from genes.language.ranking import rank
from genes.models import Gene, Hit, Turn
from genes.tasks.authors import authoring
from learning.jobs import job
from learning.judge.asking import ask, has_model_judge
from learning.judge.questions import Answer

MAX_RULES_JUDGED = 10
MAX_HITS_JUDGED = 20
BREAKS_BEFORE_HARDENING = 3
VERDICTS = {
    Answer.YES: Hit.Verdict.REAL,
    Answer.NO: Hit.Verdict.FALSE,
    Answer.UNSURE: Hit.Verdict.UNSURE,
}


@job("review_turn")
def review_turn(turn_id: int) -> None:
    turns = Turn.objects.filter(pk=turn_id, erased="", project__deleting=False)
    turn = turns.select_related("project", "message", "conversation").first()
    if turn is None:
        return
    unjudged = turn.hits.filter(verdict="").order_by(F("held_for").desc(nulls_last=True), "pk")
    # Listed first: a hit that arrives meanwhile is left to the review that its own report queues.
    hit_ids = list(unjudged.values_list("pk", flat=True))
    judge_hits(unjudged.filter(pk__in=hit_ids[:MAX_HITS_JUDGED]))
    trial.leave_unjudged(turn.project, hit_ids[MAX_HITS_JUDGED:])
    if has_model_judge() and (turn.reply or turn.diff or turn.commands):
        for gene in _rules_to_judge(turn):
            judge_rule_in_turn(gene, turn)
            _harden_if_often_broken(gene)
        _look_for_lesson(turn)


def judge_hits(hits: QuerySet[Hit]) -> None:
    for hit in hits.select_related("project", "gene__wording"):
        state = {"rule": hit.gene.sentence, "path": hit.path, "excerpt": hit.excerpt}
        [answer] = ask(hit.project, hit.gene.subject, state, [questions.REAL_HIT])
        trial.record_verdict(hit, VERDICTS[answer])


def _rules_to_judge(turn: Turn) -> list[Gene]:
    delivered = Gene.objects.filter(
        pk__in=turn.genes_in("in_context"), kind__in=Gene.TEXT_RULES, state__in=Gene.IN_FORCE
    )
    rules = list(delivered.select_related("project", "wording").order_by("pk"))
    about = f"{turn.message.text if turn.message else ''}\n{turn.work}"
    likeliest = [rules[index] for index in rank(about, [rule.sentence for rule in rules])]
    judged = set(turn.observations.values_list("gene", flat=True))
    return [rule for rule in likeliest[:MAX_RULES_JUDGED] if rule.pk not in judged]


def judge_rule_in_turn(gene: Gene, turn: Turn) -> None:
    state = {"rule": questions.rule_text(gene.draft()), "turn": turn.work}
    asked = [questions.RELEVANT, questions.FOLLOWED]
    relevant, followed = ask(gene.project, gene.subject, state, asked)
    trial.record_observation(gene, turn, relevant, followed)


def _harden_if_often_broken(gene: Gene) -> None:
    """Tried once, when the rule has been broken just often enough."""
    broken = gene.observations.filter(relevant=Answer.YES, followed=Answer.NO)
    if broken.count() < BREAKS_BEFORE_HARDENING or gene.hardened_at:
        return
    readable = Turn.objects.filter(pk__in=broken.values("turn"), erased="").order_by("-pk")
    shown = list(readable.select_related("conversation")[:BREAKS_BEFORE_HARDENING])
    with authoring(gene.project) as author:
        draft = author.harden(gene.draft(), [turn.work for turn in shown])
    conclusions.propose_hardened(gene, draft, shown)


def _look_for_lesson(turn: Turn) -> None:
    if turn.concluded or not turn.reply or not settings.AUTHOR_MODEL:
        return
    [answer] = ask(turn.project, f"turn:{turn.pk}", {"reply": turn.reply}, [questions.CONCLUDED])
    with authoring(turn.project) as author:
        draft = author.conclude(turn.reply) if answer == Answer.YES else None
    conclusions.propose_lesson(turn, draft)
