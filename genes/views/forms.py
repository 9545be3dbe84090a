"""What the gene pages post. Forms check the shape; the actions hold the rules."""

from typing import Any

from django import forms

from genes.models import Hit
from learning.views.approvals import BasisForm
from learning.views.pages import choice_field, id_field, text_field

# For each type of action, the key that holds what is typed into the box.
SAMPLE_KEYS = {"write": "content", "command": "command", "reply": "text"}


class ProjectForm(forms.Form):
    name = text_field()


class TeachForm(forms.Form):
    rule = text_field()


class ReviewForm(BasisForm):
    action = choice_field(["right", "not_right", "stop", "deep_check", "erase"])
    text = text_field()
    confirmed = forms.BooleanField(required=False)

    def clean(self) -> None:
        if self.cleaned_data.get("action") == "erase" and not self.cleaned_data["confirmed"]:
            raise forms.ValidationError("Erasing cannot be undone. Tick the box to confirm it.")


class MoveForm(forms.Form):
    skill = id_field()


class TryForm(forms.Form):
    type = choice_field(SAMPLE_KEYS)
    path = text_field()
    sample = forms.CharField(required=False, strip=False)

    @staticmethod
    def action(data: dict[str, Any]) -> dict[str, str]:
        kind, text = data["type"], data["sample"].replace("\r\n", "\n")
        path = {"path": data["path"]} if kind == "write" else {}
        return {"type": kind, SAMPLE_KEYS[kind]: text} | path


class VerdictForm(forms.Form):
    verdict = choice_field([Hit.Verdict.REAL, Hit.Verdict.FALSE])


class AnswerForm(forms.Form):
    choice = forms.CharField()


class SuggestionForm(forms.Form):
    answer = choice_field(["yes", "no"])


class AgendaItemForm(forms.Form):
    item = id_field()


class DutyForm(forms.Form):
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
