import json
import os

import httpx

from tests.support.services import Postgres, Redis, free_port, wait_until

# SQLite reports the end of its allowed pages exactly as it reports the end of the disk.
FILL_THE_DISK = """
import json, sys
from django.db import connection
from django.test import Client

headers = {"Authorization": f"Bearer {sys.argv[1]}", "Host": "localhost"}
client = Client(raise_request_exception=False, headers=headers)
def post(path, body):
    response = client.post(f"/api/v1/{path}", body, "application/json")
    detail = response.json().get("detail")
    print(json.dumps([response.status_code, response.get("Retry-After"), detail]))

message = {"conversation": "c", "id": "m", "text": "some words " * 4000}
post("projects", {"slug": "shop"})
connection.cursor().execute("PRAGMA max_page_count=1")
post("projects/shop/messages", message)
connection.cursor().execute("PRAGMA max_page_count=1000000")
post("projects/shop/messages", message)
"""


def test_a_full_disk_gets_a_clear_answer_and_the_same_request_works_later(make_server):
    server = make_server(start=False, DATABASE_URL="")
    _, full, freed = map(json.loads, server.python(FILL_THE_DISK, server.token).splitlines())
    assert full[:2] == [503, "5"]
    assert "disk is full" in full[2]
    assert freed[0] == 202


def test_messages_are_taken_while_the_broker_is_down(make_server):
    server = make_server(CELERY_BROKER_URL=f"redis://127.0.0.1:{free_port()}/0")
    server.add_project("shop")
    message = {"conversation": "c", "id": "m", "text": "never call eval()"}
    assert server.api.post("/projects/shop/messages", json=message).status_code == 202
    assert httpx.get(f"{server.url}/readyz").json()["workers"]["quick"] == "silent"
    status = server.run("status", check=False)
    assert status.returncode == 1
    assert "quick: NO WORKER, 0 running, 1 waiting" in status.stdout


if os.environ.get("TEST_DATABASE_URL"):

    def test_a_database_that_is_down_gets_a_clear_answer_until_it_is_back(make_server):
        with Postgres() as postgres, Redis() as redis:
            server = make_server(DATABASE_URL=postgres.url, CELERY_BROKER_URL=redis.url)
            server.add_project("shop")
            with httpx.Client(base_url=server.url) as browser:
                browser.get(server.sign_in_link())
                postgres.kill()
                for response in server.api.get("/me"), browser.get("/"), browser.get("/readyz"):
                    assert response.status_code == 503
                    assert "database is unavailable" in response.text
                assert browser.get("/healthz").status_code == 200
                postgres.start()
                assert browser.get("/inbox/").status_code == 200
            message = {"conversation": "c", "id": "m", "text": "never call eval()"}
            server.api.post("/projects/shop/messages", json=message).raise_for_status()
            wait_until(lambda: server.api.get("/projects/shop/messages/m").json()["settled"])
            server.stop()
