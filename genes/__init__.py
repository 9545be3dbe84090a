"""The gene tree: corrections become small, enforced, revocable rules."""
