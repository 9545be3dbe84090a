"""The forms of the pipeline's pages. The actions behind them check the values again."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from django import forms

from learning import approvals
from learning.errors import InvalidInput
from learning.models import Mode, strictest
from learning.pipeline.evidence.exports import CONTENT_TYPES
from learning.pipeline.evidence.schemas import validated
from learning.pipeline.gate.assertions import TYPES
from learning.pipeline.importing.columns import (
    FIELDS,
    OTHER_COLUMNS,
    REQUIRED,
    SEPARATORS,
    ImportOptions,
    candidates,
)
from learning.pipeline.limits import MAX_CANDIDATES, MAX_MESSAGE, MAX_ROWS_PER_REQUEST
from learning.pipeline.models import Target
from learning.pipeline.vocabulary import FeedbackKind, Ledger, Scorer, TargetKind
from learning.templatetags.pages import words
from learning.views.pages import cleaned

NO_COLUMN = "(none)"
Choices = Iterable[tuple[str, str]]


class LinesField(forms.CharField):
    """Text as it was typed: with its spaces, and without the browser's CRLF."""

    def __init__(self, rows: int = 4, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, **options.pop("attrs", {})})
        super().__init__(strip=False, widget=widget, **{"required": False, **options})

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


def _select(label: str, choices: Choices, **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=list(choices), required=False, **options)


def _switch(label: str) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False)


def _fraction(label: str, help_text: str, lowest: int = 0) -> forms.FloatField:
    limits: dict[str, Any] = {"min_value": lowest, "max_value": 1, "required": False}
    return forms.FloatField(label=label, help_text=help_text, **limits)


class EditForm(forms.Form):
    """It carries what each field showed, so a save overwrites nobody's change to another field."""

    def __init__(self, *args: Any, readonly: bool = False, **options: Any) -> None:
        super().__init__(*args, **options)
        for field in self.fields.values():
            field.show_hidden_initial, field.disabled = not readonly, readonly

    def changes(self) -> dict[str, Any]:
        values = cleaned(self)
        return {name: values[name] for name in self.changed_data}


class TargetForm(forms.Form):
    name = forms.CharField(
        max_length=100, widget=forms.TextInput({"placeholder": "support.prompt"})
    )
    kind = forms.ChoiceField(choices=TargetKind.choices())


class StageForm(forms.Form):
    parent = forms.CharField(required=False, widget=forms.HiddenInput)
    version = forms.CharField(max_length=100)
    format = _select("Format", [("text", "Text"), ("json", "JSON")])
    content = LinesField(16, required=True, attrs={"class": "mono"})
    message = forms.CharField(required=False, max_length=MAX_MESSAGE, help_text="Why it changes.")

    def clean_content(self) -> Any:
        text = self.cleaned_data["content"]
        if not text.strip():
            raise forms.ValidationError("A version needs content.")
        try:
            return json.loads(text) if self.cleaned_data.get("format") == "json" else text
        except (ValueError, RecursionError) as error:
            raise forms.ValidationError(f"This is not valid JSON: {error}.") from None


class RollbackForm(forms.Form):
    reason = forms.CharField(required=False, max_length=approvals.MAX_REASON)
    live = forms.CharField(required=False, help_text="What was live when the page was drawn.")


class ShareForm(forms.Form):
    share = forms.IntegerField(min_value=1, max_value=100)


class ApproveShareForm(ShareForm):
    revision = forms.CharField()
    baseline = forms.CharField()


class SettingsForm(EditForm):
    max_regressions = forms.IntegerField(
        label="Regressed cases allowed",
        help_text="Cases that pass today and would fail",
        min_value=0,
        required=False,
    )
    min_improvement = _fraction("Least improvement", "In score, over the active version", -1)
    min_score = _fraction("Least score", "From 0 to 1")
    min_pass_rate = _fraction("Least pass rate", "From 0 to 1")
    require_clear_gain = _switch("Reject a gain that may be noise")
    allow_dropped_variables = _switch("Let a version drop a template variable")
    allow_copied_text = _switch("Let a version copy personal details or passages from experiences")
    redacts_secrets = _switch("Replace secrets in new experiences and rewards with [REDACTED]")
    activation_mode = _select(
        "Activation mode", [], help_text="A target can be stricter than its project, never looser."
    )
    evaluation_url = forms.CharField(
        label="Evaluation endpoint",
        required=False,
        help_text="Runs each case through your own service. Empty uses the server's model, or "
        "the routing profile itself.",
    )
    deployment_url = forms.CharField(
        label="Deployment webhook",
        required=False,
        help_text="A version goes live once this has taken it. Both addresses must be on the "
        "operator's allow-list.",
    )

    def __init__(self, *args: Any, target: Target, readonly: bool = False, **options: Any) -> None:
        super().__init__(*args, readonly=readonly, **options)
        loosest = target.project.activation_mode
        modes = [m for m in Mode if strictest(m, loosest) == m or m == target.activation_mode]
        mode: Any = self.fields["activation_mode"]
        mode.choices = [("", f"As the project: {words(loosest)}"), *((m, words(m)) for m in modes)]
        if readonly:
            del self.fields["evaluation_url"], self.fields["deployment_url"]


class DirectionForm(forms.Form):
    objective = forms.CharField(required=False, max_length=200)
    better = forms.ChoiceField(choices=[("higher", "Higher"), ("lower", "Lower")])


class ExperienceForm(EditForm):
    input = LinesField(required=True)
    output = LinesField()
    expected = LinesField(label="Expected output")
    kind = _select("Kind", FeedbackKind.choices())


class CaseForm(EditForm):
    input = LinesField(required=True, help_text="A text, or a JSON object of the variables.")
    expected = LinesField(label="Expected output")
    scorer = _select("Scorer", Scorer.choices(), help_text="How the expected output is compared.")
    assertions = LinesField(
        label="Further assertions",
        attrs={"class": "mono"},
        help_text=f"One a line, such as not-icontains: sorry. The types are {', '.join(TYPES)}.",
    )
    tags = forms.CharField(required=False, help_text="Separated by commas.")

    @staticmethod
    def row_of(values: Mapping[str, Any]) -> dict[str, Any]:
        row = {name: value for name, value in values.items() if value or name != "scorer"}
        if "assertions" in row:
            lines = filter(None, map(str.strip, row["assertions"].split("\n")))
            try:
                row["assertions"] = [json.loads(a) if a.startswith("{") else a for a in lines]
            except (ValueError, RecursionError):
                raise InvalidInput("An assertion that starts with { is not valid JSON.") from None
        return row


class DrawForm(forms.Form):
    count = forms.IntegerField(
        label="How many",
        min_value=1,
        max_value=MAX_ROWS_PER_REQUEST,
        required=False,
        help_text="Of those with an expected output. Empty draws half, and at most 50.",
    )
    scorer = forms.ChoiceField(choices=Scorer.choices())


class RunForm(forms.Form):
    optimizer = forms.CharField(required=False)
    max_candidates = forms.IntegerField(
        label="Candidates, at most", min_value=1, max_value=MAX_CANDIDATES, required=False
    )
    max_model_calls = forms.IntegerField(
        label="Model calls for the search",
        help_text="The gate's own calls come on top.",
        min_value=0,
        required=False,
    )
    max_repeats = forms.IntegerField(
        label="Repeated cases, at most",
        help_text="For each candidate, to tell noise from regression.",
        min_value=0,
        required=False,
    )
    deadline_seconds = forms.IntegerField(label="Deadline in seconds", min_value=1, required=False)
    evaluate_only = _switch("Only evaluate; promote nothing")

    def __init__(self, *args: Any, optimizers: list[str], **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["optimizer"].widget = forms.Select(choices=[(n, n) for n in optimizers])
        if optimizers == ["routing"]:
            del self.fields["max_model_calls"], self.fields["max_repeats"]


class ExportForm(forms.Form):
    ledger = forms.ChoiceField(choices=Ledger.choices())
    format = forms.ChoiceField(choices=[(name, name) for name in CONTENT_TYPES])


class UploadForm(forms.Form):
    ledger = forms.ChoiceField(label="Into", choices=Ledger.choices())
    file = forms.FileField(
        help_text="CSV, JSON Lines, JSON, .xlsx or promptfoo's YAML. You check its columns next."
    )


_UNCLEAR = ("", "Stop if it is unclear")


class ImportForm(forms.Form):
    """Every option of an import. Columns are named `columns.FIELD`, and empty means by name."""

    encoding = forms.CharField(required=False, initial="utf-8", help_text="Such as cp1252")
    separator = _select(
        "Separator", [("", "Automatic"), *((n, words(n)) for n in SEPARATORS.values())]
    )
    header_line = forms.IntegerField(required=False, min_value=1, help_text="Empty is automatic")
    sheet = forms.CharField(required=False, help_text="Of a workbook; empty is the first")
    decimal = _select("Decimal mark", [_UNCLEAR, (".", "Point: 1.5"), (",", "Comma: 1,5")])
    date_order = _select("Date order", [_UNCLEAR, ("dmy", "Day first"), ("mdy", "Month first")])
    skip_bad_rows = _switch("Leave out bad rows, and name them")
    skip_lacking = _switch("Leave out assertions that GeneTree lacks, and name them")
    replace = _switch("Replace the present suite, rather than add to it")

    def __init__(self, *args: Any, ledger: Ledger, **options: Any) -> None:
        super().__init__(*args, **options)
        self._ledger = ledger
        unused = (
            ("decimal", "date_order") if ledger == Ledger.SUITE else ("skip_lacking", "replace")
        )
        self.fields = {name: field for name, field in self.fields.items() if name not in unused}
        defaults = {
            "scorer": _select("Score by", [("", "Exact, or as the value says"), *Scorer.choices()]),
            "kind": _select(
                "Default kind", [("", "Correction or outcome"), *FeedbackKind.choices()]
            ),
            **{
                name: forms.CharField(label=f"Default {name}", required=False, max_length=200)
                for name in ("source", "objective", "version")
            },
        }
        for name in FIELDS[ledger]:
            label = words(name) + " (required)" * (name == REQUIRED[ledger])
            self.fields[f"columns.{name}"] = forms.CharField(label=label, required=False)
            if name in defaults:
                self.fields[f"defaults.{name}"] = defaults[name]

    @staticmethod
    def data_of(options: Mapping[str, Any]) -> dict[str, Any]:
        data = {name: value for name, value in options.items() if value}
        data["separator"] = SEPARATORS.get(options.get("separator", ""), "")
        data |= {
            f"columns.{f}": name or NO_COLUMN for f, name in options.get("columns", {}).items()
        }
        return data | {f"defaults.{f}": text for f, text in options.get("defaults", {}).items()}

    def options(self) -> ImportOptions:
        options: dict[str, Any] = {"columns": {}, "defaults": {}}
        for name, value in cleaned(self).items():
            group, _, field = name.partition(".")
            if value and field:
                options[group][field] = "" if value == NO_COLUMN else value
            elif value:
                options[name] = value
        return validated(ImportOptions, options)

    def offer_columns(self, names: list[str], options: ImportOptions) -> None:
        for field in FIELDS[self._ledger]:
            others = {name: column for name, column in options.columns.items() if name != field}
            found = candidates(self._ledger, options.model_copy(update={"columns": others}), names)
            guess = " or ".join(names[place] for place in found.get(field, []))
            choices = [("", f"Automatic: {guess or 'none'}"), (NO_COLUMN, "No column")]
            if field == "input":
                choices.append((OTHER_COLUMNS, "The other columns, as variables"))
            chosen = list({options.columns.get(field, "")} - {"", OTHER_COLUMNS})
            choices += [(name, name) for name in dict.fromkeys(names + chosen)]
            self.fields[f"columns.{field}"].widget = forms.Select(choices=choices)

    def column_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("columns.")]

    def other_fields(self) -> list[forms.BoundField]:
        return [field for field in self if not field.name.startswith("columns.")]
