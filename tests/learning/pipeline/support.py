"""A target with shortcuts, and a loopback service that stands for the user's own."""

import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from django.db import connection
from django.utils import timezone

from learning import approvals
from learning.errors import InvalidInput
from learning.models import Approval, Job
from learning.pipeline.evidence import reward_days
from learning.pipeline.evidence.row_sets import JSON_FIELDS
from learning.pipeline.importing import imports
from learning.pipeline.importing.columns import ImportOptions
from learning.pipeline.importing.row_ids import RowIds
from learning.pipeline.importing.rows import RowReader
from learning.pipeline.models import Target
from learning.pipeline.releases import configuration
from learning.pipeline.vocabulary import Ledger
from tests.support.cast import settle

needs_gepa = pytest.mark.skipif(not find_spec("gepa"), reason="GEPA is not made for this Python")
# For the `table` fixture: it passes one more case than the active version.
BETTER = {"a": "1", "b": "2", "c": "3"}


class Crash(BaseException):
    pass


def ok(response, status=200):
    assert response.status_code == status, response.content
    return response.json() if response.content else None


def at_once(*calls):
    start = threading.Barrier(len(calls))

    def run(call):
        with closing(connection):
            start.wait()
            return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def basis_of(approval):
    return approvals.Basis(approval.revision, approval.baseline)


def retry_now():
    Job.objects.update(due_at=timezone.now())
    settle()


class Bench:
    """One target of the cast's project, driven through the API by its admin."""

    def __init__(self, cast, name="support", kind="prompt"):
        self.cast, self.name, self.kind, self.api = cast, name, kind, cast.admin.api
        self.path = f"targets/{name}"
        self.page = f"/p/{cast.project.slug}/targets/{name}/"
        ok(self.api.post("targets", {"name": name, "kind": kind}), 201)

    @property
    def target(self):
        return Target.objects.get(project=self.cast.project, name=self.name)

    def get(self, path, **query):
        return ok(self.api.get(f"{self.path}/{path}", **query))

    def items(self, path, **query):
        return self.get(path, **query)["items"]

    def post(self, path, body=None, api=None):
        return (api or self.api).post(f"{self.path}/{path}", body)

    def stage(self, version, content=None, api=None, **more):
        body = {"version": version, "kind": self.kind, "content": content or f"{version} {{{{q}}}}"}
        return self.post("versions", body | more, api)

    def activate(self, version, api=None):
        return self.post(f"versions/{version}/activate", api=api)

    def active(self):
        return self.api.get(f"{self.path}/active").json().get("version")

    def states(self):
        return {row["version"]: row["state"] for row in self.items("versions")}

    def approval(self, version=None):
        waiting = Approval.objects.filter(state="open", subject_kind="artifact")
        return waiting.get(**({"revision": version} if version else {}))

    def approve(self, version=None):
        approval = self.approval(version)
        approvals.approve(self.cast.admin.actor, approval, basis_of(approval))
        settle()

    def deny(self, reason):
        approval = self.approval()
        approvals.deny(self.cast.admin.actor, approval, basis_of(approval), reason)
        return approval

    def release(self, version, content=None):
        ok(self.stage(version, content), 201)
        self.activate(version)
        settle()
        if self.active() != version:
            self.approve(version)
        assert self.active() == version

    def configure(self, **changes):
        changes = configuration.Changes(**changes)
        return configuration.configure_target(self.cast.admin.actor, self.target, changes)

    def add_cases(self, pairs, scorer="exact"):
        cases = [{"input": text, "expected": want, "scorer": scorer} for text, want in pairs]
        return ok(self.post("suite", {"cases": cases}), 201)["added"]

    def correct(self, pairs):
        rows = [{"input": text, "expected": expected} for text, expected in pairs]
        ok(self.post("entries", {"experiences": rows}), 201)

    def start(self, **order):
        return ok(self.post("runs", order), 202)["id"]

    def run(self, **order):
        run_id = self.start(**order)
        settle()
        return self.get(f"runs/{run_id}")

    def offer(self, *contents, **order):
        return self.run(candidates=[{"content": content} for content in contents], **order)

    def begin_import(self, data, ledger="experiences", **options):
        file = io.BytesIO(data.encode() if isinstance(data, str) else data)
        actor, options = self.cast.admin.actor, ImportOptions(**options)
        return imports.import_file(
            actor, self.target, Ledger(ledger), imports.Upload(file, "file"), options
        )

    def load(self, data, ledger="experiences", **options):
        batch = self.begin_import(data, ledger, **options)
        settle()
        batch.refresh_from_db()
        return batch

    def export(self, ledger, form, **filters):
        response = self.api.get(f"{self.path}/export", ledger=ledger, format=form, **filters)
        return b"".join(response.streaming_content)


def daily_rewards(target):
    """Each day, with its count and mean."""
    days = reward_days.daily_means(reward_days.recent_days(target))
    return [(day.day, found.count, found.mean) for day, found in days.items()]


def read(data, ledger="experiences", **options):
    """A file's experiences or cases, with no database. The first bad row raises."""
    file, rows = io.BytesIO(data.encode() if isinstance(data, str) else data), []
    for step in RowReader(file, Ledger(ledger), ImportOptions(**options)).steps(RowIds("0" * 12)):
        for problem in step.problems.values():
            raise InvalidInput(problem)
        experiences = _as_objects(step.experiences)
        for place, reward in zip(step.rewards.places, _as_objects(step.rewards), strict=True):
            experiences[place].rewards.append(reward)
        rows += [*experiences, *step.cases.values()]
    return rows


def _as_objects(rows):
    def parsed(field, cell):
        if field == "time":
            return cell and datetime.fromisoformat(f"{cell}Z")
        return json.loads(cell) if field in JSON_FIELDS else cell

    return [
        SimpleNamespace(
            rewards=[], **{f: parsed(f, cells[at]) for f, cells in rows.columns.items()}
        )
        for at in range(len(rows))
    ]


def form_of(response, within="<form"):
    """The fields that a browser would send from the page's forms, after that mark."""
    fields = {}

    class Parser(HTMLParser):
        name = None

        def handle_starttag(self, tag, attributes):
            given = dict(attributes)
            if tag == "input" and "name" in given:
                if given.get("type") != "checkbox" or "checked" in given:
                    fields[given["name"]] = given.get("value", "on" * ("checked" in given))
            elif tag in ("select", "textarea"):
                self.name = given["name"]
            elif tag == "option" and ("selected" in given or self.name not in fields):
                fields[self.name] = given["value"]

        def handle_data(self, data):
            if self.lasttag == "textarea" and self.name not in fields:
                fields[self.name] = data.removeprefix("\n")

    Parser().feed(response.text[response.text.index(within) :])
    return {name: value for name, value in fields.items() if name != "csrfmiddlewaretoken"}


class Service:
    """`answer(body)` gives a status and a JSON value."""

    def __init__(self):
        self.requests = []
        self.answer = lambda body: (200, {})
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.service = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()

    @property
    def bodies(self):
        return [json.loads(payload) for _, payload in self.requests]

    def close(self):
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        payload = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.service.requests.append((self.headers, payload))
        status, answer = self.server.service.answer(json.loads(payload))
        data = json.dumps(answer).encode()
        try:
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Content-Type", "application/json")
            self.send_header("Location", "/elsewhere")
            self.send_header("Set-Cookie", "visit=1")
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass

    def log_message(self, *_):
        pass
