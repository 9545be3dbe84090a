"""What a guard would have stopped, as one person may see it."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User

from genes.models import Gene, Replay, Turn
from learning.accounts.access import Actor, Via, role_of
from learning.models import Role

COMMANDS_SHOWN = 20


@dataclass(frozen=True)
class ReplaySummary:
    commits: int
    stopped_commits: int
    hits: list[dict[str, Any]]
    """The first of each stopped commit: `commit`, `subject`, `path`, `line` and `excerpt`."""
    commands: int
    stopped_commands: int
    own_commands: list[str]
    never_matched: bool
    """Nothing real: no file, commit or command, and nothing in a turn."""


def replay_of(gene: Gene, person: User | None) -> ReplaySummary | None:
    """None until it has run. Only admins see teammates' commands counted, and nobody their text.

    Otherwise a member could learn what others ran by writing guards for it.
    """
    replay = Replay.objects.filter(gene=gene).first()
    if replay is None:
        return None
    turns = Turn.objects.filter(
        pk__in={turn for turn, _ in replay.stopped_commands}, conversation__person=person
    )
    ran = dict(turns.values_list("pk", "commands"))
    own = [c for turn, n in replay.stopped_commands for c in ran.get(turn, [])[n : n + 1]]
    is_admin = person and role_of(Actor(person, Via.PAGE), gene.project) == Role.ADMIN
    stopped = len(replay.stopped_commands if is_admin else own)
    return ReplaySummary(
        replay.commits,
        replay.stopped_commits,
        replay.hits,
        replay.commands,
        stopped,
        list(dict.fromkeys(own))[:COMMANDS_SHOWN],
        never_matched=not (replay.stopped_commits or stopped or gene.hits.exists()),
    )
