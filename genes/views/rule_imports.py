"""One page that shows what each imported line would become, and takes one decision on them all."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from genes.actions.rule_imports import approves, decide_lines
from genes.checks.describe import describe
from genes.language.plurals import counted
from genes.models import ImportedLine
from genes.queries.rule_imports import decidable_lines
from learning.accounts.access import Actor, get_project
from learning.models import Role
from learning.views.pages import cleaned, id_field, page_with_forms, paginate, project_context

State = ImportedLine.State
# Each is a field of the form, and Django takes 1,000 of those.
LINES_AT_ONCE = 900


class ChoiceForm(forms.Form):
    shown = forms.RegexField(r"^[0-9]{1,15}( [0-9]{1,15})*$", strip=True)
    chosen = forms.Field(widget=forms.MultipleHiddenInput, required=False)

    def clean_shown(self) -> list[int]:
        return [int(number) for number in self.cleaned_data["shown"].split()][:LINES_AT_ONCE]

    def clean_chosen(self) -> list[int]:
        return [id_field().clean(number) for number in self.cleaned_data["chosen"]]


def _row(line: ImportedLine) -> dict[str, Any]:
    guards = [describe(words["definition"]) for words in line.drafts if words["definition"]]
    return {"line": line, "guards": guards}


@page_with_forms
def review(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug, Role.MEMBER)
    if request.method == "POST":
        taken = decide_lines(actor, project, **cleaned(ChoiceForm(request.POST)))
        messages.success(
            request, f"{counted(taken, 'line')} went to the gates. The rest is left out."
        )
        return redirect("tree" if taken else "rule-imports", slug)
    lines, left_out = decidable_lines(actor, [project]), "left_out" in request.GET
    page = paginate(
        request, lines.filter(state=State.LEFT_OUT if left_out else State.WAITING), LINES_AT_ONCE
    )
    rows = list(map(_row, page))
    team_lines = {line.person_id: line for line in page if not line.personal}.values()
    context = {
        "page": page,
        "left_out": left_out,
        "left_out_count": lines.filter(state=State.LEFT_OUT).count(),
        "unread": lines.filter(state=State.READING).count(),
        "approves": bool(team_lines) and all(approves(actor, project, line) for line in team_lines),
        "groups": {
            "guards": [row for row in rows if row["guards"]],
            "rules": [row for row in rows if not row["guards"] and row["line"].is_instruction],
            "descriptions": [
                row for row in rows if not (row["guards"] or row["line"].is_instruction)
            ],
        },
    }
    return render(request, "genes/rule_imports.html", project_context(actor, project) | context)
