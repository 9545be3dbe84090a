"""What the commands that set a checkout or a machine up have in common."""

import argparse
import re
import shutil
from collections.abc import Sequence
from urllib.parse import urlsplit

from genes.client.hosts.base import HOST_NAMES, Host, load_host
from genes.client.remote.server import is_loopback
from genes.client.setup.local_server import local_url
from genes.client.setup.project_choice import SLUG
from learning.errors import GeneTreeError

PRIVACY = (
    "Your prompts go to the server with secrets redacted, and only you can read them there.\n"
    "Teammates see your own words only once you share them. The commands of each turn and the\n"
    "lines that guards catch are sent too, and replies and diffs if the server has a model."
)


def server_address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
        raise argparse.ArgumentTypeError("give an address such as https://genetree.example.com")
    address = f"{parts.scheme}://{parts.netloc}{parts.path}".rstrip("/")
    if page := re.fullmatch(rf"(.+://.+?)/p/({SLUG})(/.*)?", address):
        raise argparse.ArgumentTypeError(f"that is a page. Use --url {page[1]} --project {page[2]}")
    return address


def project_name(text: str) -> str:
    if not re.fullmatch(SLUG, text):
        raise argparse.ArgumentTypeError("use up to 64 lower-case letters, digits, - and _")
    return text


def server_url(named: str | None) -> str:
    """The server on this machine, unless another is named."""
    url = named or local_url()
    if not url:
        raise GeneTreeError(
            "No server runs on this machine. Start one with `genetree serve`, or name your "
            "team's with --url."
        )
    if url.startswith("http:") and not is_loopback(url):
        print("Warning: this address is not https, so prompts and the token travel unencrypted.")
    return local_url() if url.replace("://localhost:", "://127.0.0.1:") == local_url() else url


def add_host_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", action="append", choices=HOST_NAMES, help="repeatable; default: those installed"
    )


def chosen_hosts(names: Sequence[str]) -> list[Host]:
    hosts = [load_host(name) for name in HOST_NAMES]
    installed = (host.name for host in hosts if any(map(shutil.which, host.programs)))
    wanted = names or list(installed) or ["claude"]
    return [host for host in hosts if host.name in wanted]
