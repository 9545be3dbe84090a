"""Many agents at once, while one more project floods the server."""

import json
import statistics
import time
from collections import Counter
from contextlib import suppress

import psutil

from tests.faults.rig import running_rig
from tests.faults.traffic import Caller, Teacher, audit, calling, make_agents, wait_for_idle
from tests.support.services import wait_until

AGENTS_PER_PROJECT = 10
CORRECTION_SHARE = 0.02


def milliseconds(seconds):
    cuts = statistics.quantiles(seconds * 2, n=100, method="inclusive") if seconds else [0] * 99
    return {"count": len(seconds), "median": round(cuts[49] * 1000), "p95": round(cuts[94] * 1000)}


def flood(rig, rows):
    """A large import of rewards, and a hundredth as many old messages to read."""
    rig.web.add_project("flood")
    importer = Caller("flood", rig.web.port, "flood", rig.web.token, 0)
    importer.call("POST", "targets", {"name": "bulk", "kind": "prompt"})
    lines = "".join(json.dumps({"id": f"r{n}", "value": n % 5}) + "\n" for n in range(rows))
    path = "/projects/flood/targets/bulk/imports"
    batch = rig.web.api.post(path, params={"ledger": "rewards"}, content=lines)
    batch_path = f"targets/bulk/imports/{batch.raise_for_status().json()['id']}"
    old = {"type": "message", "conversation": "old", "imported": True, "text": "Use tabs here."}
    for start in range(0, rows // 100, 200):
        events = [old | {"id": f"m{n}"} for n in range(start, start + 200)]
        importer.call("POST", "sync", {"host": "cli", "checkout": "flood", "events": events})
    wait_until(lambda: importer.call("GET", batch_path)["state"] == "done", 900, pause=0.5)
    assert importer.call("GET", batch_path)["rows_added"] == rows


def processor_seconds(rig):
    """What each part has used so far, with the programs that it started."""
    parts = {"web": [rig.web], "quick workers": rig.quick, "long worker": [rig.long]}
    if rig.postgres:
        parts |= {"PostgreSQL": [rig.postgres], "Redis": [rig.redis]}
    used = Counter({"agents": time.process_time()})
    for name, servers in parts.items():
        for root in (psutil.Process(server.process.pid) for server in servers):
            for process in root, *root.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    used[name] += sum(process.cpu_times()[:4])
    return used


def carry_load(*, team, agents, seconds, pause, flood_rows, processes=1, **server):
    """Returns the figures and the problems."""
    with running_rig(team=team, web_processes=processes, quick_workers=processes, **server) as rig:
        projects = max(agents // AGENTS_PER_PROJECT, 1)
        crowd = make_agents(
            rig, agents, projects=projects, pause=pause, correction_share=CORRECTION_SHARE
        )
        rig.web.add_project("probe")
        teacher = Teacher("t", rig.web.port, "probe", rig.web.token, min(seconds / 20, 4))
        used_before, started = processor_seconds(rig), time.monotonic()
        with calling([*crowd, teacher]):
            time.sleep(seconds / 2)
            flood_start = time.monotonic()
            flood(rig, flood_rows)
            flood_end = time.monotonic()
            time.sleep(max(started + seconds - flood_end, 0))
            stopped = time.monotonic()
        until_idle = wait_for_idle(rig, 300)
        elapsed, used = time.monotonic() - started, processor_seconds(rig) - used_before
        events = sum(len(agent.messages) + len(agent.turns) for agent in crowd)
        # Once told to stop, every agent reports its open turn in the same instant.
        syncs = [taken for agent in crowd for began, taken in agent.calls if began < stopped]
        waits = {True: [], False: []}
        for sent_at, waited in teacher.waits:
            waits[flood_start < sent_at < flood_end].append(waited)
        memory = sum(p.memory_info().rss for server in rig.servers() for p in server.processes())
        figures = {
            "seconds": round(elapsed),
            "events": events,
            # Until the workers are done too, so that work which is put off still counts.
            "events a second": round(events / elapsed, 1),
            "sync ms": milliseconds(syncs),
            "correction ms": milliseconds(waits[False]),
            "correction ms during the flood": milliseconds(waits[True]),
            "seconds of flood": round(flood_end - flood_start),
            "seconds until idle": round(until_idle, 1),
            "CPU ms an event": {name: round(used[name] * 1000 / events, 2) for name in used},
            "summed RSS in MB": memory // 10**6,
        }
        outages = [f"no answer: {agent.outages}" for agent in crowd if agent.outages]
        return figures, audit(rig, crowd) + teacher.errors + outages[:5]
