"""The form that edits a gene. Its fields follow from the gene, and only changed ones apply."""

import json
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from datetime import date, datetime, time, tzinfo
from typing import Any

from django import forms
from django.core.validators import MaxLengthValidator, MaxValueValidator
from django.http import QueryDict
from django.utils.text import normalize_newlines

from genes.checks.definition import MAX_JSON_CHARACTERS, is_tool
from genes.checks.editing import exemptions_of, strength_of, with_exemptions, with_strength
from genes.checks.matchers import used_by
from genes.language.draft import Draft, Json
from genes.protocol.events import MAX_SAMPLE
from genes.views.samples import TYPES, Sample, json_object

# The keys of a guard that are lists of text, and so need no JSON.
MATCHERS = {
    "commands": "Commands",
    "protect": "Protected files",
    "calls": "Calls",
    "imports": "Imports",
    "words": "Words",
    "regex": "Regular expressions",
    "pattern": "Code patterns",
    "require": "Required regular expressions",
    "changes_with": "Must change together with",
    "mcp": "MCP tools",
    "fetch": "Web addresses",
}
OPTIONS = {
    "paths": ("Only in these files", "src/**"),
    "exclude": ("Not in these files", "scripts/**"),
    "languages": ("Only in these languages", "python"),
    "allow": ("Let through what matches these regular expressions", ""),
}
STRENGTHS = {"deny": "Deny it", "ask": "Ask the person", "warn": "Warn the agent"}
EXPECTATIONS = {"violating": "Must hit", "compliant": "Must pass", "": "Remove it"}


class LinesField(forms.Field):
    """A list of texts, one on each line."""

    def __init__(self, label: str, initial: list[str], example: str = "") -> None:
        rows = min(len(initial) + 1, 8)
        attrs = {
            "rows": rows,
            "class": "mono",
            "spellcheck": "false",
            "placeholder": example and f"e.g. {example}",
        }
        super().__init__(label=label, initial=initial, required=False, widget=forms.Textarea(attrs))

    def prepare_value(self, value: list[str] | str | None) -> str | None:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: str | None) -> list[str]:
        MaxLengthValidator(MAX_JSON_CHARACTERS)(value or "")
        return [line.strip() for line in (value or "").split("\n") if line.strip()]

    @staticmethod
    def can_hold(values: list[Any]) -> bool:
        return all(isinstance(v, str) and v == v.strip() and "\n" not in v for v in values)


class TextField(forms.CharField):
    """Browsers send line breaks as CRLF, which must not count as a change."""

    def __init__(self, label: str, initial: str, rows: int, *, is_code: bool = False) -> None:
        code = {"class": "mono", "spellcheck": "false"} if is_code else {}
        widget = forms.Textarea({"rows": rows, **code})
        super().__init__(label=label, initial=initial, required=False, strip=False, widget=widget)
        self.validators.append(MaxLengthValidator(MAX_SAMPLE))

    def to_python(self, value: str | None) -> str:
        return normalize_newlines(value or "")

    def has_changed(self, initial: str | None, data: str | None) -> bool:
        return self.to_python(initial) != self.to_python(data)


def _parts(definition: Json | None) -> list[Json]:
    return list(definition.get("any", [definition])) if definition else []


def _name_of(exemption: dict[str, str]) -> str:
    return ": ".join(filter(None, [exemption.get("path"), exemption.get("line")]))


class EditForm(forms.Form):
    seen = forms.IntegerField(min_value=0, widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, before: Draft, revision: int, zone: tzinfo) -> None:
        super().__init__(data, initial={"seen": revision}, label_suffix="")
        self.before, self.zone = before, zone
        self.samples = [("violating", sample) for sample in before.violating]
        self.samples += [("compliant", sample) for sample in before.compliant]
        self._add_wording()
        if before.kind != "schedule":
            self._add_guard()
            self._add_samples()

    def _add_wording(self) -> None:
        before = self.before
        self.fields["sentence"] = TextField("Sentence", before.sentence, 2)
        self.fields["text"] = TextField("Details for the agent", before.text, 2)
        if not before.definition and before.kind != "schedule":
            label = "Tell it only for these files"
            self.fields["paths"] = LinesField(label, list(before.paths), "src/**")
        self.fields["ends_on"] = forms.DateField(
            label="Last day",
            help_text=f"It ends by itself after that day in {self.zone}. Empty means never.",
            initial=before.ends_at and before.ends_at.astimezone(self.zone).date(),
            required=False,
            validators=[MaxValueValidator(date(3000, 1, 1))],
            widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        )

    def _add_guard(self) -> None:
        definition = self.before.definition
        for n, part in enumerate(_parts(definition)):
            usable = {key for matcher in used_by(part) for key in OPTIONS if matcher.takes(key)}
            offered = {key: (label, "") for key, label in MATCHERS.items() if key in part}
            offered |= {key: words for key, words in OPTIONS.items() if key in usable}
            for key, (label, example) in offered.items():
                if LinesField.can_hold(values := part.get(key, [])):
                    self.fields[f"part-{n}-{key}"] = LinesField(label, values, example)
        if definition:
            self.fields["strength"] = forms.ChoiceField(
                label="On a hit", choices=STRENGTHS, initial=strength_of(definition)
            )
            exempt = {json.dumps(each): _name_of(each) for each in exemptions_of(definition)}
            self.fields["lifted"] = forms.MultipleChoiceField(
                label="Lift these exemptions",
                choices=exempt,
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )
        source = json.dumps(definition, indent=2, ensure_ascii=False) if definition else ""
        self.fields["definition"] = TextField("Definition", source, 10, is_code=True)

    def _add_samples(self) -> None:
        """Each existing sample, and an empty one that is like the first."""
        shown = [(expected, Sample.of(action)) for expected, action in self.samples]
        like = shown[0][1] if shown else Sample("write")
        for n, (expected, sample) in enumerate([*shown, ("violating", like._replace(text=""))]):
            fields = {
                "expected": forms.ChoiceField(
                    label="Result", choices=EXPECTATIONS, initial=expected, required=False
                ),
                "type": forms.ChoiceField(label="Type", choices=TYPES, initial=sample.type),
                "path": forms.CharField(label="Path", initial=sample.path, required=False),
                "text": TextField("Text", sample.text, 2, is_code=True),
            }
            self.fields |= {f"sample-{n}-{name}": field for name, field in fields.items()}

    def groups(self, prefix: str) -> list[list[forms.BoundField]]:
        """The fields of each part or each sample."""
        groups: dict[str, list[forms.BoundField]] = {}
        for field in self:
            if field.name.startswith(prefix):
                groups.setdefault(field.name.rpartition("-")[0], []).append(field)
        return list(groups.values())

    def _changed(self, prefix: str) -> dict[str, Any]:
        names = (name for name in self.changed_data if name.startswith(prefix))
        return {name.removeprefix(prefix): self.cleaned_data[name] for name in names}

    def clean(self) -> None:
        by_fields = any(
            name.startswith(("part-", "strength", "lifted")) for name in self.changed_data
        )
        if by_fields and "definition" in self.changed_data:
            self.add_error("definition", "Change either this or the guard's fields, not both.")

    def draft(self) -> Draft:
        """The gene with the changed fields applied."""
        data, changed, draft = self.cleaned_data, self.changed_data, self.before
        if "sentence" in changed:
            draft = replace(draft, sentence=" ".join(data["sentence"].split()))
        if "text" in changed:
            draft = replace(draft, text=data["text"].strip())
        if "paths" in changed:
            draft = replace(draft, paths=tuple(data["paths"]))
        if "ends_on" in changed:
            day = data["ends_on"]
            draft = replace(draft, ends_at=day and datetime.combine(day, time.max, self.zone))
        return draft if draft.kind == "schedule" else self._with_guard(draft)

    def _with_guard(self, draft: Draft) -> Draft:
        definition = self._definition()
        if definition is None:
            return replace(draft, kind="skill", definition=None) if draft.definition else draft
        samples = list(self._samples())
        return replace(
            draft,
            kind="tool" if is_tool(definition) else "guard",
            definition=definition,
            violating=tuple(sample for expected, sample in samples if expected == "violating"),
            compliant=tuple(sample for expected, sample in samples if expected == "compliant"),
        )

    def _definition(self) -> Json | None:
        if "definition" in self.changed_data:
            source = self.cleaned_data["definition"].strip()
            return json_object(source, example='{"calls": ["print"]}') if source else None
        definition = deepcopy(self.before.definition)
        if definition is None:
            return None
        for n, part in enumerate(_parts(definition)):
            for key, values in self._changed(f"part-{n}-").items():
                part[key] = values
                if not values:
                    del part[key]
        if lifted := self.cleaned_data["lifted"]:
            kept = [each for each in exemptions_of(definition) if json.dumps(each) not in lifted]
            definition = with_exemptions(definition, kept)
        if "strength" in self.changed_data:
            definition = with_strength(definition, self.cleaned_data["strength"])
        return definition

    def _samples(self) -> Iterator[tuple[str, Json]]:
        for n, (_, action) in enumerate([*self.samples, ("", {})]):
            sent = Sample(*(self.cleaned_data[f"sample-{n}-{name}"] for name in Sample._fields))
            changed = self._changed(f"sample-{n}-").keys()
            is_written = changed & {"path", "text"} or (action and "type" in changed)
            if (expected := self.cleaned_data[f"sample-{n}-expected"]) and (action or is_written):
                yield expected, sent.action() if is_written else action
