from django import template

register = template.Library()

TONES = {
    "good": ("active", "activated", "accepted", "done", "finished"),
    "accent": ("approval_required", "proposed", "queued", "running", "uploaded", "importing"),
    "warn": ("rolled_back", "timed_out"),
    "bad": ("rejected", "failed", "evaluation_failed", "activation_failed", "approval_denied"),
}


@register.filter
def tone(state: str) -> str:
    """The badge class for the state of a version, candidate, run or import."""
    return next((name for name, states in TONES.items() if state in states), "")
