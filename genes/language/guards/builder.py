"""Join a rule's checks into one guard, and keep it only if it passes its own samples."""

from collections.abc import Iterable, Sequence

from genes.checks.definition import DefinitionError, validate_definition
from genes.checks.samples import sample_objections
from genes.language.draft import Json
from genes.language.guards.parser import read_checks
from genes.language.guards.parts import Check, NotUnderstood
from genes.language.guards.workflow import read_asking, read_order
from genes.language.parsing.clauses import Clause

LISTED_MATCHERS = ("commands", "calls", "imports", "words", "regex", "pattern", "protect")
_MOST_CLAUSES = 8


def write_guard(clauses: Sequence[Clause], languages: Sequence[str] = ()) -> Check | None:
    if len(clauses) > _MOST_CLAUSES:
        return None
    try:
        if asked := read_asking(clauses, languages):
            return verified(asked, strength="ask")
        return verified(read_order(clauses) or read_checks(clauses, languages))
    except NotUnderstood:
        return None


def verified(checks: Sequence[Check], **settings: str) -> Check | None:
    """One guard that hits wherever any of the checks does."""
    if not checks:
        return None
    guards = _joined(check.guard for check in checks)
    try:
        whole = guards[0] if len(guards) == 1 else {"any": guards}
        definition = validate_definition(whole | settings)
    except DefinitionError:
        return None
    violating = _distinct(sample for check in checks for sample in check.violating)
    near_misses = (sample for check in checks for sample in check.compliant)
    compliant = _distinct(sample for sample in near_misses if sample not in violating)
    if sample_objections(definition, violating, compliant):
        return None
    return Check(definition, violating, compliant, any(check.needs_context for check in checks))


def _joined(guards: Iterable[Json]) -> list[Json]:
    """Guards with the same scope and options share their lists."""
    joined: list[Json] = []
    for guard in guards:
        twin = next((each for each in joined if _settings(each) == _settings(guard)), None)
        if twin is None:
            joined.append(dict(guard))
            continue
        for key in guard.keys() & LISTED_MATCHERS:
            twin[key] = list(_distinct((*twin.get(key, ()), *guard[key])))
    return joined


def _settings(guard: Json) -> Json:
    return {key: value for key, value in guard.items() if key not in LISTED_MATCHERS and value}


def _distinct(items: Iterable[Json]) -> tuple[Json, ...]:
    return tuple({repr(item): item for item in items}.values())
