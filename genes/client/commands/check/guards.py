"""Where `genetree check` gets its guards: a file, a server, or the connection."""

import argparse
import os
import time
from typing import Any

from genes.client.setup.exports import MAX_EXPORT_BYTES, parse_export
from genes.client.storage.connection import require_connection
from learning.errors import GeneTreeError

# {"project", "generation", "genes": [{"id", "sentence", "definition"}]}
Guards = dict[str, Any]


def add_server_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--url", help="ask this server, with the token in GENETREE_TOKEN")
    parser.add_argument("--project", help="the project on that server")


def guards_for(options: argparse.Namespace) -> Guards:
    if options.generation and (options.url or options.project):
        raise GeneTreeError("Give either --generation, or --url and --project.")
    if options.generation:
        return _read_export(options.generation)
    if options.url or options.project:
        return _guards_of(fetch_active_view(options))
    # Loading HTTP is slow, and a file needs none.
    from genes.client.hooks.terminal import rules_in_force
    from genes.client.remote.sync import current_view

    connection = require_connection(os.getcwd())
    view = current_view(connection)
    genes = [gene for gene in rules_in_force(connection, view) if not gene["paused_until"]]
    return _guards_of(view | {"genes": genes})


def fetch_active_view(options: argparse.Namespace) -> Any:
    """What is active for everyone."""
    from urllib.parse import quote

    from genes.client.remote import server

    if not options.url and not options.project:
        return server.request(require_connection(os.getcwd()), "GET", "/export")
    token = os.environ.get("GENETREE_TOKEN", "").strip()
    if not (options.url and options.project and token):
        raise GeneTreeError("Give all of --url, --project and the variable GENETREE_TOKEN.")
    if not options.url.startswith(("http://", "https://")):
        raise GeneTreeError("--url must start with https:// or http://.")
    path = f"/projects/{quote(options.project, safe='')}/export"
    return server.call(options.url.rstrip("/"), token, "GET", path)


def _guards_of(view: Any) -> Guards:
    """Leaves out a held guard: until its hits are judged real, they reach nobody."""
    genes = [
        {"id": int(gene["id"]), "sentence": str(gene["sentence"]), "definition": gene["definition"]}
        for gene in view["genes"]
        if gene["definition"] is not None and not gene.get("held")
        if not gene.get("ends_at") or gene["ends_at"] > time.time()
    ]
    return {"project": str(view["project"]), "generation": int(view["generation"]), "genes": genes}


def _read_export(path: str) -> Guards:
    try:
        with open(path, "rb") as file:
            return _guards_of(parse_export(path, file.read(MAX_EXPORT_BYTES + 1))[1])
    except OSError as error:
        raise GeneTreeError(f"{path} cannot be read: {error.strerror}.") from None
