from dataclasses import asdict

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from learning import audit
from learning.models import Role
from learning.pipeline.evidence.schemas import validated
from learning.pipeline.releases import configuration
from learning.pipeline.targets import policy_of
from learning.pipeline.views.forms import DirectionForm, SettingsForm
from learning.pipeline.views.shared import TargetRequest, target_page
from learning.views.pages import cleaned


@target_page("GET", "POST", to_post=Role.ADMIN)
def settings(view: TargetRequest) -> HttpResponse:
    target = view.target
    if view.action == "rotate":
        configuration.rotate_signing_secret(view.actor, target)
        messages.success(view.request, "The signing secret was replaced.")
    elif view.is_post:
        configuration.configure_target(view.actor, target, _changes(view))
        messages.success(view.request, "Saved.")
    if view.is_post:
        return redirect(view.url("" if view.action == "direction" else "settings/"))
    initial, readonly = vars(target) | asdict(policy_of(target)), not view.has_role(Role.ADMIN)
    context = {
        "form": SettingsForm(initial=initial, target=target, readonly=readonly),
        "changes": audit.history(target).filter(action__endswith=" changed").reverse()[:20],
    }
    return view.render("settings", "Settings", context)


def _changes(view: TargetRequest) -> configuration.Changes:
    if view.action == "direction":
        sent = cleaned(DirectionForm(view.request.POST))
        return validated(configuration.Changes, {"directions": {sent["objective"]: sent["better"]}})
    changes = SettingsForm(view.request.POST, target=view.target).changes()
    limits = changes.keys() & configuration.PolicyChanges.model_fields.keys()
    policy = {name: changes.pop(name) or 0 for name in limits}
    return validated(configuration.Changes, {"policy": policy, **changes})
