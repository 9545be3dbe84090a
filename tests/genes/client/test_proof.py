"""A client knows its server before it sends a token or believes a refusal."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.test import Client

from learning.accounts.tokens import create_token
from learning.models import Project, Token
from learning.projects.lifecycle import delete_project, purge_project
from learning.proof import make_challenge
from tests.genes.client.checkout import NO_FORCE


class Impostor(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append(f"{self.path} {self.headers} {body}")
        answer = json.dumps({"detail": "Not Found"}).encode()
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("status", [200, 401, 404, 422])
def test_another_program_on_the_port_gets_nothing_and_switches_nothing_off(unconnected, status):
    with HTTPServer(("127.0.0.1", 0), Impostor) as other:
        other.status, other.received = status, []
        threading.Thread(target=other.serve_forever, args=[0.01], daemon=True).start()
        shop = unconnected.install(f"http://127.0.0.1:{other.server_port}", [NO_FORCE], ["claude"])
        connection = shop.connection
        connection.token = "gta_private"
        connection.save()
        note = shop.agent().prompt("a confidential plan").note
        other.shutdown()
    assert "is not the GeneTree server" in note
    assert other.received
    assert not any("gta_private" in seen or "confidential" in seen for seen in other.received)
    assert shop.agent().announce("git push --force").objection
    assert len(shop.events("message")) == 1


def proves(token, url="http://localhost:8000"):
    address, expected = make_challenge(url, token)
    return Client().get(address).content == expected


def test_the_server_proves_itself_only_for_its_own_tokens_and_names(cast):
    token = cast.teacher.api.token
    assert proves(token)
    assert proves(token, "http://[::1]:8000")
    assert not proves(token + "x")
    assert not proves(token, "https://relay.example")
    assert Client().get("/api/v1/proof", {"id": "\0", "host": "localhost"}).status_code == 404


def test_the_server_still_proves_itself_after_a_token_or_its_project_is_gone(cast):
    project = Project.objects.get()
    token = create_token(cast.teacher.actor, "laptop", project)
    delete_project(cast.admin.actor, project)
    purge_project(project.pk)
    assert not Token.objects.exclude(project=None).exists()
    assert proves(token)
