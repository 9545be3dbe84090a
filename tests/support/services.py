"""Scratch servers on loopback, and scratch databases on a running PostgreSQL."""

import glob
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import psycopg
import redis


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60, pause=0.05):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {seconds} s for {condition.__qualname__}"
        time.sleep(pause)
    return value


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def create_database(server_url, like=None):
    """Empty, or a copy of the one whose URL is `like`."""
    name = f"genetree_{uuid.uuid4().hex}"
    template = urlsplit(like).path[1:] if like else "template1"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    return urlsplit(server_url)._replace(path=f"/{name}").geturl()


def drop_database(server_url, url):
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"DROP DATABASE IF EXISTS {urlsplit(url).path[1:]} WITH (FORCE)")


class Service:
    """Runs on a free loopback port while its `with` block lasts."""

    user = None
    stop_signal = signal.SIGTERM

    def __enter__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="genetree-service-"))
        self.prepare()
        self.start()
        return self

    def prepare(self):
        pass

    def answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.command(), stdout=log, stderr=log, user=self.user, cwd=self.folder
            )
        wait_until(self.answers)

    def kill(self):
        """`kill -9` of the server and all its children."""
        main = psutil.Process(self.process.pid)
        main.suspend()
        children = main.children(recursive=True)
        for process in main, *children:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        wait_until(lambda: not any(map(is_running, children)))

    def __exit__(self, *_):
        self.process.send_signal(self.stop_signal)
        self.process.wait()
        shutil.rmtree(self.folder)


class Postgres(Service):
    user = "postgres" if os.geteuid() == 0 else None
    stop_signal = signal.SIGINT

    @staticmethod
    def program(name):
        folders = [os.environ["PATH"], *sorted(glob.glob("/usr/lib/postgresql/*/bin"))]
        found = shutil.which(name, path=os.pathsep.join(folders))
        assert found, "PostgreSQL is not installed."
        return found

    @property
    def url(self):
        return f"postgres://genetree@127.0.0.1:{self.port}/postgres"

    def prepare(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        options = ["-D", "data", "-U", "genetree", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(
            [self.program("initdb"), *options],
            check=True,
            capture_output=True,
            user=self.user,
            cwd=self.folder,
        )

    def command(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-N", "300"]
        return [self.program("postgres"), "-D", "data", *options]

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True
        return False


class Redis(Service):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def answers(self):
        with suppress(redis.RedisError), redis.Redis.from_url(self.url) as client:
            return client.ping()
        return False


class TlsRedis(Service):
    def __init__(self, certificate):
        self.certificate = certificate

    @property
    def url(self):
        return f"rediss://localhost:{self.port}/0"

    def prepare(self):
        self.certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "tls.pem")

    def command(self):
        tls = [
            "--tls-port",
            str(self.port),
            "--tls-cert-file",
            "tls.pem",
            "--tls-key-file",
            "tls.pem",
        ]
        plain = ["--bind", "127.0.0.1", "--port", "0", "--save", ""]
        return ["redis-server", *plain, *tls, "--tls-auth-clients", "no"]


def system_program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    assert found, f"{name} is not installed."
    return found


class PgBouncer(Service):
    """In transaction mode, each transaction on another of the server's connections."""

    user = Postgres.user
    stop_signal = signal.SIGKILL

    def __init__(self, database_url):
        self.database = urlsplit(database_url)

    @property
    def url(self):
        return f"postgres://{self.database.username}@127.0.0.1:{self.port}{self.database.path}"

    def prepare(self):
        self.folder.chmod(0o755)
        (self.folder / "users").write_text(
            f'"{self.database.username}" "{self.database.password or ""}"'
        )
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={self.database.hostname} port={self.database.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\n"
            "default_pool_size = 5\nserver_round_robin = 1\n"
        )

    def command(self):
        return [system_program("pgbouncer"), "pgbouncer.ini"]


class Nginx(Service):
    """Serves the `server` block of the manual, with only its addresses and file names changed."""

    def __init__(self, certificate, upstream):
        self.certificate, self.upstream = certificate, upstream

    def prepare(self):
        self.folder.chmod(0o755)
        self.certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "tls.pem")
        manual = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
        block = re.search(r"(?s)```nginx\n(.*?)```", manual)[1]
        block = block.replace("listen 443", f"listen 127.0.0.1:{self.port}")
        block = re.sub(
            r"/etc/ssl/[^;]+", "tls.pem", block.replace("http://127.0.0.1:8000", self.upstream)
        )
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (self.folder / "nginx.conf").write_text(
            f"daemon off; pid pid; events {{}} http {{ access_log access.log; {scratch} {block} }}"
        )

    def command(self):
        return [system_program("nginx"), "-p", str(self.folder), "-c", "nginx.conf", "-e", "stderr"]


def run_with_services(command):
    """Runs a command, such as the test suite, with TEST_DATABASE_URL and TEST_BROKER_URL set."""
    with Postgres() as postgres, Redis() as broker:
        urls = {"TEST_DATABASE_URL": postgres.url, "TEST_BROKER_URL": broker.url}
        return subprocess.call(command, env=os.environ | urls)


if __name__ == "__main__":
    import sys

    sys.exit(run_with_services(sys.argv[1:]))
