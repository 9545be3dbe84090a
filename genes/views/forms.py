"""What the gene pages send. Forms check the shape; the actions hold the rules."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import QueryDict

from genes.actions.review import TRANSITIONS
from genes.models import Hit
from genes.views import samples
from learning.approvals import Basis
from learning.forms import ChangesOnly
from learning.views.approvals import BasisForm
from learning.views.pages import choice_field, cleaned, id_field, text_field

MAX_DAYS = 366
MAX_SELECTED = 200


class PeriodForm(forms.Form):
    days = forms.IntegerField(required=False, min_value=1, max_value=MAX_DAYS)
    until = forms.DateField(
        required=False,
        validators=[MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(3000, 1, 1))],
    )


def period_of(query: QueryDict, default_days: int = 0) -> tuple[int, date | None]:
    asked = cleaned(PeriodForm(query))
    return asked["days"] or default_days, asked["until"]


class ProjectForm(forms.Form):
    name = text_field()


class TeachForm(forms.Form):
    rule = text_field()


class ReviewForm(BasisForm):
    action = choice_field(TRANSITIONS)
    text = text_field()
    confirmed = forms.BooleanField(required=False)

    def clean(self) -> None:
        if self.cleaned_data.get("action") == "erase" and not self.cleaned_data["confirmed"]:
            raise forms.ValidationError("Erasing cannot be undone. Tick the box to confirm it.")


class MoveForm(forms.Form):
    skill = id_field()


class TryForm(forms.Form):
    type = choice_field(samples.TYPES)
    path = text_field()
    sample = forms.CharField(required=False, strip=False)


class VerdictForm(forms.Form):
    verdict = choice_field([Hit.Verdict.REAL, Hit.Verdict.FALSE])


class ExemptionForm(forms.Form):
    exempt = choice_field(["file", "line"])


class SuggestedEditForm(forms.Form):
    summary = forms.CharField()
    seen = id_field()


class SwitchForm(forms.Form):
    """It names the wanted state, so that a repeat switches nothing back."""

    on = forms.TypedChoiceField(choices={"true": "on", "false": "off"}, coerce="true".__eq__)


class FollowForm(forms.Form):
    action = choice_field(["follow", "unfollow"])
    origin = forms.CharField()


class TargetForm(forms.Form):
    target = forms.CharField()


class AnswerForm(forms.Form):
    choice = forms.CharField()


class SuggestionForm(forms.Form):
    answer = choice_field(["yes", "no"])


class Item(NamedTuple):
    id: int
    basis: Basis


class ItemForm(BasisForm):
    id = id_field()


class SelectionForm(forms.Form):
    """Each checkbox's value is a query string that names an item and the revision shown."""

    item = forms.Field(
        widget=forms.MultipleHiddenInput, error_messages={"required": "Select at least one."}
    )
    reason = text_field()

    def __init__(self, data: QueryDict, choices: Iterable[str]) -> None:
        super().__init__(data)
        self.fields["choice"] = choice_field(choices)

    def clean_item(self) -> list[Item]:
        if len(selected := self.cleaned_data["item"]) > MAX_SELECTED:
            raise forms.ValidationError(f"Select at most {MAX_SELECTED} at a time.")
        items = [ItemForm(QueryDict(value)) for value in selected]
        return [Item(cleaned(item)["id"], item.basis) for item in items]

    def clean(self) -> None:
        if self.cleaned_data.get("choice") == "deny" and not self.cleaned_data.get("reason"):
            raise forms.ValidationError("Say why, so that their authors know what to change.")


class AgendaItemForm(forms.Form):
    item = id_field()


class DutyForm(ChangesOnly, forms.Form):
    duty = id_field()
    cadence = forms.CharField()
    time_zone = forms.CharField()


class NewSkillForm(forms.Form):
    title = text_field()
    description = text_field()


class SkillImportForm(forms.Form):
    file = forms.FileField(
        error_messages={"required": "Choose a SKILL.md, or a zip of the skill's folder."}
    )


class SkillSwitchForm(forms.Form):
    action = choice_field(["enable", "disable"])
    skill = id_field()
