from genes.models.conversations import (
    Checkout,
    Conversation,
    Erased,
    Instructions,
    Message,
    Receipt,
)
from genes.models.evidence import Hit, Observation, SystemRecord, Turn
from genes.models.generations import Entry, Generation, Tree
from genes.models.genes import GateResult, Gene, Rivalry, Skill, Source, Wording
from genes.models.invitations import AgendaItem, Duty, Invitation, Notice

__all__ = [
    "AgendaItem",
    "Checkout",
    "Conversation",
    "Duty",
    "Entry",
    "Erased",
    "GateResult",
    "Gene",
    "Generation",
    "Hit",
    "Instructions",
    "Invitation",
    "Message",
    "Notice",
    "Observation",
    "Receipt",
    "Rivalry",
    "Skill",
    "Source",
    "SystemRecord",
    "Tree",
    "Turn",
    "Wording",
]
