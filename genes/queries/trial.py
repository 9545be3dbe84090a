"""What a gene's evidence adds up to. Hits in existing files are no part of its trial."""

from bisect import bisect
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from django.db.models import Min, Q

from genes.checks.editing import strength_of
from genes.models import Dispute, Gene, Hit, RuleException
from genes.models.genes import MAX_LEVEL
from learning import audit
from learning.judge.questions import Answer

SET_SIZE = 3
FALSE_ALARM_LIMIT = 3
FALSE_ALARM_WINDOW = 10
OBJECTIONS_BEFORE_REVIEW = 3
# Far more than the highest level needs, and it bounds the cost of a recount.
TURNS_READ = 500

_FALSE = Q(verdict=Hit.Verdict.FALSE)
_STOOD = Q(outcome=Hit.Outcome.FIXED, reaction__in=Hit.ACCEPTED)
CONFIRMED = Q(verdict=Hit.Verdict.REAL) | (_STOOD & ~_FALSE)


@dataclass(frozen=True)
class Record:
    """When things happened, oldest first."""

    turns: list[datetime]
    """Turns with a confirmed catch, or in which it was followed."""
    rights: list[datetime]
    corrections: list[datetime]

    @classmethod
    def of(cls, gene: Gene) -> "Record":
        caught = gene.hits.filter(CONFIRMED, turn__isnull=False)
        followed = gene.observations.filter(relevant=Answer.YES, followed=Answer.YES)
        turns: dict[int, datetime] = {}
        for rows in caught, followed:
            latest = rows.values_list("turn", "turn__created_at").distinct().order_by("-turn")
            turns.update(latest[:TURNS_READ])
        pressed = audit.history(gene).filter(action="marked right").order_by()
        rights = (
            pressed.values("person").annotate(at=Min("created_at")).values_list("at", flat=True)
        )
        repeats = gene.sources.filter(repeat=True).values_list("created_at", flat=True)
        return cls(sorted(turns.values()), sorted(rights), sorted(repeats))

    def level(self) -> int:
        """A correction takes a level off, and the count starts again."""
        level = count = 0
        kinds = {"turn": self.turns, "right": self.rights, "correction": self.corrections}
        for _, kind in sorted((at, kind) for kind, times in kinds.items() for at in times):
            if kind == "correction":
                level, count = max(level - 1, 0), 0
                continue
            count += kind == "turn"
            if kind == "right" or count % SET_SIZE == 0:
                level = min(level + 1, MAX_LEVEL)
        return level

    def has_right(self, since: datetime | None) -> bool:
        return any(since is None or at >= since for at in self.rights)

    def _runs(self, since: datetime | None) -> list[int]:
        """How many turns counted between one correction and the next."""
        turns = [at for at in self.turns if since is None or at >= since]
        edges = [0, *(bisect(turns, at) for at in self.corrections), len(turns)]
        return [end - start for start, end in pairwise(edges)]

    def has_full_set(self, since: datetime | None) -> bool:
        return max(self._runs(since)) >= SET_SIZE

    def counted(self, since: datetime) -> int:
        return self._runs(since)[-1]


def counted(gene: Gene) -> int:
    """Confirmed catches, or turns that followed it, since it was last corrected or demoted."""
    return Record.of(gene).counted(gene.counting_since)


def _has_too_many_false_alarms(gene: Gene, period: Q) -> bool:
    judged = gene.hits.filter(CONFIRMED | _FALSE, period, turn__isnull=False)
    latest = judged.order_by("-pk").values_list("verdict", flat=True)[:FALSE_ALARM_WINDOW]
    return list(latest).count(Hit.Verdict.FALSE) >= FALSE_ALARM_LIMIT


def is_noisy(gene: Gene) -> bool:
    since = max(gene.alarms_since, gene.counting_since)
    return gene.is_check and _has_too_many_false_alarms(gene, Q(created_at__gte=since))


def was_noisy_when_demoted(gene: Gene) -> bool:
    period = Q(created_at__range=(gene.alarms_since, gene.demoted_at))
    return _has_too_many_false_alarms(gene, period)


def only_asks(gene: Gene) -> bool:
    """Then "allow" is the confirmation that it asked for, and no objection to it."""
    return strength_of(gene.wording.definition or {}) == "ask"


def is_contested(gene: Gene) -> bool:
    """Its current definition keeps being disputed, allowed or paused in its own project."""
    lately = {"project": gene.project_id, "gene": gene, "created_at__gte": gene.alarms_since}
    kinds = [RuleException.Kind.PAUSE] + [RuleException.Kind.ALLOW] * (not only_asks(gene))
    exceptions = RuleException.objects.filter(kind__in=kinds, **lately).count()
    return exceptions + Dispute.objects.filter(**lately).count() >= OBJECTIONS_BEFORE_REVIEW
