"""`kill -9` under load."""

import itertools
import random
import time
from collections import Counter
from contextlib import suppress

import psutil

from tests.faults.rig import running_rig
from tests.faults.traffic import Releaser, audit, calling, make_agents, wait_for_idle
from tests.support.services import wait_until

# Shorter than the default, so that many faults fit into a few minutes.
LEASE_SECONDS = 8


def _kill_children(server):
    """The supervisor lives, and has to restart them."""
    for process in server.processes()[1:]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _kill_and_restart(victim):
    victim.kill()
    victim.start()


def _kill_workers_during(rig, *job_names):
    """Strikes until a job of that name is left half done."""

    def running():
        rows = rig.query("SELECT id, attempts, name FROM learning_job WHERE state = 'running'")
        return {row for row in rows if row[2] in job_names}

    def strike():
        earlier = running()
        in_hand = wait_until(lambda: running() - earlier, 120, pause=0.002)
        for server in rig.quick:
            _kill_children(server)
        time.sleep(0.1)
        return in_hand & running()

    wait_until(strike, 300)


def faults_of(rig):
    faults = {
        "web process": lambda: _kill_children(rig.web),
        "worker in mid-gate": lambda: _kill_workers_during(rig, "admit_gene", "run_on_repository"),
        "worker in mid-activation": lambda: _kill_workers_during(rig, "deploy_version"),
        "whole web server": lambda: _kill_and_restart(rig.web),
        "whole worker": lambda: _kill_and_restart(rig.quick[0]),
    }
    if rig.postgres:
        faults["PostgreSQL"] = lambda: _kill_and_restart(rig.postgres)
        faults["Redis"] = lambda: _kill_and_restart(rig.redis)
    return faults


def survive_kills(*, team, kills=None, agents=8, report=lambda line: None):
    """Each kind of fault in turn, once if `kills` is None. Returns the figures and the problems."""
    pauses = random.Random(0)
    with running_rig(team=team, GENETREE_JOB_LEASE=str(LEASE_SECONDS)) as rig:
        crowd = make_agents(rig, agents, projects=4, pause=agents / 10, correction_share=0.2)
        rig.web.add_project("releases", "trusted_automatic")
        seat = rig.web.port, "releases", rig.web.token
        releaser = Releaser("v", *seat, 0.3, webhook=rig.receiver.url)
        faults, dealt = faults_of(rig), Counter()
        with calling([*crowd, releaser]):
            for name in itertools.islice(itertools.cycle(faults), kills or len(faults)):
                time.sleep(pauses.uniform(1.5, 3))
                faults[name]()
                dealt[name] += 1
                report(f"{dealt.total()}: {name}")
        figures = {
            "kills": dict(dealt),
            "seconds until idle": round(wait_for_idle(rig), 1),
            "events": sum(len(agent.messages) + len(agent.turns) for agent in crowd),
            "corrections": sum(len(agent.corrections) for agent in crowd),
            "activations": len(releaser.versions),
            "requests sent again": dict(sum((agent.outages for agent in crowd), Counter())),
        }
        return figures, audit(rig, crowd, releaser)
