"""Assertions on an output. They have promptfoo's names and meanings, where it has them."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NoReturn

import re2

from learning.pipeline.content.templating import as_text
from learning.pipeline.vocabulary import Scorer

Assertion = dict[str, Any]

RUBRIC = "llm-rubric"
# Holds the place in an imported test that asserts nothing, which the gate leaves out.
NO_ASSERTION = "no-assertion"
OF_SCORER = {
    Scorer.EXACT: "equals",
    Scorer.CONTAINS: "icontains",
    Scorer.PATTERN: "regex",
    Scorer.JSON: "json-includes",
    Scorer.JUDGE: RUBRIC,
}
ALIASES = {
    "exact": "equals",
    "pattern": "regex",
    "json": "json-includes",
    "judge": RUBRIC,
    "grade": RUBRIC,
    "any-of": "equals-any",
    "json-schema": "is-json",
}
# promptfoo's other types, so that one is never taken for an expected text.
LACKING = re.compile(
    r"javascript|python|ruby|fn|eval|file|webhook|similar(:\w+)?|levenshtein|latency|cost|bleu|"
    r"gleu|meteor|rouge-\w|perplexity(-score)?|classifier|moderation|guardrails|factuality|g-eval|"
    r"select-best|max-score|word-count|finish-reason|(answer|context|conversation)-(relevance|"
    r"recall|faithfulness)|model-graded-\w+|search-rubric|tool-call-f1|trace-[\w-]+|"
    r"(is|contains)-(sql|xml|html|refusal)|is-valid-[\w-]+|agent-rubric|skill-used|trajectory"
)
_PREFIX = re.compile(r"(not-)?([a-z][a-z0-9-]{1,40})(?:\([\d.]+\))?(?::(.*))?", re.DOTALL)
_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)
_JSON_STARTS_TRIED = 50
_QUIET = re2.Options()
_QUIET.log_errors = False


class LackingAssertion(ValueError):
    def __init__(self, name: str) -> None:
        super().__init__(f"GeneTree has no assertion {name[:60]}")
        self.name = name[:60]


def _whole_json(output: str) -> list[Any]:
    with suppress(ValueError, RecursionError):
        return [json.loads(output)]
    return []


def _embedded_json(output: str) -> Iterator[Any]:
    for _, start in zip(range(_JSON_STARTS_TRIED), re.finditer(r"[{\[]", output), strict=False):
        with suppress(ValueError, RecursionError):
            yield json.JSONDecoder().raw_decode(output, start.start())[0]


def _refuse_reference(uri: str) -> NoReturn:
    raise ValueError("a schema cannot refer to another file or address")


def _validator(schema: Any) -> Any:
    """Nothing is fetched, and patterns take linear time."""
    import jsonschema_rs  # It takes 5 MB in every process, and few suites need it.

    try:
        return jsonschema_rs.validator_for(
            {} if schema is None else schema,
            retriever=_refuse_reference,
            pattern_options=jsonschema_rs.RegexOptions(),
        )
    except jsonschema_rs.ReferencingError as error:
        raise ValueError from error


def _includes(found: Any, wanted: Any) -> bool:
    """Objects may have more keys than were asked for; everything else must be equal."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        return all(key in found and _includes(found[key], part) for key, part in wanted.items())
    if isinstance(wanted, list) and isinstance(found, list):
        return len(found) == len(wanted) and all(map(_includes, found, wanted))
    return bool(found == wanted) and isinstance(found, bool) == isinstance(wanted, bool)


def _json_includes(output: str, value: Any) -> bool:
    fenced = _FENCED.fullmatch(output.strip())
    return any(_includes(found, value) for found in _whole_json(fenced[1] if fenced else output))


def _equals(output: str, value: Any) -> bool:
    """JSON is equal whatever its spacing and the order of its keys."""
    text = as_text(value).strip()
    wanted = _whole_json(text) if text.startswith(("{", "[")) else []
    found = _whole_json(output) if wanted else []
    return output.strip() == text or (bool(found) and _includes(found, wanted) and found == wanted)


def _calls_tool(output: str, name: str) -> bool:
    calls = [call for found in _embedded_json(output) if isinstance(found, list) for call in found]
    return any(isinstance(call, dict) and call.get("name") == name for call in calls)


_CHECKS: dict[str, Callable[[str, Any], bool]] = {
    "equals": _equals,
    "contains": lambda output, value: value in output,
    "icontains": lambda output, value: value.strip().casefold() in output.casefold(),
    "starts-with": lambda output, value: output.lstrip().startswith(value),
    "regex": lambda output, value: bool(re2.search(value, output.strip(), _QUIET)),
    "json-includes": _json_includes,
    "is-json": lambda output, value: any(map(_validator(value).is_valid, _whole_json(output))),
    "contains-json": lambda text, value: any(map(_validator(value).is_valid, _embedded_json(text))),
    "calls-tool": _calls_tool,
    NO_ASSERTION: lambda output, value: True,
}
_OF_LISTS = ("equals-any", "contains-any", "icontains-any", "contains-all", "icontains-all")
_OF_SCHEMAS = ("is-json", "contains-json")
TYPES = (*_CHECKS, *_OF_LISTS, RUBRIC)


def make_assertion(name: str, value: Any = None) -> Assertion:
    """Raises ValueError for one that could never be used."""
    negation, kind = ("not-", name[4:]) if name.startswith("not-") else ("", name)
    kind = ALIASES.get(kind, kind)
    if kind not in TYPES:
        raise LackingAssertion(name)
    if isinstance(value, str) and value.startswith("file://"):
        raise LackingAssertion(f"{name} that reads a file")
    try:
        return {"type": negation + kind, "value": _usable(kind, value)}
    except (re2.error, ValueError, RecursionError):
        forms = {"regex": "RE2 pattern", "json-includes": "JSON"}
        form = "JSON Schema" if kind in _OF_SCHEMAS else forms.get(kind, "text, or is empty")
        raise ValueError(f"the value of {kind} is not a valid {form}") from None


def _usable(kind: str, value: Any) -> Any:
    if kind == NO_ASSERTION:
        return None
    if kind in _OF_SCHEMAS:
        schema = json.loads(value.strip() or "null") if isinstance(value, str) else value
        if not isinstance(schema, dict | None):
            raise ValueError
        _validator(schema)
        return schema
    if value is None or (value in ("", []) and kind != "equals"):
        raise ValueError
    if kind in _OF_LISTS:
        listed = _whole_json(value) if isinstance(value, str) and value.startswith("[") else []
        items = listed[0] if listed else value if isinstance(value, list) else str(value).split(",")
        return [_usable("contains", as_text(item).strip()) for item in items]
    if kind == "json-includes":
        return json.loads(value) if isinstance(value, str) else value
    if kind == "regex":
        re2.compile(as_text(value), _QUIET)
    return value if kind == "equals" else as_text(value)


def parse_assertion(text: str, *, bare_words: bool = False) -> Assertion | None:
    """Reads `icontains:bonjour` or `is-json`. None means that the text is an ordinary one."""
    if not (found := _PREFIX.fullmatch(text.strip())):
        return None
    negation, kind, value = found[1] or "", found[2], found[3]
    is_type = kind in TYPES or kind in ALIASES or LACKING.fullmatch(kind)
    # A bare word such as "cost" or "python" is far likelier a label.
    if not is_type or (
        value is None and "-" not in kind and not (bare_words and kind not in ALIASES)
    ):
        return None
    return make_assertion(negation + kind, value and value.strip())


def format_assertion(assertion: Assertion) -> str:
    value = assertion["value"]
    return f"{assertion['type']}" + ("" if value is None else f": {as_text(value)}")


def assertion_of(scorer: str, expected: str) -> Assertion:
    kind = OF_SCORER[Scorer(scorer)]
    is_plain = kind not in ("regex", "json-includes")
    return {"type": kind, "value": expected} if is_plain else make_assertion(kind, expected)


def _composed(value: Any) -> Any:
    """An accent can be stored with its letter or after it, and reads the same either way."""
    if isinstance(value, list):
        return list(map(_composed, value))
    if isinstance(value, dict):
        return {_composed(key): _composed(part) for key, part in value.items()}
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def holds(assertion: Assertion, output: str) -> bool:
    """For every type but the rubric, which takes a judge."""
    kind, value = assertion["type"].removeprefix("not-"), _composed(assertion["value"])
    output = _composed(output)
    if kind in _OF_LISTS:
        single, _, quantifier = kind.rpartition("-")
        met = (any if quantifier == "any" else all)(_CHECKS[single](output, each) for each in value)
    else:
        met = _CHECKS[kind](output, value)
    return bool(met != assertion["type"].startswith("not-"))
