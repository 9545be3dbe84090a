"""Short forms of the load and fault benchmarks."""

import os

import pytest

from tests.faults.kills import survive_kills
from tests.faults.load import carry_load

TEAM = bool(os.environ.get("TEST_DATABASE_URL"))


def test_every_event_counts_once_while_another_project_floods_the_server():
    figures, problems = carry_load(team=TEAM, agents=20, seconds=6, pause=0.5, flood_rows=5000)
    assert problems == []
    assert figures["events"] >= 40


@pytest.mark.timeout(900)
def test_nothing_is_lost_doubled_or_stuck_after_each_kind_of_kill():
    figures, problems = survive_kills(team=TEAM)
    assert problems == []
    work = "corrections", "activations", "edits, each replayed", "rules followed", "canaries"
    assert all(figures[name] for name in work)
