"""From a draft to a gene that has passed the first two gates.

A project's genes are admitted one at a time, so each is compared with all that came before it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.utils import timezone

from genes.actions import invitations
from genes.actions.change import Change, changing
from genes.actions.instructions import find_restated_genes
from genes.actions.skills import main_skill
from genes.checks.definition import validate_definition
from genes.gates import questions
from genes.gates.execution import run_on_repository
from genes.gates.program_checks import run_program_checks
from genes.gates.results import Outcome, Result, fail_unverifiable, record_gate, unsettled_gene
from genes.gates.revision import Revision, apply_revision, plan_revision
from genes.language.draft import Draft
from genes.models import Gene, Invitation, Source, Wording
from genes.models.genes import TOOL_SLOTS
from learning.accounts.access import SYSTEM, Actor
from learning.errors import InvalidInput
from learning.jobs import enqueue, job
from learning.judge.asking import ask
from learning.judge.questions import Answer
from learning.models import Project
from learning.pipeline.ledgers import record_gene_feedback
from learning.projects import audit

MAX_LIVE_GENES = 5000


def propose(
    actor: Actor,
    project: Project,
    draft: Draft,
    origin: Gene.Origin,
    sources: Sequence[Source],
    **facts: Any,
) -> Gene:
    """Call it under the project's lock, with sources that are not saved yet."""
    gene = Gene.objects.create(project=project, kind=draft.kind, origin=origin, **facts)
    _set_wording(gene, draft)
    for source in sources:
        source.project, source.gene = project, gene
        source.save()
        if source.quote and origin != Gene.Origin.HARDENING:
            origin_key = f"message:{source.message_id}"
            record_gene_feedback(
                project, source=origin_key, kind="correction", text=source.quote, gene_id=gene.pk
            )
    audit.record(actor, project, gene, "proposed", to_state=gene.state, reason=str(origin.label))
    enqueue(admit_gene, gene.pk, project)
    return gene


def _set_wording(gene: Gene, draft: Draft) -> None:
    words = {name: value for name, value in vars(draft).items() if name not in ("kind", "quote")}
    # The first gate reports an invalid definition; a valid one is stored in its normal form.
    with suppress(InvalidInput):
        words["definition"] = draft.definition and validate_definition(draft.definition)
    Wording.objects.filter(gene=gene).delete()
    gene.wording = Wording.objects.create(project_id=gene.project_id, gene=gene, **words)


@job(one_per_project=True, on_failure=fail_unverifiable)
def admit_gene(gene_id: int) -> None:
    while (gene := unsettled_gene(gene_id)) and gene.compared_at is None:
        if gene.state == Gene.State.PROPOSED:
            _begin_verifying(gene)
        elif not gene.gates.filter(number=1).exists():
            incidents = (source.incident for source in gene.sources.all() if source.incident)
            record_gate(gene, run_program_checks(gene.draft(), next(incidents, None)))
        else:
            revision = plan_revision(gene)
            _admit(gene, revision, None if revision.duplicate_of else _review(gene, revision))


def _begin_verifying(gene: Gene) -> None:
    with changing(SYSTEM, gene.project, "Verifying") as change:
        gene = change.gene(gene.pk)
        if gene.state == Gene.State.PROPOSED:
            change.move(gene, Gene.State.VERIFYING, "The gates began.")


def _review(gene: Gene, revision: Revision) -> Result:
    """The second gate. Only a clear fault blocks; doubt goes on to the trial."""
    draft = revision.draft
    state = {
        "quote": "\n".join(source.quote for source in gene.sources.all() if source.quote),
        "rule": questions.rule_text(draft),
        "sentence": draft.sentence,
        "mechanism": questions.mechanism_of(draft),
        "other_rules": "\n".join(old.sentence for old in revision.unrelated) or "(none)",
    }
    asked = {
        Gene.Cause.OFF_TARGET: questions.ADDRESSES_SOURCE,
        Gene.Cause.NOT_ONE: questions.ONE_GENE,
        Gene.Cause.CONFLICT: questions.known(questions.NO_CONFLICT, 1),
        Gene.Cause.UNTRUE: questions.known(
            questions.SENTENCE_TRUE, 1 if state["mechanism"] == draft.sentence else None
        ),
    }
    if not state["quote"]:
        del asked[Gene.Cause.OFF_TARGET]
    elif gene.origin == Gene.Origin.AGENT:
        asked[Gene.Cause.OFF_TARGET] = questions.ADDRESSES_QUOTED_WORDS
    answers = dict(
        zip(asked, ask(gene.project, gene.subject, state, [*asked.values()]), strict=True)
    )
    detail = " ".join(f"{REVIEW_LABELS[cause]}: {answer}." for cause, answer in answers.items())
    if fault := next((cause for cause in answers if answers[cause] == Answer.NO), None):
        return Result(2, Outcome.FAILED, detail, fault)
    return Result(
        2, Outcome.UNSURE if Answer.UNSURE in answers.values() else Outcome.PASSED, detail
    )


REVIEW_LABELS = {
    Gene.Cause.OFF_TARGET: "Addresses what was said",
    Gene.Cause.NOT_ONE: "Changes one gene only",
    Gene.Cause.CONFLICT: "Agrees with the other rules",
    Gene.Cause.UNTRUE: "Its sentence is true",
}


def _admit(gene: Gene, revision: Revision, review: Result | None) -> None:
    with changing(SYSTEM, gene.project, "Revised") as change:
        if Gene.objects.filter(pk__in=revision.relies_on(), state__in=Gene.ENDED).exists():
            return  # The plan is out of date, so the caller makes another.
        if review:
            record_gate(gene, review)
        gene = change.gene(gene.pk)
        if gene.ended or gene.compared_at:
            return
        apply_revision(change, gene, revision)
        if gene.ended:
            return
        if revision.merged:
            _reword(change, gene, revision.draft, "merged with the rule that it replaces")
        _find_room(change, gene)
        if not gene.ended:
            change.update(gene, compared_at=timezone.now())
            enqueue(run_on_repository, gene.pk, change.project)
            find_restated_genes(change.project, [gene])


def _reword(change: Change, gene: Gene, draft: Draft, action: str, reason: str = "") -> None:
    _set_wording(gene, draft)
    change.update(gene, kind=draft.kind)
    change.note(gene, action, reason)


def _find_room(change: Change, gene: Gene) -> None:
    live = Gene.objects.filter(project=change.project).exclude(state__in=Gene.ENDED)
    if live.filter(compared_at__isnull=False).count() >= MAX_LIVE_GENES:
        change.fail(gene, Gene.Cause.TREE_FULL, f"A project holds {MAX_LIVE_GENES:,} live genes.")
        invitations.tell_teachers(gene)
        return
    if gene.kind == Gene.Kind.TOOL:
        tools = list(live.filter(tool_slot__isnull=False))
        if free := set(range(1, TOOL_SLOTS + 1)) - {tool.tool_slot for tool in tools}:
            change.update(gene, tool_slot=min(free))
        else:
            _make_skill_rule(change, gene, tools)
    if gene.kind == Gene.Kind.SKILL and not (gene.skill and gene.skill.enabled):
        change.update(gene, skill=main_skill(change.project))


def _make_skill_rule(change: Change, gene: Gene, tools: list[Gene]) -> None:
    as_text = replace(gene.draft(), kind="skill", definition=None, violating=(), compliant=())
    reason = f"All {TOOL_SLOTS} check-tool slots are taken."
    _reword(change, gene, as_text, "became a skill rule", reason)
    for tool in tools:
        # A file that a tool could not read is no sign that the tool is idle.
        if tool.runs == 0 and tool.unchecked_runs == 0:
            invitations.invite_to_retire(change, tool, Invitation.Cause.NEVER_RAN)
