from django import template

register = template.Library()

TONES = {
    "good": ("active", "activated", "accepted", "done", "finished"),
    "accent": (
        "canary",
        "approval_required",
        "proposed",
        "queued",
        "running",
        "uploaded",
        "importing",
    ),
    "warn": ("rolled_back", "timed_out"),
    "bad": ("rejected", "failed", "evaluation_failed", "activation_failed", "approval_denied"),
}


@register.filter
def tone(state: str) -> str:
    """The badge class for the state of a version, candidate, run or import."""
    return next((name for name, states in TONES.items() if state in states), "")


@register.filter
def figure(value: float, sign: str = "") -> str:
    """A stored number with all its digits."""
    return format(value, f"{sign},.15g")


@register.filter
def estimate(value: float) -> str:
    """A mean, with no more digits than it deserves."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
