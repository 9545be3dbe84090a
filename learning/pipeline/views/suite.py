import json

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from learning.models import Role
from learning.pipeline.actions import suites
from learning.pipeline.evidence import queries
from learning.pipeline.evidence.schemas import CaseRow, validated
from learning.pipeline.gate.assertions import Assertion, format_assertion
from learning.pipeline.views.forms import CaseForm, DrawForm
from learning.pipeline.views.shared import TargetRequest, target_page
from learning.pipeline.vocabulary import Scorer
from learning.views.pages import cleaned, fetch, paginate


@target_page("GET", "POST", to_post=Role.ADMIN)
def suite(view: TargetRequest) -> HttpResponse:
    if view.is_post:
        asked = cleaned(DrawForm(view.request.POST))
        added = suites.draw_cases(view.actor, view.target, asked["count"], Scorer(asked["scorer"]))
        messages.success(view.request, f"Added {added:,} cases. No optimizer will see them.")
        return redirect(view.request.path)
    cases, tag = queries.cases_of(view.target).order_by("batch", "pk"), view.request.GET.get("tag")
    tagged = queries.filtered_cases(view.target, tag) if tag else None
    context = {
        "page": paginate(view.request, cases if tagged is None else tagged),
        "count": cases.count() if tagged is None else len(tagged),
        "tag": tag,
        "form": DrawForm(),
    }
    return view.render("suite", "Suite", context)


@target_page("GET", "POST", to_post=Role.ADMIN)
def new_case(view: TargetRequest) -> HttpResponse:
    if not view.is_post:
        form = CaseForm(readonly=not view.has_role(Role.ADMIN))
        return view.render("case", "Suite", {"form": form})
    row = validated(CaseRow, CaseForm.row_of(cleaned(CaseForm(view.request.POST))))
    added = suites.add_cases(view.actor, view.target, [row])
    messages.success(view.request, "Added." if added else "The suite has this case already.")
    return redirect(view.url("suite/"))


def _as_line(assertion: Assertion) -> str:
    """As JSON where the short form would not read back the same."""
    value = assertion["value"]
    is_altered = isinstance(value, str) and ("\n" in value or value != value.strip())
    return json.dumps(assertion, ensure_ascii=False) if is_altered else format_assertion(assertion)


@target_page("GET", "POST", to_post=Role.ADMIN)
def case(view: TargetRequest, case_id: int) -> HttpResponse:
    if view.action == "remove":
        suites.remove_case(view.actor, view.target, case_id)
    elif view.is_post:
        changes = CaseForm.row_of(CaseForm(view.request.POST).changes())
        suites.edit_case(view.actor, view.target, case_id, changes)
    else:
        row = fetch(queries.cases_of(view.target), pk=case_id)
        lists = {
            "assertions": "\n".join(map(_as_line, row.assertions)),
            "tags": ", ".join(row.tags),
        }
        form = CaseForm(initial=vars(row) | lists, readonly=not view.has_role(Role.ADMIN))
        return view.render("case", "Suite", {"case": row, "form": form})
    messages.success(view.request, "Removed." if view.action == "remove" else "Saved.")
    return redirect(view.url("suite/"))
