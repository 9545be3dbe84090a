"""Applies one check to one action, inside a worker."""

from genes.checks import matchers
from genes.checks.actions import ChangeSet
from genes.checks.document import Check, Outcome, Subject


def evaluate(check: Check, subject: Subject) -> Outcome:
    if "per_program" in check:
        from genes.checks.per_program import program_reports

        return program_reports(check, subject)
    matcher = matchers.load(check["matcher"])
    if isinstance(subject.action, ChangeSet):
        return list(matcher.in_change(check, subject.action)), 0
    return matcher.evaluate(check, subject)
