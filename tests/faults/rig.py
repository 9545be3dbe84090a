"""An install with each role under its own `genetree serve`, so that any of them can be killed."""

import json
import sqlite3
import tempfile
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from subprocess import run

import psycopg

from tests.support.server import Server
from tests.support.services import Postgres, Redis

_POPULATE = """
import json, sys
from django.contrib.auth.models import User
from learning import projects
from learning.models import Mode, Role
try:
    from learning.accounts import tokens
    from learning.accounts.access import SYSTEM, Actor, Via
except ImportError:  # Version 0.1.0, as a benchmark's peer.
    from learning import tokens
    from learning.access import SYSTEM, Actor, Via

agents, project_count, repository = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
admin = Actor(User.objects.get(username="admin"), Via.PAGE)
slugs = [f"team-{n}" for n in range(project_count)]
made = [projects.create_project(admin, slug, Mode.TRUSTED_AUTOMATIC) for slug in slugs]
for project in made:
    projects.set_repository(SYSTEM, project, repository)
seats = []
for n in range(agents):
    person, project = User.objects.create_user(f"member-{n}"), made[n % project_count]
    projects.set_role(SYSTEM, project, person, Role.MEMBER)
    seats.append([project.slug, tokens.create_token(Actor(person, Via.PAGE), "load", project)])
print(json.dumps(seats))
"""


class Receiver(ThreadingHTTPServer):
    """A deployment webhook that takes a moment, and keeps the message with the highest sequence."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Delivery)
        self.url = f"http://127.0.0.1:{self.server_port}/deploy"
        self.messages = []

    def deployed_version(self):
        return max(self.messages, key=lambda message: message["sequence"])["version"]

    def handle_error(self, *_):
        """Its callers get killed."""


class _Delivery(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.messages.append(json.loads(body))
        time.sleep(0.3)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


@dataclass
class Rig:
    web: Server
    quick: list[Server]
    long: Server
    receiver: Receiver
    repository: Path
    postgres: Postgres | None = None
    redis: Redis | None = None

    def populate(self, agents, projects):
        """The project and the token of each agent."""
        counts = str(agents), str(projects)
        return json.loads(self.web.python(_POPULATE, *counts, str(self.repository)))

    def query(self, sql):
        if self.postgres:
            connection = psycopg.connect(self.postgres.url)
        else:
            connection = sqlite3.connect(self.web.home / "server" / "genetree.sqlite3", timeout=30)
        with closing(connection):
            return connection.execute(sql).fetchall()

    def query_if_up(self, sql):
        with suppress(psycopg.OperationalError):
            return self.query(sql)
        return []

    def servers(self):
        return [self.web, *self.quick, self.long]

    def faults_logged(self):
        """Requests that met a bug, as opposed to an outage."""
        return [line for line in self.web.output().splitlines() if ' failed."' in line]


def _make_repository(folder):
    folder.mkdir()
    for number in range(200):
        (folder / f"module_{number}.py").write_text(f"def step():\n    return {number}\n" * 20)
    git = ["git", "-C", folder, "-c", "user.name=teacher", "-c", "user.email=teacher@example.com"]
    run([*git, "init", "-q"], check=True)
    # The call that comes and goes is for a replay to find.
    for main in "", "retired_call()\n", "":
        (folder / "main.py").write_text(main)
        run([*git, "add", "."], check=True)
        run([*git, "commit", "-qm", "Change main"], check=True)
    return folder


@contextmanager
def running_rig(*, team, web_processes=1, quick_workers=1, program=None, **variables):
    """With `team` it starts a PostgreSQL and a Redis of its own. The rest goes to `Server`."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="genetree-rig-")))
        receiver = stack.enter_context(Receiver())
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        stack.callback(receiver.shutdown)
        variables["GENETREE_OUTBOUND_ALLOW_LIST"] = receiver.url
        services = [stack.enter_context(kind()) for kind in (Postgres, Redis) if team]
        if services:
            variables |= {"DATABASE_URL": services[0].url, "CELERY_BROKER_URL": services[1].url}

        def serve(*arguments):
            server = Server(folder / "home", "--only", *arguments, **variables)
            server.program = program or server.program
            return stack.enter_context(server)

        web = serve("web", "--web-processes", str(web_processes))
        quick = [serve("quick") for _ in range(quick_workers)]
        yield Rig(web, quick, serve("long"), receiver, _make_repository(folder / "code"), *services)
