"""What each kind of case counts as right."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from tqdm import tqdm

from genes.language.ranking import rank
from genes.language.terms import terms_in
from genes.models import Gene, Message, Rivalry
from genes.scoring.cases import Case, Cases, GuardCase, MessageCase, PairCase, RelevanceCase
from genes.scoring.simulation import Simulation
from learning.accounts.access import Actor

Row = TypeVar("Row", bound=Case)

# Each figure's label, and whether a case that it counts is a good one.
FIGURES = {
    "lasting_caught": ("Lasting messages that became a gene or a suggestion", True),
    "lasting_learned": ("Lasting messages that became a gene unaided", True),
    "others_flagged": ("Other messages that became a gene or a suggestion", False),
    "others_learned": ("Other messages that became a gene", False),
    "ordinary_suggested": ("Ordinary messages that became a suggestion", False),
    "ordinary_learned": ("Ordinary messages that became a gene", False),
    "guards_made": ("Rules that got a guard", True),
    "guards_right": ("Rules whose guard is right on every action", True),
    "guards_false_alarm": ("Guards made that raise a false alarm", False),
    "opposites_resolved": ("Opposites that ended in a replacement or a question", True),
    "duplicates_resolved": ("Duplicates that ended as one gene or a question", True),
    "overlaps_losing": ("Overlaps that lost a requirement", False),
    "unrelated_retired": ("Unrelated pairs with a rule retired", False),
    "unrelated_asked": ("Unrelated pairs that raised a question", False),
    "recall_at_5": ("Relevant rules ranked in the top 5", True),
    "recall_at_10": ("Relevant rules ranked in the top 10", True),
}


@dataclass
class Figure:
    label: str
    count: int = 0
    total: int = 0
    failing: list[str] = field(default_factory=list)


class Scorer:
    def __init__(self, teacher: Actor) -> None:
        self.teacher = teacher
        self.figures = {name: Figure(label) for name, (label, _) in FIGURES.items()}
        self.gate_seconds: list[float] = []

    def score(self, cases: Cases) -> None:
        self._messages(cases.messages, are_ordinary=False)
        self._messages(cases.ordinary, are_ordinary=True)
        for guard in _with_progress(cases.guards, "guards"):
            self._guard(guard)
        for pair in _with_progress(cases.pairs, "pairs"):
            self._pair(pair)
        for rule_set in cases.relevance:
            self._ranking(rule_set)

    def _count(self, name: str, case_id: str, holds: bool) -> None:
        figure = self.figures[name]
        figure.total += 1
        figure.count += holds
        if holds != FIGURES[name][1]:
            figure.failing.append(case_id)

    def _messages(self, cases: Sequence[MessageCase], *, are_ordinary: bool) -> None:
        simulation = None
        for case in _with_progress(cases, "messages"):
            simulation = simulation or Simulation(self.teacher)
            outcome = simulation.say(case.text)
            suggested = outcome.message.outcome == Message.Outcome.SUGGESTED
            if outcome.genes:
                self.gate_seconds.append(outcome.seconds)
                simulation = None
            if case.lasting:
                learned = any(not gene.ended for gene in outcome.genes)
                self._count("lasting_caught", case.id, learned or suggested)
                self._count("lasting_learned", case.id, learned)
            elif are_ordinary:
                self._count("ordinary_suggested", case.id, suggested)
                self._count("ordinary_learned", case.id, bool(outcome.genes))
            else:
                self._count("others_flagged", case.id, bool(outcome.genes) or suggested)
                self._count("others_learned", case.id, bool(outcome.genes))

    def _guard(self, case: GuardCase) -> None:
        simulation = Simulation(self.teacher)
        self.gate_seconds.append(simulation.say(case.text, explicit=True).seconds)
        made = bool(simulation.checks())
        false_alarm = any(map(simulation.is_hit, case.compliant))
        right = all(map(simulation.is_hit, case.violating)) and not false_alarm
        self._count("guards_made", case.id, made)
        self._count("guards_right", case.id, right)
        if made:
            self._count("guards_false_alarm", case.id, false_alarm)

    def _pair(self, case: PairCase) -> None:
        simulation = Simulation(self.teacher)
        old = [gene for gene in simulation.say(case.old, explicit=True).genes if not gene.ended]
        self.gate_seconds.append(simulation.say(case.new, explicit=True).seconds)
        asked = simulation.asks_to_replace()
        retired = simulation.genes().filter(state=Gene.State.RETIRED)
        live = simulation.genes().exclude(state__in=Gene.ENDED)
        match case.relation:
            case "opposite":
                # A merge retires the old gene too, but keeps what it required.
                replaced = retired.filter(pk__in=[gene.pk for gene in old])
                replaced = replaced.exclude(challenged_by__relation=Rivalry.Relation.INCLUDES)
                self._count("opposites_resolved", case.id, asked or bool(replaced and live))
            case "duplicate":
                is_one = bool(retired) and 0 < len(live) <= len(old)
                self._count("duplicates_resolved", case.id, asked or is_one)
            case "overlap":
                self._count("overlaps_losing", case.id, _loses_a_requirement(simulation))
            case "unrelated":
                self._count("unrelated_retired", case.id, bool(retired))
                self._count("unrelated_asked", case.id, asked)

    def _ranking(self, case: RelevanceCase) -> None:
        for number, prompt in enumerate(case.prompts):
            order = rank(prompt.text, case.rules)
            for rule in prompt.relevant:
                name = f"{case.id}/prompt-{number}/rule-{rule}"
                self._count("recall_at_5", name, rule in order[:5])
                self._count("recall_at_10", name, rule in order[:10])


def _loses_a_requirement(simulation: Simulation) -> bool:
    """An ended gene's content words, and what it hit, must all live on. A synonym is a loss."""
    ended = [gene.draft() for gene in simulation.genes() if gene.ended]
    live = [gene.draft() for gene in simulation.genes() if not gene.ended]
    kept = {term for draft in live for term in terms_in(f"{draft.sentence}\n{draft.text}")}
    return any(
        not kept.issuperset(terms_in(f"{draft.sentence}\n{draft.text}"))
        or not all(map(simulation.is_hit, draft.violating))
        for draft in ended
    )


def _with_progress(cases: Sequence[Row], name: str) -> Iterable[Row]:
    return tqdm(cases, desc=name, disable=None, leave=False)
