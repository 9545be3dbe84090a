from dataclasses import dataclass

from genes.models import GateResult, Gene

Outcome = GateResult.Outcome


@dataclass(frozen=True)
class Result:
    number: int
    outcome: Outcome
    detail: str
    cause: Gene.Cause | None = None
