"""Many agents at once, while one more project floods the server."""

import json
import statistics
import time

from tests.faults.rig import running_rig
from tests.faults.traffic import Caller, Teacher, audit, calling, make_agents, wait_for_idle
from tests.support.services import wait_until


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


def carry_load(*, team, agents, seconds, pause, flood_rows, processes=1):
    """Returns the figures and the problems."""
    with running_rig(team=team, web_processes=processes, quick_workers=processes) as rig:
        projects = max(agents // 10, 1)
        crowd = make_agents(rig, agents, projects=projects, pause=pause, correction_share=0.02)
        rig.web.add_project("probe")
        teacher = Teacher("t", rig.web.port, "probe", rig.web.token, min(seconds / 20, 4))
        started = time.monotonic()
        with calling([*crowd, teacher]):
            time.sleep(seconds / 2)
            flood_start = time.monotonic()
            flood(rig, flood_rows)
            flood_end = time.monotonic()
            time.sleep(max(started + seconds - flood_end, 0))
        elapsed = time.monotonic() - started
        events = sum(len(agent.messages) + len(agent.turns) for agent in crowd)
        waits = {True: [], False: []}
        for sent_at, waited in teacher.waits:
            waits[flood_start < sent_at < flood_end].append(waited)
        memory = sum(p.memory_info().rss for server in rig.servers() for p in server.processes())
        figures = {
            "seconds": round(elapsed),
            "events": events,
            "events a second": round(events / elapsed, 1),
            "sync ms": milliseconds([taken for agent in crowd for taken in agent.seconds]),
            "correction ms": milliseconds(waits[False]),
            "correction ms during the flood": milliseconds(waits[True]),
            "seconds of flood": round(flood_end - flood_start),
            "seconds until idle": round(wait_for_idle(rig, 300), 1),
            "summed RSS in MB": memory // 10**6,
        }
        outages = [f"no answer: {agent.outages}" for agent in crowd if agent.outages]
        return figures, audit(rig, crowd) + teacher.errors + outages[:5]
