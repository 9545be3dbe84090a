"""What the agent in a conversation may do on its person's recorded words."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.contrib.auth.models import User

from genes.actions import notices
from genes.actions.commit import changing
from genes.actions.editing import require_future_end
from genes.actions.proposals import propose
from genes.actions.reading import mark_learned, withdraw_gene
from genes.actions.teaching import current_conversation
from genes.actions.verification import record_gate
from genes.gates.program_checks import run_program_checks, without_secrets
from genes.models import Gene, Source
from genes.protocol.proposals import PersonsWords, WrittenGene, end_moment
from genes.queries.quotes import NOT_THEIR_WORDS, recorded_words, required_words, zone_of
from genes.queries.reading import rules_of
from learning.accounts.access import Actor, locked, require_role
from learning.errors import InvalidInput, NotAllowed
from learning.models import Project, Role
from learning.privacy.redaction import redact_all


def propose_as_agent(
    actor: Actor,
    project: Project,
    written: WrittenGene,
    conversations: Sequence[str] = (),
    incident: dict[str, Any] | None = None,
) -> Gene:
    """Without the person's recorded words, the gene counts as the agent's own conclusion."""
    require_role(actor, project, Role.MEMBER)
    draft, person = written.draft(), actor.person
    clean = without_secrets(draft)
    # A guard against secrets has them in its samples, which are redacted before they are stored.
    checked = run_program_checks(draft, incident) if clean != draft else None
    _require_known(project, person, written)
    with locked(project) as project:
        source = recorded_words(project, person, clean.quote, conversations)
        if source is None and written.audience == "personal":
            raise InvalidInput(f"A personal gene needs the person's words. {NOT_THEIR_WORDS}")
        source = source or _own_conclusion(project, person, conversations)
        clean = replace(clean, ends_at=end_moment(written.ends_at, zone_of(source)))
        require_future_end(clean)
        source.incident = redact_all(incident)
        if source.teaches and source.message:
            mark_learned(source.message)
        gene = propose(
            actor,
            project,
            clean,
            Gene.Origin.AGENT,
            [source],
            owner=person if written.audience == "personal" else None,
            named_relations=written.relations,
        )
        if checked:
            record_gate(gene, checked)
        return gene


def _require_known(project: Project, person: User, written: WrittenGene) -> None:
    rules = rules_of(project, person) if written.relations else {}
    for gene_id, relation in written.relations.items():
        if gene_id not in rules:
            raise InvalidInput(f"`{relation}` names G{gene_id}, which is no rule of this person's.")
        if relation == "narrows" and rules[gene_id].kind in Gene.CHECKS and not written.definition:
            raise InvalidInput(
                f"A guard enforces G{gene_id}, so what is left of it needs a `definition` too."
            )


def _own_conclusion(project: Project, person: User, conversations: Sequence[str]) -> Source:
    conversation = current_conversation(project, person, next(iter(conversations), ""))
    conversation.require_undeleted()
    message = conversation.latest_message()
    return Source(person=person, conversation=conversation, message=message, teaches=False)


def withdraw_as_agent(actor: Actor, project: Project, gene_id: int, words: PersonsWords) -> str:
    """Returns what came of it, in a line that the person is shown too."""
    with changing(actor, project, "Withdrawn") as change:
        require_role(actor, change.project, Role.MEMBER)
        source = required_words(change.project, actor.person, words)
        assert source.message
        if not source.message.invited:
            raise NotAllowed(
                "Those words do not read like a remark on a rule. If the person wants it gone, "
                f"they can send “stop G{gene_id}” as a message of its own."
            )
        line = withdraw_gene(change, gene_id)
        notices.reply_to(source.message, line)
        return line
