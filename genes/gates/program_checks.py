"""The first gate: the structure is valid, and a check gets its samples and its incident right."""

from collections.abc import Mapping, Sequence
from typing import Any

from cronsim import CronSim, CronSimError
from django.utils import timezone

from genes.checks import fields
from genes.checks.action_json import parse_action
from genes.checks.compiled import compile_checks
from genes.checks.definition import is_tool, validate_definition
from genes.checks.engine import run_checks
from genes.checks.samples import sample_objections
from genes.gates.results import Outcome, Result
from genes.language.draft import Draft
from genes.models import Gene
from genes.protocol import SECRET_IN_DEFINITION
from learning.errors import InvalidInput
from learning.privacy.redaction import REDACTED, redact_all

MAX_SENTENCE = 1000
MAX_TEXT = 8000


def _require_valid_structure(draft: Draft) -> None:
    if not 0 < len(draft.sentence.strip()) <= MAX_SENTENCE or "\n" in draft.sentence:
        raise InvalidInput(f"The sentence must be one line of 1 to {MAX_SENTENCE:,} characters.")
    if len(draft.text) > MAX_TEXT:
        raise InvalidInput(f"The text is at most {MAX_TEXT:,} characters.")
    if (draft.kind in Gene.CHECKS) != (draft.definition is not None):
        raise InvalidInput("Guards and check tools need a definition, and no other kind has one.")
    if draft.definition is not None and is_tool(validate_definition(draft.definition)) != (
        draft.kind == "tool"
    ):
        raise InvalidInput('A definition with "code" is of kind tool; any other is of kind guard.')
    if draft.paths:
        _require_globs(draft.paths)
    if draft.kind == "schedule":
        require_cadence(draft.cadence)


def _require_globs(paths: Sequence[str]) -> None:
    try:
        fields.globs(list(paths))
    except ValueError as error:
        raise InvalidInput(f"paths: {error}") from None


def require_cadence(cadence: str) -> None:
    try:
        if len(cadence.split()) != 5:
            raise CronSimError("it needs five fields")
        next(CronSim(cadence, timezone.now()))
    except (CronSimError, StopIteration) as error:
        raise InvalidInput(f'The cadence must be cron, such as "0 9 * * 1": {error}') from None


def run_program_checks(
    draft: Draft, incident: Mapping[str, Any] | None = None, *, stored: Draft | None = None
) -> Result:
    """`stored` passed earlier, but its samples may have lost the secret that they were hit for."""
    try:
        _require_valid_structure(draft)
    except InvalidInput as error:
        return Result(1, Outcome.FAILED, str(error), Gene.Cause.INVALID)
    if draft.definition is None:
        return Result(1, Outcome.PASSED, "Its structure is valid.")
    redacted = [each for each in stored.violating if REDACTED in str(each)] if stored else []
    if objections := sample_objections(
        draft.definition, draft.violating, draft.compliant, redacted
    ):
        return Result(1, Outcome.FAILED, "\n".join(objections), Gene.Cause.SAMPLES)
    detail = (
        f"It hits every violating sample ({len(draft.violating)}) "
        f"and no compliant one ({len(draft.compliant)})."
    )
    if incident is None:
        return Result(1, Outcome.PASSED, detail)
    if run_checks(compile_checks({0: draft.definition}), parse_action(incident)).hits:
        return Result(1, Outcome.PASSED, f"{detail} It hits the action that was corrected.")
    if REDACTED in str(incident):
        unknown = "The action that was corrected lost a secret, which may be what it hits."
        return Result(1, Outcome.PASSED, f"{detail} {unknown}")
    missed = "It does not hit the action that was corrected."
    return Result(1, Outcome.FAILED, missed, Gene.Cause.INCIDENT)


def without_secrets(draft: Draft) -> Draft:
    clean = Draft(**redact_all(vars(draft)))
    if clean.definition != draft.definition:
        raise InvalidInput(SECRET_IN_DEFINITION)
    return clean
