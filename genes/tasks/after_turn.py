"""After a turn: was each hit real, was each rule followed, is there a lesson in the reply?"""

from django.conf import settings
from django.db.models import F, QuerySet

from genes.actions import trial
from genes.actions.change import changing
from genes.authoring.authors import author_for
from genes.gates import questions
from genes.gates.admission import propose
from genes.language.ranking import rank
from genes.models import Gene, Hit, Observation, Source, Turn
from learning.accounts.access import SYSTEM, locked
from learning.jobs import job
from learning.judge.asking import ask, has_model_judge
from learning.judge.questions import Answer
from learning.projects import audit

MAX_RULES_JUDGED = 10
MAX_HITS_JUDGED = 20
BREAKS_BEFORE_HARDENING = 3
HARDENED = "kept being broken"
VERDICTS = {
    Answer.YES: Hit.Verdict.REAL,
    Answer.NO: Hit.Verdict.FALSE,
    Answer.UNSURE: Hit.Verdict.UNSURE,
}


def needs_review(turn: Turn, *, has_hits: bool) -> bool:
    """Without a model every answer about prose would be "unsure", so it is not asked."""
    return not turn.erased and (has_hits or has_model_judge())


@job()
def review_turn(turn_id: int) -> None:
    turns = Turn.objects.filter(pk=turn_id, erased="", project__deleting=False)
    turn = turns.select_related("project", "message", "conversation").first()
    if turn is None:
        return
    unjudged = turn.hits.filter(verdict="").order_by(F("held_for").desc(nulls_last=True), "pk")
    # Listed first: a hit that arrives meanwhile is left to the review that its own report queues.
    hit_ids = list(unjudged.values_list("pk", flat=True))
    judge_hits(unjudged.filter(pk__in=hit_ids[:MAX_HITS_JUDGED]))
    unjudged.filter(pk__in=hit_ids[MAX_HITS_JUDGED:]).update(verdict=Hit.Verdict.UNSURE)
    if has_model_judge() and (turn.reply or turn.diff or turn.commands):
        for gene in _rules_to_judge(turn):
            judge_rule_in_turn(gene, turn)
            _harden_if_often_broken(gene)
        _look_for_lesson(turn)


def judge_hits(hits: QuerySet[Hit]) -> None:
    for hit in hits.select_related("project", "gene__wording"):
        state = {"rule": hit.gene.sentence, "path": hit.path, "excerpt": hit.excerpt}
        [answer] = ask(hit.project, hit.gene.subject, state, [questions.REAL_HIT])
        with changing(SYSTEM, hit.project, "Its hits were judged") as change:
            Hit.objects.filter(pk=hit.pk, judged_by=None).update(verdict=VERDICTS[answer])
            if answer != Answer.UNSURE:
                trial.recount(change, change.gene(hit.gene_id))


def work_of(turn: Turn) -> str:
    parts = {"Commands": "\n".join(turn.commands), "Changes": turn.diff, "Reply": turn.reply}
    return "\n\n".join(f"{title}:\n{text}" for title, text in parts.items() if text)


def _rules_to_judge(turn: Turn) -> list[Gene]:
    delivered = Gene.objects.filter(
        pk__in=turn.delivered, kind__in=Gene.TEXT_RULES, state__in=Gene.IN_FORCE
    )
    rules = list(delivered.select_related("project", "wording").order_by("pk"))
    about = f"{turn.message.text if turn.message else ''}\n{work_of(turn)}"
    likeliest = [rules[index] for index in rank(about, [rule.sentence for rule in rules])]
    judged = set(turn.observations.values_list("gene", flat=True))
    return [rule for rule in likeliest[:MAX_RULES_JUDGED] if rule.pk not in judged]


def judge_rule_in_turn(gene: Gene, turn: Turn) -> None:
    state = {"rule": questions.rule_text(gene.draft()), "turn": work_of(turn)}
    asked = [questions.RELEVANT, questions.FOLLOWED]
    relevant, followed = ask(gene.project, gene.subject, state, asked)
    with changing(SYSTEM, gene.project, "It was followed in its trial") as change:
        Observation.objects.update_or_create(
            project=change.project,
            turn=turn,
            gene=gene,
            defaults={"relevant": relevant, "followed": followed},
        )
        trial.recount(change, change.gene(gene.pk))


def _harden_if_often_broken(gene: Gene) -> None:
    """Tried once, when the rule has been broken just often enough."""
    broken = gene.observations.filter(relevant=Answer.YES, followed=Answer.NO)
    if broken.count() < BREAKS_BEFORE_HARDENING or _was_hardened(gene):
        return
    readable = Turn.objects.filter(pk__in=broken.values("turn"), erased="").order_by("-pk")
    shown = list(readable.select_related("conversation")[:BREAKS_BEFORE_HARDENING])
    draft = author_for(gene.project).harden(gene.draft(), [work_of(turn) for turn in shown])
    with changing(SYSTEM, gene.project, "Proposed again as a guard") as change:
        gene = change.gene(gene.pk)
        if not gene.in_force or _was_hardened(gene) or any_erased_since(shown):
            return
        change.note(
            gene, HARDENED, "A guard was proposed." if draft else "No program can check it."
        )
        if draft:
            sources = [source.copy(repeat=False, reminded=True) for source in gene.sources.all()]
            # Its samples may repeat the turns that its author was shown.
            sources += map(source_in, shown)
            origin = Gene.Origin.HARDENING
            propose(SYSTEM, change.project, draft, origin, sources, derived_from=gene, parent=gene)


def _was_hardened(gene: Gene) -> bool:
    return audit.history(gene).filter(action=HARDENED).exists()


def any_erased_since(shown: list[Turn]) -> bool:
    """If so, what an author made of these turns may repeat erased words, and is dropped."""
    return Turn.objects.filter(pk__in=[turn.pk for turn in shown]).exclude(erased="").exists()


def _look_for_lesson(turn: Turn) -> None:
    if turn.concluded or not turn.reply or not settings.AUTHOR_MODEL:
        return
    [answer] = ask(turn.project, f"turn:{turn.pk}", {"reply": turn.reply}, [questions.CONCLUDED])
    draft = author_for(turn.project).conclude(turn.reply) if answer == Answer.YES else None
    with locked(turn.project) as project:
        untouched = Turn.objects.filter(pk=turn.pk, erased="", concluded=False)
        if untouched.update(concluded=True) and draft:
            propose(SYSTEM, project, draft, Gene.Origin.AGENT, [source_in(turn)])


def source_in(turn: Turn) -> Source:
    """A gene that no person said still goes when the conversation that it came from goes."""
    conversation = turn.conversation
    return Source(
        person_id=conversation.person_id,
        conversation=conversation,
        message_id=turn.message_id,
        teaches=False,
    )
