"""What a client sends when it syncs."""

import json
import re
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, TypeAdapter, model_validator

from genes.checks.action_json import parse_action
from genes.protocol import VERSION
from learning.api import Body, Id, Text
from learning.errors import Conflict, InvalidInput
from learning.privacy.excerpts import safe_excerpt
from learning.validation import at_most

MAX_DIFF = 6000
MAX_COMMANDS = 20
MAX_SAMPLE = 100_000
MAX_EXCERPT = 1000
_FILE_IN_DIFF = re.compile(
    r"(?P<head>(?:--- a/(?P<path>[^\n]*)\n?(?:\+\+\+ [^\n]*\n?)?)?)(?P<lines>.*)", re.DOTALL
)


def _trimmed(length: int) -> BeforeValidator:
    """An excerpt that is too long is still evidence."""
    return BeforeValidator(
        lambda text: text[:length].replace("\0", "") if isinstance(text, str) else text
    )


def _filtered(length: int) -> AfterValidator:
    """Filtered before it is trimmed, since half of a secret no longer looks like one."""
    return AfterValidator(lambda text: safe_excerpt("", text)[:length])


def _safe_diff(diff: str) -> str:
    files = (_FILE_IN_DIFF.match(part) for part in re.split(r"(?m)^(?=--- a/)", diff))
    parts = (m["head"] + safe_excerpt(m["path"] or "", m["lines"]) for m in files if m)
    return "".join(parts)[:MAX_DIFF]


def _latest(commands: object) -> object:
    return commands[-MAX_COMMANDS:] if isinstance(commands, list) else commands


def _action(value: dict[str, Any]) -> dict[str, Any]:
    try:
        parse_action(value)
    except InvalidInput as error:
        raise ValueError(str(error)) from None
    return value


def _storable_json(value: dict[str, Any]) -> dict[str, Any]:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    if len(text.encode()) > MAX_SAMPLE:
        raise ValueError(f"it is over {MAX_SAMPLE:,} bytes")
    if "\\u0000" in text.replace("\\\\", ""):
        raise ValueError("text cannot hold a NUL character")
    return value


def _time_zone(name: str) -> str:
    """A machine's odd idea of its zone must not cost the message."""
    try:
        return str(ZoneInfo(name))
    except (KeyError, ValueError, OSError):
        return "UTC"


def _one_line(key: str) -> str:
    """A URL could not name it otherwise, so it could be neither read nor deleted."""
    if "\0" in key or "\n" in key:
        raise ValueError("an id cannot hold a line break or a NUL character")
    return key


KeyOrBlank = Annotated[
    str, Field(max_length=200, coerce_numbers_to_str=True), AfterValidator(_one_line)
]
Key = Annotated[
    str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True), AfterValidator(_one_line)
]
Count = Annotated[int, Field(ge=0, lt=2**31)]
JsonObject = Annotated[dict[str, Any], AfterValidator(_storable_json)]
ActionJson = Annotated[JsonObject, AfterValidator(_action)]
GeneIds = Annotated[list[Id], Field(max_length=10_000)]


CommandLine = Annotated[Text, _trimmed(MAX_SAMPLE), _filtered(MAX_EXCERPT)]


class NewMessage(Body):
    conversation: Key
    id: Key
    text: Text
    explicit: bool = Field(False, description="The person says that it is a rule.")
    imported: bool = Field(False, description="It can only become a suggestion.")
    incident: ActionJson | None = Field(None, description="The action that it corrects.")
    timezone: Annotated[Text, Field(max_length=64), AfterValidator(_time_zone)] = "UTC"


class MessageEvent(NewMessage, extra="ignore"):
    """Like every event, it may have been queued by another version of the client."""

    type: Literal["message"]
    age: float = Field(0, ge=0, le=10**9, description="Seconds since it was said.")


class _Event(BaseModel):
    id: Key
    conversation: KeyOrBlank = ""


class EditEvent(_Event):
    type: Literal["edit"]
    message: Key
    text: Text


class RollbackEvent(_Event):
    type: Literal["rollback"]
    message: Key


class ReportedHit(BaseModel):
    id: Key
    gene: Id
    path: Annotated[Text, _trimmed(1000)] = ""
    line: Count = 0
    excerpt: Annotated[Text, _trimmed(MAX_SAMPLE)] = ""
    held: bool = False

    @model_validator(mode="after")
    def _filter_excerpt(self) -> Self:
        """A hit with no line quotes a command or a path, not the file."""
        self.excerpt = safe_excerpt(self.path if self.line else "", self.excerpt)[:MAX_EXCERPT]
        return self


class HitOutcome(BaseModel):
    id: Key
    outcome: Literal["fixed", "left", "allowed"]


class TurnEvent(_Event):
    type: Literal["turn"]
    turn: Key
    message: Key | None = None
    generation: Count | None = None
    duty: Id | None = None
    delivered: GeneIds = []
    omitted: GeneIds = []
    ran: GeneIds = []
    unchecked: GeneIds = []
    skills_loaded: list[Text] = Field([], max_length=1000)
    hits: Annotated[list[ReportedHit], Field(max_length=1000)] = []
    reply: Annotated[Text, _trimmed(MAX_SAMPLE), _filtered(2000)] = ""
    diff: Annotated[Text, _trimmed(MAX_SAMPLE), AfterValidator(_safe_diff)] = ""
    commands: Annotated[list[CommandLine], BeforeValidator(_latest)] = []
    written: list[Annotated[Text, _trimmed(1000)]] = Field(
        [], max_length=10_000, description="Paths, not content."
    )
    outcomes: Annotated[list[HitOutcome], Field(max_length=1000)] = []


class InstructionsEvent(_Event):
    type: Literal["instructions"]
    files: Annotated[dict[Key, Annotated[Text, _trimmed(100_000)]], at_most(20)]


class FaultEvent(_Event):
    type: Literal["fault"]
    source: Literal["host", "tool", "genetree"]
    summary: Annotated[Text, _trimmed(MAX_SAMPLE), _filtered(500)]


Event = MessageEvent | EditEvent | RollbackEvent | TurnEvent | InstructionsEvent | FaultEvent
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


class SyncIn(Body):
    protocol: Annotated[Count, Field(strict=True)] = VERSION
    host: Annotated[Text, Field(min_length=1, max_length=40)]
    checkout: Key
    view: str = Field("", max_length=200, description="The etag of the view that the client holds.")
    generation: Count | None = None
    events: list[dict[str, Any]] = Field([], max_length=200)
    conversation: KeyOrBlank | None = None
    moment: Literal["start", "prompt", "end", "command", "other"] = "other"

    @model_validator(mode="before")
    @classmethod
    def _require_same_protocol(cls, given: Any) -> Any:
        """Before the other fields, which another protocol may name differently."""
        theirs = given.get("protocol") if isinstance(given, dict) else None
        if isinstance(theirs, int) and theirs != VERSION:
            older = "client" if theirs < VERSION else "server"
            raise Conflict(
                f"The client speaks version {theirs} of the sync protocol, and the server version "
                f"{VERSION}. Upgrade GeneTree on the {older}."
            )
        return given
