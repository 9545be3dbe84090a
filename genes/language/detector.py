"""Tells whether a message holds a lasting rule, preference, project fact or recurring duty."""

from genes.language.classifier import LIKELY, SURE
from genes.language.classifier.passages import prose

__all__ = ["LIKELY", "SURE", "lasting_probability", "probability_of_prose"]


def lasting_probability(text: str) -> float:
    """From 0 to 1, for a message or a sentence. `triage` decides what follows from it."""
    return probability_of_prose(prose(text))


def probability_of_prose(words: str) -> float:
    """The same, for a message that `prose` has already cleaned."""
    # NumPy takes 12 MB, and most of the server's commands score nothing.
    from genes.language.classifier.model import built_in

    return built_in().probability(words)
