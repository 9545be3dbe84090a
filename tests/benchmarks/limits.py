"""Refusals past each limit, and growth below it: python -m tests.benchmarks.limits

The web process runs under a cap on its data segment, which takes Linux. With --every-input, each
field and parameter of the API and the pages is grown in turn instead, which takes some minutes.
"""

import itertools
import json
import resource
import statistics
import sys
import tempfile
import time
from argparse import ArgumentParser
from functools import partial
from http.client import HTTPConnection

from tests.faults.scratch import every_input
from tests.faults.sizes import size_faults
from tests.support.server import Server
from tests.support.services import wait_until

HEADROOM = 300 << 20
# Ten times the input may cost this many times as much before it counts as worse than linear.
MOST_GROWTH = 15
TARGET = "targets/bulk"
ids = map(str, itertools.count())


def message(characters):
    text = ("Please look at the failing test in the orders module. " * characters)[:characters]
    return {"conversation": "c", "id": next(ids), "text": text}


def events(count):
    batch = [message(200) | {"type": "message"} for _ in range(count)]
    return {"host": "cli", "checkout": "c", "events": batch}


def write(lines):
    code = "".join(f"total_{n} = evaluate({n})\n" for n in range(lines))
    return {"type": "write", "path": "a.py", "content": code + "eval(text)\n"}


def artifact(size):
    return {"version": f"v{next(ids)}", "content": "word " * (size // 5)}


def rewards(count):
    return "".join(f'{{"id": "{next(ids)}", "value": 1}}\n' for _ in range(count)).encode()


def rule_files(count, text=None):
    names = [f"rules/{next(ids)}.md" for _ in range(count)]
    lines = [{"file": name, "text": text or f"Keep {name} short."} for name in names]
    return {"lines": lines, "files": names}


def edit(calls):
    names = [f"call_{next(ids)}" for _ in range(calls)]
    return {"definition": {"languages": ["python"], "calls": ["eval", *names]}}


def change(files):
    return {"type": "change", "files": [f"src/module_{n}.py" for n in range(files)]}


def cases(count, assertions=5):
    wanted = [f"contains: word {n}" for n in range(assertions)]
    return {"cases": [{"input": f"case {next(ids)}", "assertions": wanted} for _ in range(count)]}


def many(count, value=0):
    return dict.fromkeys(map(str, range(count)), value)


PAST_A_LIMIT = {
    "message of 500,000 characters": ("messages", lambda: message(500_000)),
    "sync of 2,000 events": ("sync", lambda: events(2000)),
    "artifact of 10 MB": (f"{TARGET}/versions", lambda: artifact(10_000_000)),
    "body of 160 MB": ("checks", lambda: b" " * 160_000_000),
    "JSON 400,000 deep": ("messages", lambda: b"[" * 400_000 + b"]" * 400_000),
    "JSON of 5,000,000 lists": ("messages", lambda: b"[" + b"[]," * 5_000_000 + b"0]"),
    "JSON of 4,000,000 strings": ("messages", lambda: b"[" + b'"a",' * 4_000_000 + b"0]"),
    "sync of 900,000 bad events": ("sync", lambda: events(0) | {"events": [0] * 900_000}),
    "400,000 unknown fields": ("messages", lambda: many(400_000)),
    "change of 900,000 bad files": ("checks", lambda: change(0) | {"files": [0] * 900_000}),
    "400,000 bad components": (f"{TARGET}/rewards", lambda: {"components": many(400_000, "x")}),
    "query string of 50 kB": (f"messages?{'a' * 50_000}", dict),
    "import of 50,000 rule lines": ("rule-imports", lambda: rule_files(50_000)),
    "edit that names 100,000 calls": ("genes/1/revisions", lambda: edit(100_000)),
    "100,000 backlog decisions": ("backlog", lambda: {"decisions": [{}] * 100_000}),
    "dispute of 5 MB": ("genes/1/disputes", lambda: {"reason": "word " * 10**6}),
    "git remote of 5 MB": ("remotes", lambda: {"address": "a@" * 2_500_000}),
    "change of 100,000 files": ("checks", lambda: change(100_000)),
    "case of 100,000 assertions": (f"{TARGET}/suite", lambda: cases(1, 100_000)),
}
BELOW_A_LIMIT = {
    "message, characters": ("messages", message, 5000),
    "sync, events": ("sync", events, 20),
    "checked file, lines": ("checks", write, 1000),
    "artifact, bytes": (f"{TARGET}/versions", artifact, 100_000),
    "edit, banned calls": ("genes/1/revisions", edit, 100),
    "checked change, files": ("checks", change, 20),
    "suite, cases": (f"{TARGET}/suite", cases, 100),
    "rule import, files with one line": ("rule-imports", partial(rule_files, text="Be kind."), 500),
    "rule import, lines": ("rule-imports", lambda n: rule_files(n) | {"complete": True}, 500),
}


def timed_post(server, path, body):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    started = time.perf_counter()
    response = server.api.post(f"/projects/shop/{path}", content=content)
    return response, time.perf_counter() - started


def announce_huge_import(server):
    """Only the headers are sent: the refusal must not wait for the body."""
    connection = HTTPConnection("127.0.0.1", server.port, timeout=10)
    headers = {"Authorization": f"Bearer {server.token}", "Content-Length": str(10**10)}
    started = time.perf_counter()
    connection.request("POST", f"/api/v1/projects/shop/{TARGET}/imports", headers=headers)
    response = connection.getresponse()
    return response.status, time.perf_counter() - started, json.load(response)["detail"]


def refusals(server):
    def is_refusal(name, status, seconds, detail):
        print(f"{name:40} {status} in {seconds * 1000:5.0f} ms  {detail[:80]}", flush=True)
        return status in (413, 414, 422)

    results = [is_refusal("import of 10 GB", *announce_huge_import(server))]
    for name, (path, make) in PAST_A_LIMIT.items():
        answer, seconds = timed_post(server, path, make())
        results.append(is_refusal(name, answer.status_code, seconds, answer.json()["detail"]))
    return all(results)


def seconds_to_post(server, path, make, size):
    answers = [timed_post(server, path, make(size)) for _ in range(5)]
    return statistics.median(seconds for answer, seconds in answers if answer.raise_for_status())


def seconds_to_import(server, rows):
    response, seconds = timed_post(server, f"{TARGET}/imports?ledger=rewards", rewards(rows))
    started, path = time.perf_counter(), f"/projects/shop/{TARGET}/imports/{response.json()['id']}"
    wait_until(lambda: server.api.get(path).json()["state"] == "done", 600)
    return seconds + time.perf_counter() - started


def growth(server):
    costs = {
        f"{name} ({usual:,})": [seconds_to_post(server, path, make, usual * n) for n in (1, 10)]
        for name, (path, make, usual) in BELOW_A_LIMIT.items()
    }
    costs["import, rows (10,000)"] = [seconds_to_import(server, 10_000 * n) for n in (1, 10)]
    for name, (usual, tenfold) in costs.items():
        print(f"{name:40} {usual * 1000:6.0f} ms; ten times as much: {tenfold / usual:.1f}x")
    return all(tenfold / usual < MOST_GROWTH for usual, tenfold in costs.values())


def on_a_server():
    with tempfile.TemporaryDirectory() as home, Server(home) as server:
        server.add_project("shop")
        rule = {"conversation": "c", "id": "rule", "text": "remember: never call eval()"}
        timed_post(server, "messages", rule)
        timed_post(server, "targets", {"name": "bulk", "kind": "prompt"})
        wait_until(lambda: server.api.get("/projects/shop/messages/rule").json()["settled"])
        is_linear = growth(server)
        [web] = [p for p in server.processes() if p.net_connections("tcp")]
        cap = web.memory_info().data + HEADROOM
        web.rlimit(resource.RLIMIT_DATA, (cap, cap))
        refuses = refusals(server)
        print(
            f"web process: {web.memory_info().rss / 1e6:.0f} MB, with {HEADROOM >> 20} MiB to spare"
        )
        return int(not (is_linear and refuses))


def for_every_input(pattern):
    inputs = every_input(pattern=pattern)
    found = [print(fault, flush=True) for fault in size_faults(inputs)]
    print(f"{len(inputs)} inputs, {len(found)} faults")
    return int(bool(found))


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--every-input", nargs="?", const="", metavar="REGEX")
    pattern = parser.parse_args().every_input
    sys.exit(on_a_server() if pattern is None else for_every_input(pattern))
