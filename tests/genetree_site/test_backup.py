"""With TEST_DATABASE_URL the middle install is on PostgreSQL; the outer two are on SQLite."""

import gzip
import json
import threading

import pytest

from tests.support.services import wait_until

AWKWARD_ROWS = """
from django.contrib.auth.models import Group, Permission, User
from django.db.models import JSONField, Value
from genes.models import Message
from learning.models import Project
from learning.pipeline.models import Batch, Reward, Target, UploadChunk

project = Project.objects.get(slug="shop")
group = Group.objects.create(name="staff “é” 🧬\\u2028")
group.permissions.set(Permission.objects.all()[:3])
User.objects.get().groups.add(group)
Message.objects.filter(key="m0").update(incident=Value(None, JSONField()))
target = Target.objects.create(project=project, name="bytes", kind="custom")
here = {"project": project, "target": target}
Reward.objects.create(value=0.1 + 0.2, weight=1e-300, components={"b": [1.0], "a": ""}, **here)
batch = Batch.objects.create(ledger="rewards", name="upload", **here)
UploadChunk.objects.create(project=project, batch=batch, data=bytes(range(256)))
Project.objects.create(slug="gone").delete()
"""
# Read through the ORM, which shares no code with the backup.
EVERY_ROW = """
import json
from django.apps import apps
from genes.models import Message

def spelled(value):
    return bytes(value).hex() if isinstance(value, bytes | memoryview) else repr(value)

def rows(model):
    values = model._base_manager.values_list()
    return sorted(json.dumps(row, default=spelled, sort_keys=True) for row in values)

tables = {model._meta.label: rows(model) for model in apps.get_models(include_auto_created=True)}
tables["without an incident"] = Message.objects.filter(incident__isnull=True).count()
print(json.dumps(tables))
"""


def rows_of(server):
    return json.loads(server.python(EVERY_ROW))


def records_in(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def say(server, key, text):
    message = {"conversation": "c", "id": key, "text": text}
    server.api.post("/projects/shop/messages", json=message).raise_for_status()


@pytest.fixture(scope="module")
def source(make_module_server):
    server = make_module_server(DATABASE_URL="")
    server.add_project("shop")
    say(server, "m0", "hello")
    say(server, "m1", "remember: never call eval()")
    wait_until(lambda: server.api.get("/projects/shop/messages/m1").json()["settled"])
    server.python(AWKWARD_ROWS)
    server.stop()
    server.run("backup", "all.backup")
    return server


def test_every_row_survives_the_trip_to_the_other_database_and_back(source, make_server):
    middle = make_server(start=False, empty=True)
    middle.run("restore", source.home / "all.backup")
    middle.run("backup", "again.backup")
    last = make_server(start=False, DATABASE_URL="")
    last.run("restore", middle.home / "again.backup")
    original = rows_of(source)
    assert original["genes.Generation"]
    assert rows_of(middle) == original
    assert rows_of(last) == original
    assert (middle.home / "again.backup").stat().st_mode & 0o777 == 0o600

    middle.token = source.token
    middle.start().add_project("next")
    check = {"type": "write", "path": "a.py", "content": "eval(text)"}
    assert middle.api.post("/projects/shop/checks", json=check).json()["hits"]
    probe = (
        "from django.db import IntegrityError\n"
        "from genes.models import Generation\nfrom learning.models import Project\n"
        "try: Generation.objects.update(reason='changed')\n"
        "except IntegrityError: print('frozen', Project.objects.get(slug='next').pk)"
    )
    assert middle.python(probe) == "frozen 3"


def test_a_backup_while_serving_is_one_moment_in_time(server, make_server):
    server.add_project("shop")
    finished = threading.Event()

    def write():
        for number in range(100_000):
            message = {"conversation": f"c{number}", "id": f"m{number}", "text": "hello"}
            server.api.post("/projects/shop/messages", json=message).raise_for_status()
            if finished.is_set():
                return

    writer = threading.Thread(target=write)
    writer.start()
    try:
        server.run("backup", "live.backup")
    finally:
        finished.set()
        writer.join()
    copy = make_server(start=False, empty=True)
    copy.run("restore", server.home / "live.backup")
    rows = rows_of(copy)
    assert len(rows["genes.Message"]) == len(rows["genes.Conversation"]) > 0


def test_a_bad_backup_changes_nothing(source, make_server, tmp_path):
    whole = (source.home / "all.backup").read_bytes()
    header, *rest = records_in(source.home / "all.backup")

    def packed(*records):
        return gzip.compress("\n".join(map(json.dumps, records)).encode())

    newer = header | {"migrations": [*header["migrations"], ["genes", "9999_future"]]}
    install = make_server(start=False)
    assert install.token
    before = rows_of(install)
    for content, expected in [
        (whole[:-4], "damaged"),
        (packed(header, *rest[:-1]), "cut short"),
        (packed(newer, *rest), "newer than this GeneTree"),
        (packed({"format": header["format"]}, *rest), "damaged"),
        (b"name,value\n", "not a GeneTree backup"),
    ]:
        (tmp_path / "bad").write_bytes(content)
        result = install.run("restore", tmp_path / "bad", check=False)
        assert result.returncode == 2
        assert expected in result.stderr
    assert rows_of(install) == before


def test_neither_command_overwrites_what_matters(source):
    assert "not empty" in source.run("restore", "all.backup", check=False).stderr
    refused = source.run("backup", "server/genetree.sqlite3", check=False)
    assert "not an earlier backup" in refused.stderr


def test_a_backup_of_an_older_version_is_upgraded_as_it_is_restored(make_server):
    older = make_server(start=False)
    token = older.token
    older.run("manage", "migrate", "axes", "0008")
    assert "older than this GeneTree" in older.run("token", check=False).stderr
    older.run("backup", "older.backup")
    newer = make_server(start=False)
    newer.run("restore", older.home / "older.backup")
    newer.run("manage", "migrate", "--check")
    assert newer.start().client(token).get("/me").status_code == 200
