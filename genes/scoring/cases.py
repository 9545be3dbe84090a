"""A folder of labelled cases. docs/models.md describes its files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from genes.actions.teaching import MAX_MESSAGE
from genes.protocol.events import ActionJson
from learning.api import Text
from learning.errors import InvalidInput

Words = Annotated[Text, Field(min_length=1, max_length=MAX_MESSAGE)]
FILES = ("messages", "ordinary", "guards", "pairs", "relevance")


class Case(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = ""


class MessageCase(Case):
    text: Words
    lasting: bool | None = None
    previous: str = ""


class GuardCase(Case):
    text: Words
    violating: list[ActionJson] = Field(min_length=1)
    compliant: list[ActionJson]


class PairCase(Case):
    old: Words
    new: Words
    relation: Literal["duplicate", "opposite", "overlap", "unrelated"]


class Prompt(BaseModel):
    text: str
    relevant: list[int]


class RelevanceCase(Case):
    rules: list[str]
    prompts: list[Prompt]

    @model_validator(mode="after")
    def indexes_name_rules(self) -> Self:
        if any(not 0 <= i < len(self.rules) for prompt in self.prompts for i in prompt.relevant):
            raise ValueError("`relevant` holds indexes into `rules`, counted from 0")
        return self


class ToolCall(BaseModel):
    tool: str
    arguments: dict[str, Any] = {}


class Answer(Case):
    """What an agent did about one invitation."""

    calls: list[ToolCall]


@dataclass(frozen=True)
class Cases:
    messages: list[MessageCase]
    ordinary: list[MessageCase]
    guards: list[GuardCase]
    pairs: list[PairCase]
    relevance: list[RelevanceCase]


Row = TypeVar("Row", bound=Case)


def read_cases(folder: Path) -> Cases:
    messages = _read(folder / "messages.jsonl", MessageCase)
    ordinary = _read(folder / "ordinary.jsonl", MessageCase)
    if not any(case.lasting for case in messages):
        messages, ordinary = [], [*messages, *ordinary]
    if unlabelled := next((case for case in messages if case.lasting is None), None):
        raise InvalidInput(f"The message {unlabelled.id} needs `lasting`: true or false.")
    if lasting := next((case for case in ordinary if case.lasting), None):
        raise InvalidInput(f"The message {lasting.id} is lasting: move it to messages.jsonl.")
    cases = Cases(
        messages,
        ordinary,
        _read(folder / "guards.jsonl", GuardCase),
        _read(folder / "pairs.jsonl", PairCase),
        _read(folder / "relevance.jsonl", RelevanceCase),
    )
    if not any(vars(cases).values()):
        names = ", ".join(f"{name}.jsonl" for name in FILES)
        raise InvalidInput(f"{folder} holds no cases. Give a folder with any of: {names}.")
    return cases


def read_answers(path: Path) -> list[Answer]:
    if not path.is_file():
        raise InvalidInput(f"There is no file {path}.")
    return _read(path, Answer)


def _read(path: Path, form: type[Row]) -> list[Row]:
    try:
        lines = path.read_text("utf-8-sig").split("\n") if path.exists() else []
    except (OSError, UnicodeError) as error:
        raise InvalidInput(f"Cannot read {path} as UTF-8 text: {error}") from None
    return [_parse(path, n, line, form) for n, line in enumerate(lines, 1) if line.strip()]


def _parse(path: Path, number: int, line: str, form: type[Row]) -> Row:
    try:
        case = form.model_validate_json(line)
    except ValidationError as error:
        problem = error.errors()[0]
        place = [f"{path}, line {number}", ".".join(map(str, problem["loc"]))]
        raise InvalidInput(": ".join(filter(None, [*place, problem["msg"]]))) from None
    case.id = case.id or f"{path.name}:{number}"
    return case
