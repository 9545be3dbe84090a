import os
import re
import signal
import socket
from http.client import HTTPConnection

import httpx
import pytest
from kombu import Connection

from genetree_site.broker import Transport
from tests.support.services import free_port, is_running, wait_until


def refusal(server, *arguments, **variables):
    result = server.run(*arguments, env=variables, check=False)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    assert result.stderr.count("\n") == 1, result.stderr
    return result.stderr


def test_a_first_start_makes_an_admin_without_a_password_and_says_what_to_do(make_server):
    server = make_server(empty=True)
    link = re.search(rf"{server.url}/login/\S+", server.output())[0]
    assert re.search(r"(genetree|genetree_site) connect", server.output())
    assert (server.home / "server" / "url").read_text() == server.url
    assert (server.home / "server").stat().st_mode & 0o077 == 0
    with httpx.Client(follow_redirects=True) as browser:
        assert browser.get(link).status_code == 200
        assert browser.get(f"{server.url}/admin/").url.path == "/admin/"
    people = server.python(
        "from django.contrib.auth.models import User\n"
        "print([(u.username, u.has_usable_password()) for u in User.objects.all()])"
    )
    assert people == "[('admin', False)]"
    listening = {
        socket.laddr.ip
        for process in server.processes()
        for socket in process.net_connections()
        if socket.status == "LISTEN"
    }
    assert listening == {"127.0.0.1"}


def test_both_workers_report_and_status_says_so(module_server):
    ready = {"status": "ok", "workers": {"quick": "ok", "long": "ok"}}
    wait_until(lambda: httpx.get(f"{module_server.url}/readyz").json() == ready)
    assert module_server.run("status").stdout.count("worker ok") == 2


def test_a_home_that_is_being_served_is_refused(module_server):
    message = refusal(module_server, "serve", "--port", free_port())
    assert f"already being served, at {module_server.url}" in message


def test_a_repository_is_set_once_with_if_unset(module_server, tmp_path):
    module_server.add_project("shop")
    module_server.run("repository", "shop", ".", "--if-unset", cwd=tmp_path)
    module_server.run("repository", "shop", module_server.home, "--if-unset")
    code = "from learning.models import Project; print(Project.objects.get(slug='shop').repository)"
    assert module_server.python(code) == str(tmp_path)
    assert "no such project" in refusal(module_server, "repository", "nowhere", ".")


def test_a_bad_argument_gets_a_plain_message(module_server):
    assert "200 characters" in refusal(module_server, "token", "--label", "x" * 201)
    assert "UTF-8" in refusal(module_server, "token", "--user", "\udcff")


def test_json_may_come_in_chunks_and_other_bodies_are_told_why_not(module_server):
    body = [b'{"slug":', b" " * 300_000, b'"chunked"}']
    as_json = {"Content-Type": "application/json"}
    assert module_server.api.post("/projects", content=iter(body[:1])).status_code == 411
    response = module_server.api.post("/projects", content=iter(body), headers=as_json)
    assert response.json()["slug"] == "chunked"


def test_an_upload_that_breaks_off_imports_nothing(module_server):
    module_server.add_project("cut")
    module_server.api.post("/projects/cut/targets", json={"name": "t", "kind": "prompt"})
    upload = HTTPConnection("127.0.0.1", module_server.port)
    headers = {"Authorization": f"Bearer {module_server.token}", "Content-Length": "100000"}
    path = "/api/v1/projects/cut/targets/t/imports?ledger=rewards"
    upload.request("POST", path, b'{"value": 1}\n' * 10, headers)
    states = (
        "from learning.pipeline.models import Batch\n"
        "print(*Batch.objects.values_list('state', flat=True))"
    )
    wait_until(lambda: module_server.python(states) == "uploaded")
    upload.close()
    wait_until(lambda: module_server.python(states) == "failed")
    assert module_server.api.get("/projects/cut/targets/t/rewards").json()["items"] == []


def test_each_child_that_dies_is_restarted(module_server):
    server = module_server
    killed = server.processes()[0].children()
    for child in killed:
        child.kill()
    wait_until(lambda: len(set(server.processes()[0].children()) - set(killed)) == len(killed))
    server.python("from learning import jobs;jobs.enqueue('forget_expired_links', 77)")
    left = "from learning.models import Job; print(Job.objects.filter(subject_id=77).count())"
    wait_until(lambda: server.python(left) == "0")
    assert server.api.get("/me").json()["person"] == "admin"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_server(make_server, number):
    server = make_server("--web-processes", "2")
    family = server.processes()
    assert len(family) >= 5
    os.kill(server.process.pid, number)
    assert server.process.wait(30) == (-number if number == signal.SIGKILL else 0)
    wait_until(lambda: not any(map(is_running, family)), 10)
    assert "Traceback" not in server.output()


def test_a_port_in_use_gets_a_plain_message(make_server):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = taken.getsockname()[1]
        message = refusal(make_server(start=False), "serve", "--port", port)
    assert f"port {port}" in message
    assert "in use" in message


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("GENETREE_SECRET_KEY", "change-me", "placeholder"),
        ("DATABASE_URL", "postgres://me:FAKE-pw@127.0.0.1:{port}/genes", "Connection refused"),
        ("DATABASE_URL", "mysql://me:FAKE-pw@127.0.0.1:{port}/genes", "must start with postgres"),
        ("CELERY_BROKER_URL", "amqp://me:FAKE-pw@127.0.0.1:{port}", "must start with redis"),
        ("DATABASE_URL", "postgres://me:FAKE-pw/1@127.0.0.1:{port}/genes", "write / as %2F"),
        ("GENETREE_NOTIFICATION_WEBHOOK", "http://xn--/FAKE-pw", "an http:// or https:// URL"),
        ("GENETREE_PUBLIC_URL", "genetree.example.com", "a scheme and a host"),
        ("GENETREE_PUBLIC_URL", "https://genetree.example.com", "GENETREE_TRUSTED_PROXIES"),
        ("GENETREE_TRUSTED_PROXIES", "nginx", "addresses or networks"),
        ("GENETREE_OIDC_ISSUER", "http://id.example.com", "must be an https URL"),
        ("GENETREE_OIDC_ISSUER", "https://id.example.com", "GENETREE_OIDC_CLIENT_ID"),
        ("GENETREE_MODEL_TIMEOUT", "30s", "a number above 0"),
    ],
)
def test_a_bad_setting_gets_a_plain_message(make_server, name, value, expected):
    server = make_server(start=False, empty=True, DATABASE_URL="")
    message = refusal(server, "serve", "--port", 0, **{name: value.format(port=free_port())})
    assert expected in message
    assert "FAKE-pw" not in message


def test_a_database_newer_than_the_code_is_refused(make_server):
    server = make_server(start=False)
    assert server.token
    server.python(
        "from django.db import connection\n"
        "from django.db.migrations.recorder import MigrationRecorder\n"
        "MigrationRecorder(connection).record_applied('genes', '9999_future')"
    )
    assert "newer than this GeneTree" in refusal(server, "serve", "--port", 0)
    assert "newer than this GeneTree" in refusal(server, "token")


def test_another_applications_database_is_left_alone(make_server):
    server = make_server(start=False, empty=True)
    prelude = "from django.db import connection\n"
    server.python(prelude + "connection.cursor().execute('CREATE TABLE orders (id integer)')")
    assert "another application's database" in refusal(server, "serve", "--port", 0)
    assert server.python(prelude + "print(connection.introspection.table_names())") == "['orders']"


def test_the_file_broker_skips_torn_and_unfinished_messages(tmp_path):
    options = {"data_folder_in": str(tmp_path), "data_folder_out": str(tmp_path)}
    (tmp_path / "0_torn.quick.msg").write_text('{"body": "ey')
    (tmp_path / "1_unfinished.quick.draft").write_text("")
    with Connection(
        "filesystem://localhost", transport=Transport, transport_options=options
    ) as hub:
        queue = hub.SimpleQueue("quick")
        queue.put({"job": 7})
        assert queue.get(timeout=5).payload == {"job": 7}
    assert not (tmp_path / "0_torn.quick.msg").exists()


SCHEMA = """
from django.db import connection

def describe(cursor, table):
    columns = connection.introspection.get_table_description(cursor, table)
    rules = connection.introspection.get_constraints(cursor, table).values()
    facts = ("columns", "unique", "foreign_key", "check")
    # Django sizes the ids of its own link tables differently in the two cases.
    yield from ((table, c.name, c.name == "id" or c.type_code, c.null_ok) for c in columns)
    yield from ((table, *(rule[fact] for fact in facts)) for rule in rules)

with connection.cursor() as cursor:
    for table in connection.introspection.table_names():
        print(*describe(cursor, table), sep="\\n")
    cursor.execute("SELECT app, name FROM django_migrations")
    print(*cursor.fetchall(), sep="\\n")
"""


def test_a_new_install_has_the_schema_that_the_migrations_lead_to(make_server):
    direct, replayed = (make_server(start=False, empty=True) for _ in range(2))
    direct.run("token")
    replayed.run("manage", "migrate")
    schemas = [sorted(server.python(SCHEMA).splitlines()) for server in (direct, replayed)]
    assert len(schemas[0]) > 500
    assert schemas[0] == schemas[1]
