"""`genetree serve`: the web server, the workers and beat under one command."""

import gc
import os
import shlex
import shutil
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from genes.client.caller import agent_shell
from genetree_site import install
from genetree_site.processes import run_web, run_worker
from genetree_site.supervisor import Supervisor
from learning.accounts import links
from learning.command import ServerCommand
from learning.errors import GeneTreeError, InvalidInput
from learning.home import home_dir

ROLES = ("web", "quick", "long")
SECONDS_TO_ANSWER = 120


def _free_address(host: str, port: int) -> tuple[str, int]:
    """Granian shares a port with whoever else allows it, so this asks for the port alone first."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(address)
            return probe.getsockname()[0], probe.getsockname()[1]
    except UnicodeError:
        raise InvalidInput("--host is an address, or a host name.") from None
    except OSError as error:
        raise GeneTreeError(
            f"Cannot listen on port {port} of {host}: {error.strerror}. "
            "Choose another with: genetree serve --port N"
        ) from error


def _local_authority(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    name = f"[{host}]" if ":" in host else host
    if name not in settings.ALLOWED_HOSTS and not settings.PUBLIC_URL:
        raise GeneTreeError(
            f"To serve on {host}, set GENETREE_PUBLIC_URL to the URL that people will use."
        )
    return f"{name}:{port}"


def _share_metrics_between_processes() -> None:
    if settings.METRICS_TOKEN:
        folder = settings.SERVER_HOME / "metrics"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)


def _answers(authority: str) -> bool:
    web = HTTPConnection(authority, timeout=5)
    try:
        web.request("GET", "/healthz")
        return web.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        web.close()


def _program() -> str:
    script = Path(sys.executable).with_name("genetree")
    if not script.exists():
        return f"{shlex.quote(sys.executable)} -m genetree_site"
    on_path = shutil.which("genetree")
    in_environment = sys.prefix != sys.base_prefix and on_path == str(script)
    found = on_path and script.samefile(on_path) and not in_environment
    return "genetree" if found else shlex.quote(str(script))


def _command() -> str:
    """What to type in another terminal, which has neither this environment nor its variables."""
    home = f"GENETREE_HOME={shlex.quote(home_dir())} " if os.environ.get("GENETREE_HOME") else ""
    return home + _program()


def _welcome() -> str:
    lines = [f"GeneTree is running at {links.absolute_url('/')} (Ctrl-C stops it)", ""]
    # A shared server's output goes to a log, and an agent reads what it has started.
    if settings.PUBLIC_URL or agent_shell():
        return "\n".join([*lines, f"For a sign-in link, run: {_command()} login-link", ""])
    with install.database():
        if admin := install.first_admin():
            lines += ["Sign in with this link, which works once:", ""]
            lines += [f"    {links.create_sign_in_link(admin)}", ""]
    lines += ["Then, in the checkout where your agent works:", ""]
    return "\n".join([*lines, f"    {_command()} connect", ""])


def _await_web(supervisor: Supervisor, authority: str) -> bool:
    deadline = time.monotonic() + SECONDS_TO_ANSWER
    while supervisor.tend(0.02):
        if _answers(authority):
            return True
        if time.monotonic() > deadline:
            raise GeneTreeError("The web server did not start. The lines above say why.")
    return False


def _serve(host: str, port: int, web_processes: int, only: list[str]) -> None:
    install.require_sound_settings()
    roles: dict[str, Callable[[], None]] = {}
    authority = ""
    with ExitStack() as stack:
        if "web" in only:
            stack.enter_context(install.sole_use_of_home())
            host, port = _free_address(host, port)
            roles["web"] = partial(run_web, host, port, web_processes)
            authority = _local_authority(host, port)
        roles |= {queue: partial(run_worker, queue) for queue in only if queue != "web"}
        with install.database():
            install.prepare_database(upgrade=True)
        if authority:
            (settings.SERVER_HOME / "url").write_text(settings.PUBLIC_URL or f"http://{authority}")
            _share_metrics_between_processes()
        # The collector would otherwise touch, and so copy, the memory that the children share.
        gc.freeze()
        supervisor = stack.enter_context(Supervisor(roles))
        if not authority:
            print(f"GeneTree's workers are running: {', '.join(roles)}", flush=True)
        elif _await_web(supervisor, authority):
            print(_welcome(), flush=True)
        while supervisor.tend(0.2):
            pass


class Command(ServerCommand):
    help = "Run GeneTree until Ctrl-C."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--port", type=int, default=8000, help="default: 8000; 0 picks a free one"
        )
        parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1")
        parser.add_argument("--web-processes", type=int, default=1, metavar="N", help="default: 1")
        parser.add_argument(
            "--only",
            nargs="+",
            choices=ROLES,
            default=ROLES,
            help="run only the web server, the quick worker (with beat) or the long worker",
        )

    def handle(self, port: int, web_processes: int, **options: Any) -> None:
        if not 0 <= port <= 65535:
            raise InvalidInput("A port is a number from 0 to 65535.")
        if not 1 <= web_processes <= 64:
            raise InvalidInput("--web-processes is a number from 1 to 64.")
        _serve(options["host"], port, web_processes, options["only"])
