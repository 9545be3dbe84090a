"""Records from other tools, turned into GeneTree's fields: promptfoo, OpenAI and Langfuse."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import product
from typing import Any

from learning.errors import InvalidInput
from learning.pipeline.content.prompts import is_conversation, parsed_input
from learning.pipeline.content.templating import as_text, render, strings_in, variables_in
from learning.pipeline.gate.assertions import (
    NO_ASSERTION,
    Assertion,
    LackingAssertion,
    make_assertion,
    parse_assertion,
)

Fields = dict[str, Any]
Conversion = Callable[[Fields], Iterator[Fields]]
MAX_COMBINATIONS = 1000
_OPENAI, _LANGFUSE = "OpenAI chat lines", "a Langfuse export"
_LANGFUSE_COLUMNS = {"expectedOutput", "traceId", "sessionId", "bookmarked", "sourceTraceId"}
# They change what is sent or what is checked, so a test cannot be run without them.
_TEST_KEYS = ("provider", "providerOutput", "threshold", "assertScoringFunction")
_TEST_OPTIONS = ("prefix", "suffix", "transform", "transformVars", "postprocess", "storeOutputAs")


def items_of(document: Any) -> list[Any]:
    """The records of a whole JSON or YAML document."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise InvalidInput("The file holds no list of rows.")
    if document.keys() & {"tests", "defaultTest", "scenarios", "prompts"}:
        return _promptfoo_tests(document)
    lists = [document[key] for key in ("data", "items") if isinstance(document.get(key), list)]
    return lists[0] if lists else [document]


def _promptfoo_tests(config: Fields) -> list[Any]:
    if config.get("scenarios"):
        raise InvalidInput("GeneTree does not read promptfoo's scenarios. List the tests.")
    tests, default = config.get("tests") or [], config.get("defaultTest") or {}
    for part in *(tests if isinstance(tests, list) else [tests]), default:
        if not isinstance(part, dict) or "path" in part:
            raise InvalidInput(f"Its tests are in {as_text(part)[:80]}. Import that file instead.")
    return [_merged(default, _resolved(test, config), config) for test in tests]


def _resolved(part: Any, config: Fields) -> Any:
    if not (isinstance(part, dict) and str(part.get("$ref")).startswith("#/")):
        return part
    try:
        return reduce(lambda found, key: found[key], part["$ref"][2:].split("/"), config)
    except (LookupError, TypeError):
        raise InvalidInput(f"{part['$ref'][:80]} refers to nothing.") from None


def _merged(default: Fields, test: Any, config: Fields) -> Any:
    if not isinstance(test, dict):
        return test
    merged = {"vars": {}, **default, **test}
    for key in "vars", "options", "metadata":
        if isinstance(default.get(key), dict) and isinstance(test.get(key), dict):
            merged[key] = default[key] | test[key]
    options = test.get("options")
    is_alone = isinstance(options, dict) and options.get("disableDefaultAsserts")
    sources = [test] if is_alone else [default, test]
    lists = (_resolved(each.get("assert") or [], config) for each in sources)
    merged["assert"] = [_resolved(one, config) for each in lists for one in _listed(each)]
    return merged


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


class Converter:
    """`skipped` names the assertions that were left out, if that was asked for."""

    def __init__(self, skip_lacking: bool) -> None:
        self._skip_lacking = skip_lacking
        self.skipped: dict[str, None] = {}
        self.format, self.unasserted = "", 0

    @property
    def has_literal_answers(self) -> bool:
        """In these, an expected value is an output as it was given, and never an assertion."""
        return self.format in (_OPENAI, _LANGFUSE)

    def for_columns(self, names: Sequence[str], has_input: bool) -> Conversion | None:
        present = set(names)
        if present & {"vars", "assert"} and "input" not in present:
            self.format = "promptfoo tests"
            return self._promptfoo_test
        if any(name.startswith("__expected") for name in names):
            self.format = "promptfoo tests"
            return self._promptfoo_row
        # Some sets of chats repeat the first question as "prompt".
        if (
            "messages" in present
            and "input" not in present
            and (not has_input or "prompt" in present)
        ):
            self.format = _OPENAI
            return _openai_chat
        if present & _LANGFUSE_COLUMNS:
            self.format = _LANGFUSE
            return _langfuse_row
        return None

    def _promptfoo_row(self, row: Fields) -> Iterator[Fields]:
        test: Fields = {"vars": {}, "assert": [], "options": {}, "metadata": {}}
        for name, cell in row.items():
            text = "" if cell is None else as_text(cell)
            if not name.startswith("__"):
                test["vars"][name] = text
            elif text.strip() and name.startswith("__expected"):
                test["assert"].append(text)
            elif text.strip() and name.startswith("__metadata:"):
                key = name.removeprefix("__metadata:")
                test["metadata"][key.removesuffix("[]")] = text.split(",") if "[]" in key else text
            elif text.strip():
                (test["options"] if name[2:] in _TEST_OPTIONS else test)[name[2:]] = text
        return self._promptfoo_test(test)

    def _promptfoo_test(self, test: Fields) -> Iterator[Fields]:
        given, options = test.get("vars") or {}, test.get("options") or {}
        if not isinstance(given, dict) or not isinstance(options, dict):
            raise InvalidInput("GeneTree reads vars only where the test itself lists them.")
        needs = [key for key in _TEST_KEYS if test.get(key)]
        needs += [key for key in _TEST_OPTIONS if options.get(key)]
        needs += [text for text in strings_in(given) if text.startswith(("file://", "package:"))]
        if needs:
            raise InvalidInput(f"GeneTree cannot run a test with {needs[0][:60]}.")
        asserted = _listed(test.get("assert") or [])
        if test.get("expected") is not None:
            asserted = [*asserted, as_text(test["expected"])]
        for values in _combinations(given, expand=not options.get("disableVarExpansion")):
            assertions = self._assertions(asserted, values)
            yield {"input": values, "assertions": assertions, "tags": _tags(test.get("metadata"))}

    def _assertions(self, given: list[Any], values: Fields) -> list[Assertion]:
        assertions, lacking = [], dict[str, None]()
        for each in given:
            try:
                assertions.append(_promptfoo_assertion(each, values))
            except LackingAssertion as error:
                lacking[error.name] = None
            except ValueError as error:
                raise InvalidInput(f"{error}.") from None
        if lacking and not (self._skip_lacking and assertions):
            raise InvalidInput(f"GeneTree has no assertion {', '.join(lacking)}.")
        self.skipped |= lacking
        self.unasserted += not assertions
        return assertions or [make_assertion(NO_ASSERTION)]


def _promptfoo_assertion(given: Any, values: Fields) -> Assertion:
    if isinstance(given, str):
        text = _filled(given, values)
        return parse_assertion(text, bare_words=True) or make_assertion("equals", text)
    if not isinstance(given, dict) or not isinstance(given.get("type"), str):
        raise ValueError("an assertion has no type")
    assertion = make_assertion(given["type"], _filled(given.get("value"), values))
    for key in "transform", "contextTransform", "rubricPrompt":
        if given.get(key):
            raise LackingAssertion(f"{given['type']} with {key}")
    if given.get("weight") == 0:
        raise LackingAssertion(f"{given['type']} with weight 0")
    return assertion


def _filled(value: Any, values: Fields) -> Any:
    used = {name.partition(".")[0] for name in variables_in(value)}
    filled = render(value, {name: each for name, each in values.items() if name in used})
    if as_text(value).count("{{") > len(used) and "{{" in as_text(filled):
        raise LackingAssertion("with a template expression")
    return filled


def _combinations(given: Fields, expand: bool) -> Iterator[Fields]:
    """promptfoo runs a test once for each text in a variable's list."""
    choices = [
        each if expand and isinstance(each, list) and each and isinstance(each[0], str) else [each]
        for each in given.values()
    ]
    if math.prod(map(len, choices)) > MAX_COMBINATIONS:
        raise InvalidInput(f"A test has at most {MAX_COMBINATIONS:,} combinations of variables.")
    return (dict(zip(given, values, strict=True)) for values in product(*choices))


def _tags(metadata: Any) -> list[str]:
    pairs = metadata.items() if isinstance(metadata, dict) else ()
    return [
        (as_text(each).strip() if key == "tags" else f"{key}={as_text(each).strip()}")[:200]
        for key, value in pairs
        for each in _listed(value)
    ]


def _openai_chat(row: Fields) -> Iterator[Fields]:
    """The last answer is what is expected. The system message is the prompt's, not the case's."""
    messages = parsed_input(row["messages"])
    if not is_conversation(messages) or not all(isinstance(each, dict) for each in messages):
        raise InvalidInput("messages is not a list of turns, each with a role.")
    turns = [turn for turn in messages if turn.get("role") not in ("system", "developer")]
    answer = turns.pop() if turns and turns[-1].get("role") == "assistant" else {}
    is_one_text = len(turns) == 1 and isinstance(turns[0].get("content"), str)
    fields = {name: cell for name, cell in row.items() if name != "messages"}
    fields["input"] = turns[0]["content"] if is_one_text else turns or ""
    if calls := answer.get("tool_calls"):
        fields |= {"expected": json.dumps(_tool_calls(calls), ensure_ascii=False), "scorer": "json"}
    elif answer:
        fields["expected"] = _message_text(answer)
    yield fields


def _tool_calls(calls: Any) -> list[Fields]:
    try:
        functions = [call["function"] for call in calls]
        return [{"name": f["name"], "arguments": parsed_input(f["arguments"])} for f in functions]
    except (LookupError, TypeError):
        raise InvalidInput("A tool call has no function with a name and arguments.") from None


def _message_text(value: Any) -> Any:
    message = parsed_input(value)
    if not (isinstance(message, dict) and message.get("role") == "assistant"):
        return value
    if isinstance(content := message.get("content"), list):
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return content or value


def _langfuse_row(row: Fields) -> Iterator[Fields]:
    if str(row.get("id")).startswith('"'):
        # Some of its CSV exports write every cell as JSON.
        row = {name: _from_json(cell) for name, cell in row.items()}
    if row.get("status") == "ARCHIVED" and row.keys() & {"expectedOutput", "sourceTraceId"}:
        return
    row |= {name: _message_text(row[name]) for name in ("output", "expectedOutput") if name in row}
    if isinstance(scores := parsed_input(row.get("scores")), dict):
        marks = [(name, each) for name, value in scores.items() for each in _listed(value)]
        del row["scores"]
        row["rewards"] = [{"objective": n, "value": v} for n, v in marks if not isinstance(v, str)]
        row.setdefault("feedback", {name: each for name, each in marks if isinstance(each, str)})
    yield row


def _from_json(cell: Any) -> Any:
    with suppress(ValueError, TypeError, RecursionError):
        return json.loads(cell)
    return cell
