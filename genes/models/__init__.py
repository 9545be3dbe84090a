from genes.models.conversations import (
    Checkout,
    Conversation,
    Erased,
    Message,
    Receipt,
)
from genes.models.evidence import Hit, Observation, SystemRecord, Turn
from genes.models.generations import Entry, Generation, Tree
from genes.models.genes import GateResult, Gene, Rivalry, Skill, Source, Wording
from genes.models.instructions import Instructions
from genes.models.invitations import AgendaItem, Duty, Invitation, Notice
from genes.models.revisions import Revision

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
    "Revision",
    "Rivalry",
    "Skill",
    "Source",
    "SystemRecord",
    "Tree",
    "Turn",
    "Wording",
]
