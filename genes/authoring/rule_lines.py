"""What a line of a rule file becomes with no reader."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

from genes.gates.program_checks import MAX_SENTENCE, run_program_checks
from genes.language.author import LONGEST_SENTENCE, draft_line
from genes.language.draft import Draft
from genes.language.rule_files import is_instruction


def drafts_of(text: str, paths: Sequence[str], languages: Sequence[str]) -> list[Draft]:
    """A guard where the fallback is sure of one. Otherwise the whole line, as written."""
    places = " or ".join(f"`{path}`" for path in paths)
    label = f"In {places}: " if places else ""
    drafts = draft_line(label + text, languages) if is_instruction(text) else []
    if any(draft.definition for draft in drafts) and all(
        run_program_checks(d).cause is None for d in drafts
    ):
        return [
            replace(draft, quote=text, paths=() if draft.definition else tuple(paths))
            for draft in drafts
        ]
    sentence = (
        textwrap.shorten(text, LONGEST_SENTENCE, placeholder="…")
        if len(text) > MAX_SENTENCE
        else text
    )
    return [Draft("skill", text, sentence, "" if sentence == text else text, paths=tuple(paths))]
