"""`kill -9` under load."""

import itertools
import random
import time
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial

import httpx
import psutil

from tests.faults import crash_points
from tests.faults.changes import CanaryAdmin, Editor, FollowedAdmin
from tests.faults.rig import running_rig
from tests.faults.traffic import Releaser, audit, calling, make_agents, wait_for_idle
from tests.faults.upgrades import Upgrades
from tests.support.services import wait_until

# Shorter than the default, so that many faults fit into a few minutes.
LEASE_SECONDS = 4
ANY_TIME = "at any time"
_PROJECTS = """
import sys
from django.contrib.auth.models import User
from learning import projects
from learning.accounts import links
from learning.accounts.access import SYSTEM, Actor, Via
from learning.models import Mode

admin = Actor(User.objects.get(username="admin"), Via.PAGE)
for slug in "releases", "edits", "company", "branch":
    project = projects.create_project(admin, slug, Mode.TRUSTED_AUTOMATIC)
    projects.set_repository(SYSTEM, project, sys.argv[1])
projects.create_project(admin, "canaries")
print(links.create_sign_in_link(admin.user))
"""


def make_admins(rig, pause):
    link = rig.web.python(_PROJECTS, str(rig.repository))
    seat = rig, httpx.get(link, trust_env=False).cookies
    return (
        Editor(*seat, "edits", pause),
        FollowedAdmin(*seat, "company", pause, follower="branch"),
        CanaryAdmin(*seat, "canaries", pause),
    )


class Faults:
    """Each returns the stage of the work at which it landed."""

    def __init__(self, rig, admins, upgrades):
        self.rig, self.upgrades, self.random = rig, upgrades, random.Random(0)
        editor, followed, canaries = admins
        # A moment, about how many writes it makes, and who brings it about. Two that hold up the
        # same caller stand apart, so that neither waits for the other's lease to run out.
        self.moments = {
            "web process in an edit": ("POST .*/revisions", 4, editor),
            "worker in a gate": (r"job (admit_gene|run_on_repository) team-\d+", 10, None),
            "web process in a followed project's update": (
                r"POST /p/(company|branch)/genes/.*",
                12,
                followed,
            ),
            "worker in a replay": ("job replay_guard edits", 2, editor),
            "web process in a canary's release": ("POST /p/canaries/.*", 10, canaries),
            "worker in a followed project's update": (
                "job run_on_repository company",
                12,
                followed,
            ),
            "worker in an activation": ("job deploy_version .*", 8, None),
            "worker in an edit": ("job review_revision .*", 18, editor),
        }

    def by_name(self):
        rig = self.rig
        faults = {name: partial(self.halt_and_kill, *rest) for name, rest in self.moments.items()}
        faults |= {
            "web process": partial(_kill_children, rig.web),
            "whole web server": partial(_kill_and_restart, rig.web),
            "whole worker": partial(_kill_and_restart, rig.quick[0]),
        }
        if rig.postgres:
            faults["PostgreSQL"] = self.kill_database
            faults["Redis"] = partial(_kill_and_restart, rig.redis)
        if self.upgrades:
            faults["server in a migration"] = self.upgrades.kill
        return faults

    def halt(self, moment, writes, caller):
        home = self.rig.web.home
        crash_points.order_halt(home, moment, self.random.randint(0, writes))
        if caller:
            caller.hurry.set()
        report = wait_until(lambda: crash_points.halted(home) or (caller and caller.errors), 180)
        if caller:
            caller.hurry.clear()
            assert not caller.errors, caller.errors
        return psutil.Process(report["pid"]), report["stage"]

    def halt_and_kill(self, *moment):
        process, stage = self.halt(*moment)
        process.kill()
        return stage

    def kill_database(self):
        """The process lives, and finds its transaction gone."""
        process, stage = self.halt(*self.random.choice(list(self.moments.values())))
        wait_until(lambda: process.status() == psutil.STATUS_STOPPED)
        self.rig.postgres.kill()
        process.resume()
        self.rig.postgres.start()
        return stage


def _kill_children(server):
    """The supervisor lives, and has to restart them."""
    for process in server.processes()[1:]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    return ANY_TIME


def _kill_and_restart(victim):
    victim.kill()
    victim.start()
    return ANY_TIME


def survive_kills(*, team, kills=None, agents=8, upgrade=False, report=lambda line: None):
    """Each kind of fault in turn, once if `kills` is None. Returns the figures and the problems.

    With `upgrade`, which takes this repository's history, migrations are killed too.
    """
    pauses, dealt = random.Random(0), defaultdict(Counter)
    lease = {"GENETREE_JOB_LEASE": str(LEASE_SECONDS)}
    with running_rig(team=team, program=crash_points.COMMAND, **lease) as rig:
        upgrades = Upgrades(rig.web.home.parent / "upgrades", rig.postgres) if upgrade else None
        crowd = make_agents(rig, agents, projects=4, pause=agents / 10, correction_share=0.2)
        admins = make_admins(rig, pause=10)
        seat = rig.web.port, "releases", rig.web.token
        releaser = Releaser("v", *seat, 0.5, webhook=rig.receiver.url)
        faults = Faults(rig, admins, upgrades).by_name()
        with calling([*crowd, releaser, *admins]):
            for number, name in zip(range(kills or len(faults)), itertools.cycle(faults)):
                time.sleep(pauses.uniform(0, 0.5))
                dealt[name][stage := faults[name]()] += 1
                report(f"{time.strftime('%X')} {number + 1}: {name}, {stage}")
        if upgrades:
            upgrades.finish()
        editor, followed, canaries = admins
        figures = {
            "kills": dealt,
            "seconds until idle": round(wait_for_idle(rig), 1),
            "events": sum(len(agent.messages) + len(agent.turns) for agent in crowd),
            "corrections": sum(len(agent.corrections) for agent in crowd),
            "activations": len(releaser.versions),
            "edits, each replayed": editor.made["edited"],
            "rules followed": followed.made["followed gene switched on"],
            "canaries": canaries.rewards,
            "upgrades": upgrades.finished if upgrades else 0,
            "jobs that raised": sum(each.output().count(" on attempt ") for each in rig.servers()),
            "requests sent again": dict(sum((agent.outages for agent in crowd), Counter())),
        }
        problems = audit(rig, crowd, releaser)
        problems += [problem for admin in admins for problem in admin.problems()]
        return figures, problems + (upgrades.problems if upgrades else [])
