"""A rule's words as the pages show them."""

import json
from collections.abc import Iterable

from genes.checks.definition import normalise, normalise_new, validate_definition
from genes.checks.describe import describe
from genes.language.draft import Draft, Json
from genes.models import Entry, Gene, Revision
from genes.queries.invitations import describe_cadence
from learning.errors import InvalidInput


def definition_of(gene: Gene) -> Json | None:
    """None also for one that failed the first gate as invalid, which must not be run."""
    if not (gene.is_check and gene.has_words):
        return None
    try:
        return (normalise if gene.verified else validate_definition)(gene.wording.definition or {})
    except InvalidInput:
        return None


def describe_draft(draft: Draft, *, verified: bool = True) -> str:
    """What it checks, or where it is told. Empty if its definition is not valid."""
    if draft.definition is None:
        return f"Told for {', '.join(f'`{glob}`' for glob in draft.paths)}." if draft.paths else ""
    try:
        return describe((normalise if verified else normalise_new)(draft.definition))
    except InvalidInput:
        return ""


def in_plain_words(gene: Gene) -> str:
    if not gene.has_words:
        return ""
    if gene.verified and gene.wording.cadence:
        duty = getattr(gene, "duty", None)
        zone = f" ({duty.time_zone})" if duty else ""
        return f"Falls due {describe_cadence((duty or gene.wording).cadence)}{zone}."
    return describe_draft(gene.draft(), verified=gene.verified)


def source_text(definition: Json | None) -> str:
    if not definition:
        return ""
    keys = {key: value for key, value in definition.items() if key != "code"}
    code = definition.get("code", "")
    return f"{json.dumps(keys, indent=2, ensure_ascii=False)}\n\n{code}".strip()


def full_text(draft: Draft) -> str:
    """All that an approver compares, in plain words."""
    ending = draft.ends_at and f"Ends on {draft.ends_at:%Y-%m-%d at %H:%M %Z}."
    cadence = draft.cadence and f"Falls due {describe_cadence(draft.cadence)}."
    text = "" if draft.text == draft.sentence else draft.text
    code = draft.definition and draft.definition.get("code")
    parts = [draft.sentence, text, describe_draft(draft), cadence, ending, code]
    return "\n".join(str(part) for part in parts if part)


def sentences_then(entries: Iterable[tuple[int, int]]) -> dict[tuple[int, int], str]:
    """For each gene and revision that is no longer current, its sentence."""
    wanted = set(entries)
    older = Revision.objects.filter(gene__in={gene for gene, _ in wanted})
    rows = older.exclude(state=Revision.State.CURRENT).values_list("gene", "number", "words")
    return {
        (gene, number): words["sentence"] if words else "(erased)"
        for gene, number, words in rows
        if (gene, number) in wanted
    }


def entry_sentences(entries: list[Entry]) -> dict[int, str]:
    """Each entry's sentence as it was in its generation."""
    then = sentences_then((entry.gene_id, entry.revision) for entry in entries)
    return {e.pk: then.get((e.gene_id, e.revision), e.gene.sentence) for e in entries}
