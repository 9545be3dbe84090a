"""The built-in author: turn a person's words into drafts, with no model."""

import re
from collections.abc import Sequence

from genes.language.draft import Draft

_REMEMBER = re.compile(
    r"\s*(?:please\s+)?(?:remember(?: this)?|记住|記住|请记住|覚えて(?:おいて)?|recuerda|lembre-se|lembra|"
    r"merke? dir|retiens|souviens-toi|запомни|기억해)\s*[:：]\s*(\S.*)",
    re.IGNORECASE | re.DOTALL,
)


def explicit_rule(text: str) -> str | None:
    """What follows "remember:" at the start of a message, or None."""
    match = _REMEMBER.match(text)
    return match[1].strip() if match else None


def draft_genes(text: str, *, languages: Sequence[str] = ()) -> list[Draft]:
    """One draft per requirement in a text that is known to hold a lasting rule."""
    quote = explicit_rule(text) or text.strip()
    return [Draft("skill", quote, " ".join(quote.split()))]
