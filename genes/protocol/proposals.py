"""A gene as a reader writes it: the agent in the conversation, or a configured model."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, time, tzinfo
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, PlainValidator

from genes.checks.definition import DefinitionError, is_tool
from genes.checks.editing import paths_of, with_paths
from genes.language.draft import Draft, Kind
from genes.protocol.events import ActionJson, Count, JsonObject, Key, KeyOrBlank
from learning.api import Body, Id, Text
from learning.errors import InvalidInput

MAX_NAMED = 20


def _gene_number(name: object) -> object:
    return name.removeprefix("G").removeprefix("g") if isinstance(name, str) else name


def _end(given: object) -> date | datetime | None:
    """A bare date stays one, since it means the end of that day in the person's time zone."""
    if not given:
        return None
    text = str(given)
    end = (
        date.fromisoformat(text) if len(text) == len("2030-01-31") else datetime.fromisoformat(text)
    )
    if not 1970 < end.year < 9000:
        raise ValueError("the year is out of range")
    return end


GeneName = Annotated[Id, BeforeValidator(_gene_number)]
"""12, or "G12"."""
Named = Annotated[list[GeneName], Field(max_length=MAX_NAMED)]
Quote = Annotated[Text, Field(max_length=2000)]
Paths = Annotated[list[Annotated[Text, Field(min_length=1, max_length=200)]], Field(max_length=20)]
End = Annotated[
    date | datetime | None, PlainValidator(_end, json_schema_input_type=date | datetime | None)
]


def end_moment(end: date | datetime | None, zone: tzinfo) -> datetime | None:
    if end is None:
        return None
    moment = end if isinstance(end, datetime) else datetime.combine(end, time.max)
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _scoped(draft: Draft) -> Draft:
    """A guard reads its scope from its definition alone, so the paths of its rule go there."""
    if draft.definition and draft.paths:
        with suppress(DefinitionError):  # The first gate names the fault.
            return replace(draft, definition=with_paths(draft.definition, draft.paths), paths=())
    return draft


def _rescoped(draft: Draft) -> Draft:
    assert draft.definition
    definition = with_paths(draft.definition, draft.paths, override=True)
    if not set(draft.paths) & set(paths_of(definition)):
        raise InvalidInput("`paths` has no effect on this guard. Change its `definition`.")
    return replace(draft, definition=definition, paths=())


class WrittenGene(BaseModel):
    kind: Kind
    sentence: Annotated[Text, Field(max_length=2000)]
    quote: Quote = ""
    text: Annotated[Text, Field(max_length=20_000)] = ""
    definition: JsonObject | None = None
    violating: list[ActionJson] = Field([], max_length=20)
    compliant: list[ActionJson] = Field([], max_length=20)
    cadence: Annotated[Text, Field(max_length=100)] = ""
    paths: Paths = Field([], description="Globs of the files that the rule is about.")
    ends_at: End = Field(None, description="The last day, or the moment, of a temporary rule.")
    audience: Literal["team", "personal"] = "team"
    repeats: Named = []
    narrows: Named = []
    replaces: Named = []

    def draft(self, zone: tzinfo = UTC) -> Draft:
        draft = Draft(
            kind=self.kind,
            quote=self.quote.strip(),
            sentence=self.sentence,
            text=self.text,
            definition=self.definition or None,
            violating=tuple(self.violating),
            compliant=tuple(self.compliant),
            cadence=self.cadence,
            ends_at=end_moment(self.ends_at, zone),
            paths=tuple(self.paths),
        )
        return _scoped(draft)

    @property
    def relations(self) -> dict[int, str]:
        names = ("repeats", "narrows", "replaces")
        return {gene: name for name in names for gene in getattr(self, name)}


class PersonsWords(Body):
    """What an agent acts on."""

    quote: Quote = ""
    conversation: KeyOrBlank | Annotated[list[Key], Field(max_length=20)] = Field(
        "", description="The conversation, or those that it may be. By default, the latest."
    )

    @property
    def conversations(self) -> list[str]:
        named = self.conversation
        return named if isinstance(named, list) else [named] * bool(named)


class Edit(Body):
    """What is left out stays as it is."""

    sentence: Annotated[Text, Field(max_length=2000)] = ""
    text: Annotated[Text, Field(max_length=20_000)] = ""
    kind: Kind = Field("skill", description="Follows from `definition` if that is given.")
    definition: JsonObject | None = Field(None, description="Null makes it a text rule.")
    violating: list[ActionJson] = Field([], max_length=20)
    compliant: list[ActionJson] = Field([], max_length=20)
    paths: Paths = []
    ends_at: End = None
    seen: Count | None = Field(None, description="Refuses the edit if this revision is outdated.")

    def applied_to(self, draft: Draft, zone: tzinfo) -> Draft:
        given = self.model_dump(include=Edit.model_fields.keys() - {"seen"}, exclude_unset=True)
        if "ends_at" in given:
            given["ends_at"] = end_moment(self.ends_at, zone)
        if self.definition is not None:
            given["kind"] = "tool" if is_tool(self.definition) else "guard"
        elif "definition" in given and draft.definition:
            given.setdefault("kind", "skill")
        given |= {name: tuple(value) for name, value in given.items() if isinstance(value, list)}
        draft = replace(draft, **given)
        moves_guard = self.paths and draft.definition and "definition" not in given
        return _rescoped(draft) if moves_guard else _scoped(draft)


class Decision(Edit):
    """What an agent makes of one rule in the backlog. The other fields are for "rewrite"."""

    gene: GeneName
    action: Literal["keep", "rewrite", "drop", "repeat"]
    of: GeneName | None = Field(None, description='For "repeat": the rule that says the same.')
