"""Simulated agents and releases, which remember what the server acknowledged."""

import json
import random
import socket
import threading
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial

from tests.support.services import wait_until

SECONDS_TO_KEEP_TRYING = 180
TASKS = [
    "Why does the checkout test fail on my machine?",
    "Add a column for the delivery date to the orders page.",
    "Thanks, now run the tests again and show me the output.",
]


class Caller(threading.Thread):
    """Repeats `step` until told to stop. Like a real client, it resends what got no answer."""

    def __init__(self, name, port, project, token, pause):
        super().__init__(name=name, daemon=True)
        self.port, self.project, self.token, self.pause = port, project, token, pause
        self.random = random.Random(name)
        self.stopping = threading.Event()
        self.outages, self.errors = Counter(), []
        # When each answered call began, and how long it took.
        self.calls = []

    def send(self, method, path, body):
        """Hooks open a connection for each call too.

        The agents share the server's cores, and `http.client` would take a tenth of them.
        """
        content = json.dumps(body).encode() if body else b""
        head = (
            f"{method} /api/v1/projects/{self.project}/{path} HTTP/1.0\r\n"
            f"Host: 127.0.0.1:{self.port}\r\nAuthorization: Bearer {self.token}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
        )
        with socket.socket() as connection:
            connection.settimeout(60)
            connection.connect(("127.0.0.1", self.port))
            connection.sendall(head.encode() + content)
            response = b"".join(iter(partial(connection.recv, 65536), b""))
        head, _, content = response.partition(b"\r\n\r\n")
        answer = json.loads(content)
        return int(head.split()[1]), answer

    def call(self, method, path, body=None):
        deadline = time.monotonic() + SECONDS_TO_KEEP_TRYING
        while (started := time.monotonic()) < deadline:
            try:
                status, answer = self.send(method, path, body)
            except (OSError, json.JSONDecodeError) as error:  # Also an answer that broke off.
                status, answer = 503, {"detail": type(error).__name__}
            if status != 503:
                assert status < 300, f"{path}: {status} {answer}"
                self.calls.append((started, time.monotonic() - started))
                return answer
            self.outages[answer["detail"]] += 1
            time.sleep(0.3)
        raise TimeoutError(path)

    def rest(self):
        return self.stopping.wait(self.random.uniform(0, 2 * self.pause))

    def run(self):
        steps = 0
        while not self.rest():
            steps += 1
            try:
                self.step(f"{self.name}-{steps}")
            except Exception as error:
                self.errors.append(repr(error))


def correction(key):
    return f"never call legacy_{key.replace('-', '_')}() in this repo"


class Agent(Caller):
    """One step is a turn: a prompt, a pause, and the turn's report."""

    def __init__(self, *arguments, correction_share):
        super().__init__(*arguments)
        self.correction_share = correction_share
        self.view = {"etag": "", "generation": None, "genes": []}
        self.messages, self.corrections, self.turns, self.hits = set(), set(), set(), set()
        self.runs = Counter()

    def sync(self, moment, event):
        body = {
            "host": "claude",
            "checkout": self.name,
            "conversation": self.name,
            "moment": moment,
            "events": [event | {"conversation": self.name}],
        }
        # Now and then an answer gets lost on the way, and the client sends its queue again.
        for _ in range(2 if self.random.random() < 0.05 else 1):
            held = {"view": self.view["etag"], "generation": self.view["generation"]}
            answer = self.call("POST", "sync", body | held)
            assert answer["refused"] == [], answer["refused"]
            self.view = answer["view"] or self.view

    def step(self, key):
        corrects = self.random.random() < self.correction_share
        text = correction(key) if corrects else self.random.choice(TASKS)
        self.sync("prompt", {"type": "message", "id": key, "text": text, "explicit": corrects})
        self.messages.add(key)
        if corrects:
            self.corrections.add(key)
        self.rest()
        self.report_turn(key)

    def report_turn(self, key):
        guards = [gene["id"] for gene in self.view["genes"] if gene["definition"]]
        caught = guards[:1] if self.random.random() < 0.1 else []
        hits = [{"id": key, "gene": gene, "path": "a.py", "excerpt": "legacy()"} for gene in caught]
        work = {"reply": "Done. " * 50, "diff": "+ total = 1\n" * 100, "commands": ["pytest -q"]}
        ids = {"id": f"turn-{key}", "turn": key, "message": key}
        self.sync(
            "end", {"type": "turn", "delivered": guards, "ran": guards, "hits": hits} | ids | work
        )
        self.turns.add(key)
        self.hits.update(hit["id"] for hit in hits)
        self.runs.update(guards)


class Teacher(Caller):
    """Times a correction from sending it until its gates are done."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.waits = []

    def step(self, key):
        started = time.monotonic()
        message = {"conversation": self.name, "id": key, "text": correction(key), "explicit": True}
        self.call("POST", "messages", message)
        wait_until(lambda: self.call("GET", f"messages/{key}")["settled"], 180, pause=0.1)
        self.waits.append((started, time.monotonic() - started))


class Releaser(Caller):
    """Stages and activates one version after another, through a deployment webhook."""

    TARGET = "targets/support.prompt"

    def __init__(self, *arguments, webhook):
        super().__init__(*arguments)
        self.versions = []
        self.call("POST", "targets", {"name": "support.prompt", "kind": "prompt"})
        self.call("PATCH", self.TARGET, {"deployment_url": webhook})

    def is_idle(self):
        return not self.call("GET", self.TARGET)["deployment_pending"]

    def step(self, key):
        self.call("POST", f"{self.TARGET}/versions", {"version": key, "content": f"Say {key}."})
        self.call("POST", f"{self.TARGET}/versions/{key}/activate")
        self.versions.append(key)
        wait_until(self.is_idle, 180, pause=0.2)


def make_agents(rig, count, *, projects, pause, correction_share):
    return [
        Agent(f"a{number}", rig.web.port, *seat, pause, correction_share=correction_share)
        for number, seat in enumerate(rig.populate(count, projects))
    ]


@contextmanager
def calling(callers):
    for caller in callers:
        caller.start()
    try:
        yield
    finally:
        for caller in callers:
            caller.stopping.set()
        for caller in callers:
            caller.join()


def wait_for_idle(rig, seconds=120):
    """How long the workers took to finish."""
    started = time.monotonic()
    unfinished = "SELECT 1 FROM learning_job WHERE state <> 'failed'"
    wait_until(lambda: not rig.query(unfinished), seconds, pause=0.25)
    return time.monotonic() - started


def _differences(what, stored, acknowledged):
    stored, acknowledged = Counter(stored), Counter(acknowledged)
    sides = {"lost": acknowledged - stored, "surplus": stored - acknowledged}
    return [f"{what} {side}: {list(rows.items())[:5]}" for side, rows in sides.items() if rows]


def audit(rig, agents, releaser=None):
    """Everything that is lost, doubled or stuck, by the database's own account."""

    def keys(sql):
        return [key for (key,) in rig.query(sql)]

    def sent(name):
        return [key for agent in agents for key in getattr(agent, name)]

    theirs = "project_id IN (SELECT id FROM learning_project WHERE slug LIKE 'team-%')"
    messages = f"SELECT key FROM genes_message WHERE {theirs}"
    taught = "SELECT m.key FROM genes_source s JOIN genes_message m ON m.id = s.message_id"
    runs = dict(rig.query("SELECT id, runs FROM genes_gene WHERE runs > 0"))
    problems = [
        *_differences("messages", keys(messages), sent("messages")),
        *_differences("genes", keys(f"{taught} WHERE m.{theirs}"), sent("corrections")),
        *_differences("turns", keys("SELECT key FROM genes_turn"), sent("turns")),
        *_differences("hits", keys("SELECT key FROM genes_hit WHERE key <> ''"), sent("hits")),
        *_differences("guard runs", runs, sum((agent.runs for agent in agents), Counter())),
    ]
    if releaser:
        activated = keys(
            "SELECT version FROM pipeline_activation a "
            "JOIN pipeline_artifact v ON v.id = a.artifact_id "
            "JOIN learning_project p ON p.id = a.project_id "
            f"WHERE p.slug = '{releaser.project}' ORDER BY a.id"
        )
        problems += _differences("activations", activated, releaser.versions)
        problems += _differences("deployment", [rig.receiver.deployed_version()], activated[-1:])
    problems += [f"{what}: {rows[:5]}" for what, sql in _NEVER.items() if (rows := rig.query(sql))]
    errors = [error for caller in [*agents, releaser] if caller for error in caller.errors]
    return problems + errors[:10] + rig.faults_logged()[:3]


_NEVER = {
    "failed jobs": "SELECT name, cause FROM learning_job WHERE state = 'failed'",
    "unread messages": "SELECT key FROM genes_message WHERE NOT read",
    "unverified genes": (
        "SELECT id, state, cause FROM genes_gene WHERE state IN ('proposed', 'verifying') "
        "OR id NOT IN (SELECT gene_id FROM genes_gateresult WHERE number = 3)"
    ),
    "unjudged hits": "SELECT id FROM genes_hit WHERE key <> '' AND verdict = ''",
    "turns applied twice": "SELECT key FROM genes_turn WHERE CAST(commands AS text) LIKE '%,%'",
    "moves made twice": (
        "SELECT subject_id, to_state FROM learning_auditentry WHERE action = 'moved' "
        "GROUP BY subject_id, to_state HAVING COUNT(*) > 1"
    ),
    "gaps in generations": (
        "SELECT project_id FROM genes_generation GROUP BY project_id HAVING COUNT(*) <> MAX(number)"
    ),
}
