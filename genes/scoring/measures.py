"""What each kind of case counts as right."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from genes.language.draft import Draft
from genes.language.ranking import rank
from genes.language.terms import terms_in
from genes.models import Gene, Rivalry
from genes.scoring.cases import Case, Cases, GuardCase, MessageCase, PairCase, RelevanceCase
from genes.scoring.simulation import Outcome, Simulation, with_progress
from learning.accounts.access import Actor

# Each figure's label, and whether a case that it counts is a good one.
FIGURES = {
    "all_invited": ("Messages that a reader is invited to", False),
    "lasting_invited": ("Lasting messages that a reader is invited to", True),
    "lasting_caught": ("Lasting messages that became a gene or a suggestion", True),
    "lasting_learned": ("Lasting messages that became a gene", True),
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
    """First every case is said, so that its genes get the same numbers in each run. A reader may
    then act on `invited`, before what is left is counted.
    """

    def __init__(self, teacher: Actor, *, has_reader: bool = False) -> None:
        self.teacher = teacher
        self.has_reader = has_reader
        self.figures = {name: Figure(label) for name, (label, _) in FIGURES.items()}
        self.gate_seconds: list[float] = []
        self.invited: dict[str, Outcome] = {}
        self._uncounted: list[Callable[[], None]] = []

    def say(self, cases: Cases) -> None:
        self._say_messages(cases.messages, are_ordinary=False)
        self._say_messages(cases.ordinary, are_ordinary=True)
        for guard in with_progress(cases.guards, "guards"):
            simulation = Simulation(self.teacher)
            self._teach(simulation, guard, guard.text)
            self._uncounted.append(partial(self._guard, guard, simulation))
        for pair in with_progress(cases.pairs, "pairs"):
            simulation = Simulation(self.teacher)
            simulation.say(pair.old, explicit=True)
            old = {gene.pk: gene.draft() for gene in simulation.live_genes()}
            self._teach(simulation, pair, pair.new)
            self._uncounted.append(partial(self._pair, pair, simulation, old))
        self._uncounted += [partial(self._ranking, rule_set) for rule_set in cases.relevance]

    def count(self) -> None:
        for count_case in self._uncounted:
            count_case()

    def _say_messages(self, cases: Sequence[MessageCase], *, are_ordinary: bool) -> None:
        simulation = None
        for case in with_progress(cases, "messages"):
            simulation = simulation or Simulation(self.teacher)
            outcome = simulation.say(case.text, previous=case.previous)
            has_genes = simulation.genes().exists()
            self.gate_seconds += [outcome.seconds] * has_genes
            self._keep_for_reader(case, outcome)
            # A project is shared only by messages that leave nothing in it, and by the next one.
            is_last = has_genes or bool(outcome.invitation)
            self._uncounted.append(partial(self._message, case, outcome, is_last, are_ordinary))
            simulation = None if is_last else simulation

    def _teach(self, simulation: Simulation, case: Case, rule: str) -> None:
        """An agent sees only the words, so they must say that this is a rule."""
        text = f"remember: {rule}" if self.has_reader else rule
        outcome = simulation.say(text, explicit=not self.has_reader)
        self.gate_seconds.append(outcome.seconds)
        self._keep_for_reader(case, outcome)

    def _keep_for_reader(self, case: Case, outcome: Outcome) -> None:
        if outcome.invitation:
            named = f"{len(self._uncounted)} {case.model_dump_json()}"
            self.invited[hashlib.sha256(named.encode()).hexdigest()[:10]] = outcome

    def _count(self, name: str, case_id: str, holds: bool) -> None:
        figure = self.figures[name]
        figure.total += 1
        figure.count += holds
        if holds != FIGURES[name][1]:
            figure.failing.append(case_id)

    def _message(self, case: MessageCase, outcome: Outcome, is_last: bool, ordinary: bool) -> None:
        learned = is_last and outcome.simulation.live_genes().exists()
        suggested = outcome.is_suggested and not learned
        self._count("all_invited", case.id, outcome.message.invited)
        if case.lasting:
            self._count("lasting_invited", case.id, outcome.message.invited)
            self._count("lasting_caught", case.id, learned or suggested)
            self._count("lasting_learned", case.id, learned)
        elif ordinary:
            self._count("ordinary_suggested", case.id, suggested)
            self._count("ordinary_learned", case.id, learned)
        else:
            self._count("others_flagged", case.id, learned or suggested)
            self._count("others_learned", case.id, learned)

    def _guard(self, case: GuardCase, simulation: Simulation) -> None:
        made = bool(simulation.checks())
        false_alarm = any(map(simulation.is_hit, case.compliant))
        right = all(map(simulation.is_hit, case.violating)) and not false_alarm
        self._count("guards_made", case.id, made)
        self._count("guards_right", case.id, right)
        if made:
            self._count("guards_false_alarm", case.id, false_alarm)

    def _pair(self, case: PairCase, simulation: Simulation, old: dict[int, Draft]) -> None:
        asked = simulation.asks_to_replace()
        live = {gene.pk: gene.draft() for gene in simulation.live_genes()}
        changed = [number for number, draft in old.items() if live.get(number) != draft]
        match case.relation:
            case "opposite":
                # A merge retires the old gene too, but keeps what it required.
                merges = Rivalry.objects.filter(relation=Rivalry.Relation.INCLUDES, rival__in=old)
                replaced = bool(changed) and not merges.exists()
                self._count("opposites_resolved", case.id, asked or replaced)
            case "duplicate":
                self._count("duplicates_resolved", case.id, asked or 0 < len(live) <= len(old))
            case "overlap" if not self.has_reader:  # A reader's rewording would count as a loss.
                self._count("overlaps_losing", case.id, _loses_a_requirement(simulation))
            case "unrelated":
                absorbed = simulation.genes().filter(cause=Gene.Cause.DUPLICATE, parent__in=old)
                self._count("unrelated_retired", case.id, bool(changed) or absorbed.exists())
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
