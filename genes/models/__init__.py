from genes.models.conversations import (
    Checkout,
    Conversation,
    Erased,
    Message,
    Receipt,
)
from genes.models.evidence import FollowedHit, GeneSet, Hit, Observation, Replay, SystemRecord, Turn
from genes.models.exceptions import Dispute, RuleException
from genes.models.following import Following, FollowingChange, SwitchedOff
from genes.models.generations import Entry, Generation, Tree
from genes.models.genes import Gene, Wording
from genes.models.instructions import Instructions
from genes.models.invitations import AgendaItem, Duty, Invitation, Notice
from genes.models.revisions import Revision
from genes.models.rule_imports import ImportedLine
from genes.models.skills import Skill
from genes.models.sources import Source
from genes.models.verification import GateResult, Rivalry

__all__ = [
    "AgendaItem",
    "Checkout",
    "Conversation",
    "Dispute",
    "Duty",
    "Entry",
    "Erased",
    "FollowedHit",
    "Following",
    "FollowingChange",
    "GateResult",
    "Gene",
    "GeneSet",
    "Generation",
    "Hit",
    "ImportedLine",
    "Instructions",
    "Invitation",
    "Message",
    "Notice",
    "Observation",
    "Receipt",
    "Replay",
    "Revision",
    "Rivalry",
    "RuleException",
    "Skill",
    "Source",
    "SwitchedOff",
    "SystemRecord",
    "Tree",
    "Turn",
    "Wording",
]
