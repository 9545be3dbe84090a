"""A real `genetree serve`, on PostgreSQL and Redis if the TEST_*_URL variables are set."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support.services import create_database, drop_database, free_port, is_running, wait_until

# TEST_PYTHON names the interpreter of another install, such as that of a built wheel.
PYTHON = os.environ.get("TEST_PYTHON", sys.executable)
GENETREE = [PYTHON, "-m", "genetree_site"]
_DJANGO = "from genetree_site.cli import set_up_django; set_up_django()\n"
_ADD_PERSON = """
import json, sys
from django.contrib.auth.models import User
from learning import projects
from learning.accounts import links, tokens
from learning.accounts.access import SYSTEM, Actor, Via, get_project
from learning.models import Role

name, slug, role = sys.argv[1:]
user = User.objects.filter(username=name).first() or User.objects.create_user(name)
if slug:
    projects.set_role(SYSTEM, get_project(SYSTEM, slug), user, Role[role.upper()])
token = tokens.create_token(Actor(user, Via.PAGE), "tests")
print(json.dumps([token, links.create_sign_in_link(user)]))
"""


@dataclass
class Account:
    name: str
    token: str
    sign_in_link: str


class Server:
    """`env` is the whole environment of the server, and of clients on its machine."""

    def __init__(self, home, *arguments, interpreter=PYTHON, **variables):
        self.home, self.arguments, self.interpreter = Path(home), arguments, str(interpreter)
        self.program = [self.interpreter, *GENETREE[1:]]
        self.home.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.home / f"serve-{self.port}.log"
        self.process = None
        ours = ("GENETREE_", "DJANGO_", "DATABASE_URL", "CELERY_")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env = inherited | {"GENETREE_HOME": str(self.home)} | variables

    def launch(self):
        command = [*self.program, "serve", "--port", str(self.port), *self.arguments]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command, env=self.env, cwd=self.home, stdout=log, stderr=log
            )

    def require_alive(self):
        assert self.process.poll() is None, self.output()

    def start(self):
        earlier = len(self.output())
        self.launch()
        wait_until(lambda: " running" in self.output()[earlier:] or self.require_alive(), 180)
        return self

    def stop(self):
        """A second signal spares the seconds that Celery takes to wind down."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
            self.process.terminate()
            self.process.wait(30)

    def kill(self):
        """`kill -9` of the supervisor, which its children must not outlive."""
        family = self.processes()
        self.process.kill()
        self.process.wait()
        wait_until(lambda: not any(map(is_running, family)))

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def processes(self):
        supervisor = psutil.Process(self.process.pid)
        return [supervisor, *supervisor.children(recursive=True)]

    def output(self):
        return self.log.read_text() if self.log.exists() else ""

    def run(self, *arguments, cwd=None, env=None, check=True, input=None):
        """Runs `genetree ARGUMENTS`. `env` adds to the server's environment."""
        return self._call([*self.program, *map(str, arguments)], cwd, env, check, input)

    def python(self, code, *arguments):
        """Runs code with Django set up on this server's database, and returns what it prints."""
        return self._call([self.interpreter, "-c", _DJANGO + code, *arguments]).stdout.strip()

    def _call(self, command, cwd=None, env=None, check=True, input=None):
        result = subprocess.run(
            command,
            cwd=cwd or self.home,
            env=self.env | (env or {}),
            input=input or "",
            capture_output=True,
            text=True,
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    @cached_property
    def token(self):
        """A personal token of the first admin."""
        return self.run("token").stdout.strip()

    def sign_in_link(self):
        return self.run("login-link").stdout.strip()

    def client(self, token=None):
        """An httpx client whose paths are relative to /api/v1."""
        headers = {"Authorization": f"Bearer {token or self.token}", "Connection": "close"}
        return httpx.Client(
            base_url=f"{self.url}/api/v1", headers=headers, timeout=60, trust_env=False
        )

    @cached_property
    def api(self):
        return self.client()

    def add_project(self, slug, mode="require_approval"):
        self.api.post("/projects", json={"slug": slug, "activation_mode": mode}).raise_for_status()

    def add_person(self, name, project="", role="member"):
        return Account(name, *json.loads(self.python(_ADD_PERSON, name, project, role)))


@pytest.fixture(scope="session")
def installed_home(tmp_path_factory):
    """Migrated once, so that each test's server starts from a copy."""
    template = Server(tmp_path_factory.mktemp("installed"))
    assert template.token
    return template


def _server_factory(request, tmp_path_factory):
    with ExitStack() as stack:

        def make(*arguments, start=True, empty=False, **variables):
            """`arguments` go to `genetree serve`; `variables` to its environment."""
            server = Server(tmp_path_factory.mktemp("home"), *arguments, **variables)
            postgres = os.environ.get("TEST_DATABASE_URL")
            if postgres and "DATABASE_URL" not in variables:
                server.env["DATABASE_URL"] = create_database(postgres)
                stack.callback(drop_database, postgres, server.env["DATABASE_URL"])
            if broker := os.environ.get("TEST_BROKER_URL"):
                server.env.setdefault("CELERY_BROKER_URL", broker)
                server.env["GENETREE_BROKER_PREFIX"] = f"tests-{server.port}:"
            if not empty and not server.env.get("DATABASE_URL"):
                template = request.getfixturevalue("installed_home")
                shutil.copytree(template.home / "server", server.home / "server")
                server.token = template.token
            stack.callback(server.stop)
            return server.start() if start else server

        yield make


@pytest.fixture
def make_server(request, tmp_path_factory):
    yield from _server_factory(request, tmp_path_factory)


@pytest.fixture(scope="module")
def make_module_server(request, tmp_path_factory):
    yield from _server_factory(request, tmp_path_factory)


@pytest.fixture
def server(make_server):
    return make_server()


@pytest.fixture(scope="module")
def module_server(make_module_server):
    """One server for a whole test file. Give each test its own project."""
    return make_module_server()
