"""Decides what follows from a guard's hits, and records them with what was decided."""

from __future__ import annotations

from genes.client.hooks.problems import ASK, DENY, WARN
from genes.client.hooks.reminders import remind
from genes.client.storage import exceptions, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.client.hooks.problems import Findings, Problem
    from genes.client.hooks.session import Session
    from genes.client.storage.conversation import Record

# What was decided about a hit, besides DENY, ASK and WARN before an action.
ALLOWED, HELD = "allowed", "held"
# Handed over after the fact: for a file, or for the reply or the whole change.
IN_FILE, AT_END = "in file", "at end"


def decide_before(
    session: Session, findings: Findings, call: str, *, any_path: bool
) -> tuple[str, list[Problem]]:
    """The decision about an action that has not happened yet, and the problems behind it.

    If the action goes ahead, its guards do not report the same files again afterwards: those
    that the hits name or, as after a command, `any_path`.
    """
    problems = _without_held(session, findings)
    if not problems:
        return "", []
    allowed = _allowed_genes(session, [p for p in problems if p.strength != WARN])
    binding = [p for p in problems if p.strength != WARN and p.gene not in allowed]
    decision = _strictest(session, binding) if binding else WARN
    if decision != DENY and not all(_use(session, gene) for gene in allowed):
        decision, allowed = DENY, set()  # A parallel call has used it up.
    if decision != DENY:
        _record(session, [p for p in problems if p.gene in allowed], ALLOWED, call, any_path)
    remaining = [p for p in problems if p.gene not in allowed]
    _record(session, remaining, decision, call, any_path)
    return (decision if remaining else ""), remaining


def _strictest(session: Session, problems: list[Problem]) -> str:
    if not all(problem.can_be_allowed for problem in problems):
        return DENY
    latest = {hit["fingerprint"]: hit for hit in _logged(session)[0]}
    spoken = session.turn.last_message

    def is_repeated(problem: Problem) -> bool:
        """The person has spoken since it was denied, and may have asked for it."""
        hit = latest.get(problem.fingerprint)
        if not hit or hit["decision"] != DENY or spoken in ("", hit["message"]):
            return False
        # If the command has passed since, as a commit does after the tests, this is a new mistake.
        later = (entry for entry in session.state.activity.read() if entry["time"] > hit["time"])
        return not any(problem.excerpt in entry.get("started", "") for entry in later)

    asks = all(problem.strength == ASK or is_repeated(problem) for problem in problems)
    return ASK if asks and session.host.can_ask() else DENY


def allow_asked(session: Session, call: str) -> None:
    hits = [hit for hit in of_turn(session) if hit["decision"] == ASK and hit["call"] == call]
    denied = {h["fingerprint"]: h for h in _logged(session)[0] if h["decision"] == DENY}
    earlier = [denied[hit["fingerprint"]] for hit in hits if hit["fingerprint"] in denied]
    session.state.hits.add(allowed=[hit["id"] for hit in hits + earlier])
    session.turn.record(outcomes=[{"id": hit["id"], "outcome": ALLOWED} for hit in earlier])


def decide_after(session: Session, findings: Findings, kind: str = IN_FILE) -> list[Problem]:
    """The problems that the agent should hear of, about something that it has done."""
    session.record_runs(findings)
    problems = unexcused(session, _without_held(session, findings))
    allowed = {gene for gene in _allowed_genes(session, problems) if _use(session, gene)}
    _record(session, [p for p in problems if p.gene in allowed], ALLOWED)
    problems = [p for p in problems if p.gene not in allowed]
    _record(session, problems, kind)
    return problems


def unexcused(session: Session, problems: list[Problem]) -> list[Problem]:
    """Without what the person has allowed in this turn, or the agent was warned of beforehand."""
    excused = [h for h in of_turn(session) if h["decision"] in (ALLOWED, WARN)] if problems else []
    exact = {(hit["gene"], hit["path"], hit["fingerprint"]) for hit in excused}
    whole = {
        (hit["gene"], "" if hit["any_path"] else hit["path"]) for hit in excused if hit["call"]
    }
    return [
        p
        for p in problems
        if (p.gene, p.path, p.fingerprint) not in exact
        and (p.line or whole.isdisjoint([(p.gene, ""), (p.gene, p.path)]))
    ]


def of_turn(session: Session) -> list[Record]:
    """The hits of this turn, in which a later yes has become the decision."""
    records, allowed = _logged(session)
    hits = [hit for hit in records if hit["turn"] == session.turn.id]
    return [hit | {"decision": ALLOWED} if hit["id"] in allowed else hit for hit in hits]


def _allowed_before(session: Session) -> set[str]:
    hits, allowed = _logged(session)
    return {hit["fingerprint"] for hit in hits if hit["id"] in allowed}


def _logged(session: Session) -> tuple[list[Record], set[str]]:
    """The conversation's hits, and the ids of those that the person has allowed afterwards."""
    records = session.state.hits.read()
    allowed = {hit_id for record in records for hit_id in record.get("allowed", ())}
    return [record for record in records if "gene" in record], allowed


def _allowed_genes(session: Session, problems: list[Problem]) -> set[int]:
    found: dict[int, set[str]] = {}
    for problem in problems:
        if problem.can_be_allowed:
            found.setdefault(problem.gene, set()).add(problem.fingerprint)
    connection, conversation = session.connection, session.conversation
    return {g for g in found if exceptions.is_allowed(connection, g, conversation, found[g])}


def _use(session: Session, gene: int) -> bool:
    return exceptions.use_allowance(session.connection, gene)


def _without_held(session: Session, findings: Findings) -> list[Problem]:
    """Records the hits that wait for a judge before anyone hears of them."""
    _record(session, [p for p in findings.problems if p.gene in session.checks.held], HELD)
    return [p for p in findings.problems if p.gene not in session.checks.held]


def _record(
    session: Session, problems: list[Problem], decision: str, call: str = "", any_path: bool = False
) -> None:
    """The journal's excerpts are filtered when the report is built, which keeps a denial quick."""
    if not problems:
        return
    turn = session.turn
    hits = [{"id": files.unique_id(), "gene": p.gene, "path": p.path} for p in problems]
    facts = {"decision": decision, "call": call, "any_path": any_path}
    facts |= {"conversation": session.conversation, "turn": turn.id, "message": turn.last_message}
    with session.notes:
        pairs = list(zip(hits, problems, strict=True))
        # An action that was denied before, and now passes or is put to the person, is no new hit.
        known = _allowed_before(session) if decision == ALLOWED else set()
        turn.record(
            hits=[
                hit | {"line": p.line, "excerpt": p.excerpt or p.detail, "held": decision == HELD}
                for hit, p in pairs
                if p.fingerprint not in known and (decision, p.strength) != (ASK, DENY)
            ]
        )
        session.state.hits.extend(
            [hit | facts | {"fingerprint": p.fingerprint} for hit, p in pairs]
        )
        if decision == ASK:
            turn.mark_asked(call)
        if decision not in (ALLOWED, HELD):
            remind(session, [problem.gene for problem in problems])
