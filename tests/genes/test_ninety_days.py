"""Five people work for a quarter. Their agents use only the API; the judge is scripted."""

from datetime import UTC, datetime, timedelta

import time_machine
from django.contrib.auth.models import User

from genes.models import Gene
from learning import approvals, projects
from learning.accounts.access import SYSTEM
from learning.jobs import sweep
from learning.models import Role
from tests.support.cast import Person, settle
from tests.support.tree import new_id, write

USEFUL_GUARD = "never call print()"
IDLE_GUARD = "never call breakpoint()"
USEFUL_RULE = "Ask before you rename a public endpoint."
IGNORED_LESSON = "Our staging database is in Frankfurt."
OVERTURNED = "Write commit subjects in the past tense."
REVERSAL = "Write commit subjects as imperatives."
STOPPED = "Reply in French."

SAID_ON_DAY = {
    1: (0, USEFUL_GUARD),
    2: (1, IDLE_GUARD),
    4: (2, USEFUL_RULE),
    6: (3, IGNORED_LESSON),
    8: (4, OVERTURNED),
    10: (1, REVERSAL.replace("Write", "Word")),
    12: (3, USEFUL_RULE),
    20: (4, REVERSAL),
    25: (2, STOPPED),
}


def work_a_turn(tree, person, day):
    """What a client does in a turn: fetch the view, check the write, report."""
    view = tree.view(person)
    checks = [gene["id"] for gene in view["genes"] if gene["definition"]]
    content = "print('real')\n" if day % 3 == 0 else "total = 1\n"
    hits = person.agent.post("checks", write(content)).json()["hits"]
    tree.turn(
        person,
        f"{person.user} on day {day}",
        generation=view["generation"],
        delivered=[gene["id"] for gene in view["genes"]],
        ran=checks,
        hits=[hit | {"id": new_id()} for hit in hits],
        skills_loaded=[skill["name"] for skill in view["skills"]],
    )


def followed(rule):
    if "endpoint" in rule or "imperatives" in rule:
        return 0.99
    return 0.01 if "Frankfurt" in rule else 0.5


def test_a_quarter_of_work_leaves_the_useful_rules_active_and_the_rest_on_their_way_out(
    cast, tree, judge
):
    judge.relate("past tense", "imperatives", "opposite")
    judge.relate("imperatives", "imperatives", "duplicate")
    judge.fixed["followed"] = lambda state: followed(state["rule"])
    team = [cast.teacher, cast.teammate, cast.admin]
    for name in "reviewer", "newcomer":
        team.append(Person(User.objects.create_user(name), cast.project))
        projects.set_role(SYSTEM, cast.project, team[-1].user, Role.MEMBER)
    genes = {}
    start = datetime.now(UTC)
    for day in range(1, 91):
        with time_machine.travel(start + timedelta(days=day)):
            if day in SAID_ON_DAY:
                speaker, words = SAID_ON_DAY[day]
                genes.setdefault(words, tree.teach(team[speaker], words))
            for person in team[day % 5], team[1]:
                work_a_turn(tree, person, day)
            if day == 40:
                tree.press(team[2], genes[STOPPED], "stop")
            if day % 7 == 0:
                for approval in approvals.decidable_approvals(cast.admin.actor).filter(earned=True):
                    tree.approve(Gene.objects.get(pk=approval.subject_id))
            sweep()
            settle()

    listed = {gene["id"]: gene for gene in cast.viewer.api.get("genes").json()["items"]}
    questioned = {i["gene"]: i["cause"] for i in cast.viewer.api.get("invitations").json()["items"]}

    def fate(words):
        gene = listed[genes[words].pk]
        return gene["state"], questioned.get(gene["id"], gene["cause"])

    assert fate(USEFUL_GUARD) == fate(USEFUL_RULE) == fate(SAID_ON_DAY[10][1]) == ("active", "")
    assert fate(IDLE_GUARD) == ("on_trial", "found_nothing")
    assert fate(IGNORED_LESSON) == ("on_trial", "never_followed")
    assert fate(REVERSAL) == ("retired", "duplicate")
    assert fate(STOPPED) == ("retired", "stopped")
    assert fate(OVERTURNED)[0] == "retired"
    assert len(questioned) == 2
    assert tree.hits(team[4], write("print(1)\n")) == [genes[USEFUL_GUARD].pk]
