"""An import's options, and which column of a file feeds which field."""

import codecs
import re
from collections.abc import Sequence
from typing import Literal

from pydantic import Field, field_validator

from learning.errors import InvalidInput
from learning.pipeline.evidence.schemas import Label, Strict
from learning.pipeline.vocabulary import Ledger

# As the input's column: every column that feeds no other field, as the prompt's variables.
OTHER_COLUMNS = "*"
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}
REWARD_DETAILS = ["weight", "components", "objective", "provenance"]
FIELDS = {
    Ledger.EXPERIENCES: [
        *("input", "output", "expected", "kind", "id", "time", "feedback", "trajectory"),
        *("source", "source_run", "metadata", "version", "reward", *REWARD_DETAILS, "rewards"),
    ],
    Ledger.REWARDS: ["value", "experience", "id", "time", "source", "version", *REWARD_DETAILS],
    Ledger.SUITE: ["input", "expected", "scorer", "assertions", "tags", "id"],
}
REQUIRED = {Ledger.EXPERIENCES: "input", Ledger.REWARDS: "value", Ledger.SUITE: "input"}
_EXPECTED_NAMES = ["expected_output", "expected_answer", "ideal", "reference", "ground_truth"]
# For each field, groups of other names. A later group counts only if no earlier one is there.
_SYNONYMS = {
    "input": [["text", "question", "query"], ["message"], ["prompt"]],
    "output": [["response", "prediction"], ["completion"]],
    "expected": [_EXPECTED_NAMES, ["answer"], ["label", "category", "intent", "route"]],
    "kind": [["feedback_kind"]],
    "time": [["timestamp"], ["created_at", "date"]],
    "reward": [["value"]],
    "value": [["reward"]],
    "experience": [["experience_id"], ["trace_id"]],
    "assertions": [["assert"]],
    "tags": [["tag"], ["category"]],
}
_JUDGEMENTS = {"reward", "rewards", "value", "score", "rating", "expected", *_EXPECTED_NAMES}


class ImportOptions(Strict):
    columns: dict[Label, Label] = Field(default_factory=dict, max_length=30)
    defaults: dict[Label, Label] = Field(default_factory=dict, max_length=30)
    encoding: Label = "utf-8"
    separator: Literal["", ",", ";", "\t", "|"] = ""
    header_line: int = Field(default=0, ge=0, le=1000)
    sheet: Label = ""
    decimal: Literal["", ".", ","] = ""
    date_order: Literal["", "dmy", "mdy"] = ""
    skip_bad_rows: bool = False
    skip_lacking: bool = False
    replace: bool = False

    @field_validator("encoding")
    @classmethod
    def _known(cls, name: str) -> str:
        try:
            "".encode(name)
        except (LookupError, UnicodeError):
            raise ValueError("this is not the name of a text encoding") from None
        return codecs.lookup(name).name

    @field_validator("separator", mode="before")
    @classmethod
    def _by_name(cls, given: object) -> object:
        return next((mark for mark, name in SEPARATORS.items() if name == given), given)

    def check_for(self, ledger: Ledger) -> None:
        if unknown := sorted({*self.columns, *self.defaults} - set(FIELDS[ledger])):
            raise InvalidInput(f"{unknown[0]} is not one of: {', '.join(FIELDS[ledger])}.")
        if self.replace and ledger != Ledger.SUITE:
            raise InvalidInput("Only a suite can be replaced.")


def plain(name: str) -> str:
    """Both "Expected output" and "expectedOutput" become expected_output."""
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", name.strip()).casefold()


def _synonyms(ledger: Ledger, field: str, present: set[str]) -> list[list[str]]:
    groups = _SYNONYMS.get(field, [])
    if field == "objective" and ledger == Ledger.REWARDS and "trace_id" in present:
        return [["name"]]
    # An answer that was scored or corrected is what was given, not what was wanted.
    if ledger == Ledger.EXPERIENCES and present & _JUDGEMENTS:
        if field == "output":
            return [*groups, ["answer"]]
        return [group for group in groups if group != ["answer"]]
    return groups


def candidates(
    ledger: Ledger, options: ImportOptions, names: Sequence[str]
) -> dict[str, list[int]]:
    """The places that could feed each field. A field's own name beats a synonym."""
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        places.setdefault(plain(name), []).append(place)
    free = places.keys() - map(plain, options.columns.values())
    found = {}
    for field in FIELDS[ledger]:
        if field in options.columns:
            wanted = [plain(options.columns[field])] if options.columns[field] else []
        else:
            groups = [[field], *_synonyms(ledger, field, set(places))]
            wanted = next(filter(None, ([n for n in group if n in free] for group in groups)), [])
            free -= set(wanted)
        if matching := [place for name in wanted for place in places.get(name, [])]:
            found[field] = matching
    if ledger == Ledger.EXPERIENCES and "reward" not in {*found, *options.defaults}:
        return {field: at for field, at in found.items() if field not in REWARD_DETAILS}
    return found


def match_columns(ledger: Ledger, options: ImportOptions, names: Sequence[str]) -> dict[str, int]:
    found = candidates(ledger, options, names)
    for field, places in found.items():
        if len(places) > 1:
            rivals = " and ".join(f'"{names[place]}"' for place in places[:5])
            raise InvalidInput(f"Columns {rivals} could each be {field}. Map or rename one.")
    given = {*found, *options.defaults}
    if options.columns.get("input") == OTHER_COLUMNS:
        given.add("input")
    lacks_expected = ledger == Ledger.SUITE and "assertions" not in given
    for field in REQUIRED[ledger], *["expected"] * lacks_expected:
        if field not in given:
            listed = ", ".join(f'"{name[:40]}"' for name in names[:20])
            raise InvalidInput(f"No column holds {field}. Name one so, or map it; found {listed}.")
    return {field: places[0] for field, places in found.items()}
