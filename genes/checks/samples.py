"""The first gate: a definition must hit each violating sample and no compliant one."""

from collections.abc import Mapping, Sequence
from typing import Any

from genes.checks.action_json import parse_action
from genes.checks.actions import Action, name_of
from genes.checks.compiled import CompiledChecks, compile_checks
from genes.checks.definition import DefinitionError, validate_definition
from genes.checks.document import clean_text, excerpt
from genes.checks.editing import with_exemptions
from genes.checks.engine import run_checks
from genes.checks.explanation import why_not_hit
from learning.errors import InvalidInput

MAX_SAMPLES = 50
Guard = Mapping[str, Any]
Samples = Sequence[Mapping[str, Any]]


class _Unfinished(Exception):
    pass


def sample_objections(
    definition: Mapping[str, Any], violating: Samples, compliant: Samples, excused: Samples = ()
) -> list[str]:
    """Those in `excused` are not run."""
    try:
        guard = validate_definition(definition)
    except DefinitionError as error:
        return error.problems
    if len(violating) + len(compliant) > MAX_SAMPLES:
        return [f"Give at most {MAX_SAMPLES} samples."]
    objections = [] if violating else ["Give at least one violating sample, to show that it hits."]
    for label, samples in ("Violating", violating), ("Compliant", compliant):
        # An exemption may cover the very line that the guard was first shown.
        tried = with_exemptions(guard, []) if label == "Violating" else guard
        compiled = compile_checks({0: tried})
        for number, sample in enumerate(samples, 1):
            if sample in excused:
                continue
            try:
                objection = _objection(tried, compiled, parse_action(sample), label == "Violating")
            except InvalidInput as error:
                objection = f"is not an action. {error}"
            except _Unfinished as error:  # The rest would each wait for the same time limit.
                return [*objections, f"{label} sample {number} could not be checked: {error}."]
            objections += [f"{label} sample {number} {objection}"] if objection else []
    return objections


def _objection(guard: Guard, compiled: CompiledChecks, action: Action, should_hit: bool) -> str:
    verdict = run_checks(compiled, action)
    if verdict.unchecked and not verdict.hits:
        raise _Unfinished(verdict.unchecked[0])
    if bool(verdict.hits) == should_hit:
        return ""
    name = f"({action.type} `{excerpt(clean_text(name_of(action)))}`)"
    if verdict.hits:
        hit = verdict.hits[0]
        where = f" on line {hit.line}" if hit.line else ""
        return f"{name} was hit{where}: {hit.detail or hit.excerpt}. Narrow the guard."
    return f"{name} was not hit: {why_not_hit(guard, action)}."
