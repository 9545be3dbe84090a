"""What the forms on a node do. Each handler returns the line that says what came of it."""

from collections.abc import Callable

from django.http import QueryDict

from genes.actions import exceptions, following, review, skills
from genes.actions.approval_subject import SUBJECT
from genes.actions.editing import revise_gene
from genes.models import Gene, Revision
from genes.queries.editing import suggested_edit
from genes.views.forms import MoveForm, ReviewForm, SuggestedEditForm, SwitchForm
from learning.accounts.access import Actor, require_role
from learning.errors import Conflict, InvalidInput
from learning.models import Role
from learning.views.pages import cleaned, fetch

REVIEWED = {
    "right": "Marked right.",
    "right_for_me": "Marked right. It stays personal.",
    "share": "Shared with the team.",
    "not_right": "The new wording is going through the gates.",
    "stop": "Stopped. Agents drop it at their next prompt.",
    "deep_check": "The deep check has started.",
    "erase": "Its words are erased.",
}
EDITED = {
    Revision.State.CURRENT: "Saved.",
    Revision.State.VERIFYING: "Saved. The edit takes effect once it has passed the gates.",
    Revision.State.WAITING: "The edit waits for an admin. Until then the rule is as it was.",
    Revision.State.STAGED: "The edit is staged until this project's mode allows it.",
}
CHANGED = "This changed since you opened it. Look at it again."


def outcome_of(revision: Revision) -> str:
    if revision.state not in EDITED:
        raise InvalidInput(f"The edit did not pass. {revision.detail}")
    return EDITED[Revision.State(revision.state)]


def _review(actor: Actor, gene: Gene, data: QueryDict) -> str:
    form = ReviewForm(data)
    action = cleaned(form)["action"]
    if form.basis.revision not in ("", SUBJECT.basis(gene.pk).revision):
        raise Conflict(CHANGED)
    review.review_gene(actor, gene, action, review.Form(form.cleaned_data["text"], form.basis))
    if action == "right" and gene.personal:
        return "Marked right, and shared with the team."
    gene.refresh_from_db()
    if action == "stop" and not gene.ended:
        return "It is not yours alone to stop, so the admins have been asked."
    return REVIEWED[action]


def _move(actor: Actor, gene: Gene, data: QueryDict) -> str:
    skill = fetch(skills.own_skills(gene.project), pk=cleaned(MoveForm(data))["skill"])
    skills.move_rule(actor, gene, skill)
    return f"Moved to {skill}."


def _lock(actor: Actor, gene: Gene, data: QueryDict) -> str:
    exceptions.set_locked(actor, gene, locked := cleaned(SwitchForm(data))["on"])
    return "Locked. Nobody can allow a hit or pause it." if locked else "Unlocked."


def _keep_everywhere(actor: Actor, gene: Gene, data: QueryDict) -> str:
    following.keep_everywhere(actor, gene, everywhere := cleaned(SwitchForm(data))["on"])
    where = "all your projects" if everywhere else "this project only"
    return f"It applies to your agents in {where}."


def _take_suggestion(actor: Actor, gene: Gene, data: QueryDict) -> str:
    sent, suggestion = cleaned(SuggestedEditForm(data)), suggested_edit(gene)
    if suggestion is None or suggestion.summary != sent["summary"]:
        raise Conflict(CHANGED)
    return outcome_of(revise_gene(actor, gene, suggestion.draft, seen=sent["seen"]))


HANDLERS: dict[str, Callable[[Actor, Gene, QueryDict], str]] = {
    "move": _move,
    "lock": _lock,
    "everywhere": _keep_everywhere,
    "suggested_edit": _take_suggestion,
}


def act(actor: Actor, gene: Gene, data: QueryDict) -> str:
    require_role(actor, gene.project, Role.MEMBER)
    return HANDLERS.get(str(data.get("action")), _review)(actor, gene, data)
