"""Schemathesis over the API's own description, against a server that holds some of everything."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.services import wait_until

CONFIGURATION = """
base-url = "{url}"
headers = {{ Authorization = "Bearer {token}" }}

[parameters]
{parameters}
"""
# What `_furnish` makes.
KNOWN = {"slug": "shop", "name": "answer", "gene_id": 1, "version": "v1"}


def _furnish(server):
    server.add_project("shop", "trusted_automatic")
    message = {"conversation": "c", "id": "m", "text": "remember: never call eval()"}
    server.api.post("/projects/shop/messages", json=message).raise_for_status()
    wait_until(lambda: server.api.get("/projects/shop/messages/m").json()["settled"])
    version = {"version": "v1", "kind": "prompt", "content": "Answer {{question}}"}
    server.api.post("/projects/shop/targets/answer/versions", json=version).raise_for_status()
    server.api.post("/projects/shop/targets/answer/versions/v1/activate").raise_for_status()


def fuzz(server, *, examples, phases, pinned=tuple(KNOWN)):
    """Returns the finished run. Pinned path parameters let requests get past the first 404."""
    _furnish(server)
    parameters = "\n".join(f'"path.{name}" = {json.dumps(KNOWN[name])}' for name in pinned)
    configuration = CONFIGURATION.format(url=server.url, token=server.token, parameters=parameters)
    (server.home / "schemathesis.toml").write_text(configuration)
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run"),
        f"{server.url}/api/v1/openapi.json",
        *("--checks", "not_a_server_error", "--mode", "all", "--phases", phases),
        *("--max-examples", str(examples), "--seed", "1", "--generation-database", "none"),
        # It would revoke the token that every later request needs.
        *("--exclude-path", "/api/v1/me/token", "--suppress-health-check", "all"),
        *("--max-redirects", "0", "--continue-on-failure"),
    ]
    return subprocess.run(command, cwd=server.home, capture_output=True, text=True)
