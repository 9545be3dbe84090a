import gzip
import json
import logging
import re
import tracemalloc
from ipaddress import ip_network

import pytest
from django.templatetags.static import static
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st

from genetree_site import limits
from genetree_site.api import api
from genetree_site.logs import JsonFormatter, TextFormatter
from learning import projects
from learning.accounts import links
from learning.errors import InvalidInput
from tests.faults.inputs import Input, api_requests, operations

# The end of any request looks at the database connection.
pytestmark = pytest.mark.usefixtures("real_commits")


def post_raw(cast, body):
    return cast.admin.api.client.post("/api/v1/projects", body, "application/json")


def start_device_login(client, **meta):
    return client.post("/api/v1/device-logins", {}, "application/json", **meta)


@pytest.mark.parametrize(
    ("body", "status", "detail"),
    [
        (lambda: b" " * (16 << 20) + b"{}", 413, "limit of 16 MiB"),
        (lambda: b"[" * 65 + b"]" * 65, 422, "64 levels"),
        (lambda: b"[" + b"[]," * 2_000_000 + b"0]", 413, "1,000,000 keys and values"),
        (lambda: b'{"slug": "a", "n": NaN}', 422, "finite"),
        (lambda: b'{"slug": "a", "n": 1e999}', 422, "finite"),
        (lambda: b'{"slug": 1}', 422, "slug: Input should be a valid string"),
        (lambda: b'{"slug": "a",}', 400, "line 1 column"),
        (lambda: b'{"slug": "\xe9"}', 400, "UTF-8"),
        (lambda: b'{"n": ' + b"9" * 5000 + b"}", 400, "digits"),
    ],
)
def test_a_body_past_a_limit_is_refused_with_the_reason(cast, body, status, detail):
    response = post_raw(cast, body())
    assert response.status_code == status
    assert detail in response.json()["detail"]


@pytest.mark.parametrize("path", ["/api/v1/projects", "/"])
def test_a_url_past_a_limit_is_refused_with_the_reason(cast, path):
    client = cast.admin.pages if path == "/" else cast.admin.api.client
    long, crowded = client.get(path, {"q": "a" * 60_000}), client.get(f"{path}?{'q=a&' * 1001}")
    assert (long.status_code, crowded.status_code) == (414, 413)
    assert "16,000 characters" in long.text
    assert "1,000 fields" in crowded.text


def test_a_body_with_countless_faults_is_refused_in_little_memory(cast):
    body = json.dumps(dict.fromkeys(map(str, range(50_000)), 0))
    tracemalloc.start()
    response = post_raw(cast, body)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "There is no field '0'" in response.json()["detail"]
    assert peak < 30 * len(body)
    lines = cast.admin.api.post("rule-imports", {"lines": [{}] * 5000})
    assert lines.json()["detail"].count("Field required") == 10


def test_a_bad_parameter_or_field_is_named(cast):
    too_long = cast.admin.api.post("agenda", {"text": "x" * 2001}).json()["detail"]
    assert too_long.startswith("text: String should have at most 2000 characters")
    assert cast.admin.api.get("genes", limit=0).json()["detail"].startswith("limit: ")
    assert cast.admin.api.get("genes", state="x").json()["detail"].startswith("state: ")
    assert cast.admin.api.get("genes/x").json()["detail"].startswith("gene_id: ")


def test_brackets_in_text_and_a_byte_order_mark_are_fine(cast):
    body = json.dumps({"conversation": "c", "id": "m", "text": '\\"[{' * 1000})
    assert cast.admin.api.post("messages", body.encode("utf-8-sig")).status_code == 202


def depth_of(value):
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return 1 + max(map(depth_of, inner), default=0)
    return 0


awkward_text = st.text('\\"[]{},:é')


@given(st.recursive(awkward_text, lambda v: st.lists(v) | st.dictionaries(awkward_text, v)))
def test_depth_is_measured_exactly_whatever_the_strings_hold(value):
    spare = 64 - depth_of(value)
    at_limit = b"[" * spare + json.dumps(value).encode() + b"]" * spare
    limits.require_modest_json(at_limit)
    with pytest.raises(InvalidInput):
        limits.require_modest_json(b"[" + at_limit + b"]")


def test_a_rate_limit_refills_evenly(monkeypatch):
    now = 1000.0
    monkeypatch.setattr(limits.time, "monotonic", lambda: now)
    limit = limits.RateLimit(per_minute=6)
    limit.spend("me", 6)
    with pytest.raises(limits.TooManyRequests) as refused:
        limit.spend("me")
    now += refused.value.seconds
    limit.spend("me")
    assert refused.value.seconds == 10


def test_a_token_past_its_rate_waits_and_others_do_not(cast, settings):
    settings.REQUESTS_PER_MINUTE = 3
    client = Client()

    def ask(person):
        return client.get("/api/v1/me", headers={"Authorization": f"Bearer {person.api.token}"})

    answers = [ask(cast.teacher) for _ in range(4)]
    assert [answer.status_code for answer in answers] == [200, 200, 200, 429]
    assert 1 <= int(answers[-1]["Retry-After"]) <= 20
    assert ask(cast.teammate).status_code == 200


def test_strangers_are_limited_by_an_address_that_they_cannot_choose(settings):
    settings.ANONYMOUS_REQUESTS_PER_MINUTE = 2
    client = Client()
    claims = [{"HTTP_X_FORWARDED_FOR": f"192.0.2.{n}", "HTTP_AUTHORIZATION": f"{n}"} for n in "123"]
    assert [start_device_login(client, **meta).status_code for meta in claims] == [201, 201, 429]
    assert start_device_login(client, REMOTE_ADDR="192.0.2.9").status_code == 201


def test_behind_a_trusted_proxy_each_client_has_its_own_address(settings):
    settings.ANONYMOUS_REQUESTS_PER_MINUTE = 1
    settings.TRUSTED_PROXIES = [ip_network("127.0.0.0/8")]
    client = Client()
    chains = ["192.0.2.1", "192.0.2.2, 127.0.0.2", "192.0.2.77, 192.0.2.1"]
    answers = [start_device_login(client, HTTP_X_FORWARDED_FOR=chain) for chain in chains]
    assert [answer.status_code for answer in answers] == [201, 201, 429]


def test_a_stranger_cannot_send_a_large_body():
    assert Client().post("/login/", {"username": "x" * 70_000}).status_code == 413


def test_guessing_a_password_locks_that_address_out(cast):
    cast.teacher.user.set_password("a long true password")
    cast.teacher.user.save()

    def sign_in(password, address="192.0.2.1"):
        form = {"username": "teacher", "password": password}
        return Client().post("/login/", form, REMOTE_ADDR=address)

    for guess in range(10):
        sign_in(f"guess {guess}")
    locked = sign_in("a long true password")
    assert (locked.status_code, locked["Retry-After"]) == (429, "900")
    assert sign_in("a long true password", "192.0.2.2").status_code == 302


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [("get", "/api/v1/me", 401), ("get", "/api/v1/nothing", 404), ("put", "/api/v1/me", 405)],
)
def test_every_refusal_of_the_api_is_json(method, path, status):
    response = getattr(Client(), method)(path)
    assert (response.status_code, list(response.json())) == (status, ["detail"])


def test_an_unknown_parameter_or_field_is_refused_by_name_on_every_route(cast):
    refused = cast.admin.api.get("genes", staet="active")
    assert re.search("no parameter 'staet'.* state", refused.json()["detail"])
    assert cast.admin.api.get("genes", state="active", limit=5).status_code == 200
    for request in api_requests(cast):
        for part in {"query", "body"} & request.parts.keys():
            answer = request.send(Input(request, (part, "typo"), None).encoded(1))
            assert answer.status_code == 422, request.name
            assert re.search("There is no (parameter|field) 'typo'", answer.text), request.name


def objects_in(schema, components):
    """Each object with named fields that a schema allows, at any depth."""
    if isinstance(schema, dict):
        if "$ref" in schema:
            yield from objects_in(components[schema["$ref"].split("/")[-1]], components)
        if schema.get("type") == "object" and "properties" in schema:
            yield schema
    if isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from objects_in(part, components)


def test_no_object_inside_a_body_takes_unknown_fields():
    bodies = [operation.get("requestBody") for operation in operations().values()]
    objects = list(objects_in(bodies, api.get_openapi_schema()["components"]["schemas"]))
    assert len(objects) > 30
    assert [each["title"] for each in objects if each.get("additionalProperties", True)] == []


def test_a_queued_event_may_hold_a_field_of_another_version(cast):
    event = {"type": "message", "conversation": "c", "id": "m", "text": "hello", "former": 1}
    answer = cast.admin.api.post("sync", {"host": "cli", "checkout": "c", "events": [event]})
    assert answer.json()["refused"] == []
    assert cast.admin.api.get("messages/m").status_code == 200


def test_another_protocol_is_named_before_its_unknown_fields(cast):
    answer = cast.admin.api.post("sync", {"protocol": 99, "later": 1})
    assert answer.status_code == 409
    assert "Upgrade GeneTree on the server" in answer.json()["detail"]


def test_a_session_does_not_open_the_api(cast):
    assert cast.admin.pages.get("/api/v1/me").status_code == 401


def test_an_unknown_host_name_is_refused_but_may_probe():
    client = Client(headers={"Host": "elsewhere.example"})
    refused = client.get("/api/v1/me")
    assert refused.status_code == 400
    assert "GENETREE_PUBLIC_URL" in refused.json()["detail"]
    assert client.get("/healthz").status_code == 200


@pytest.mark.parametrize("formatter", [JsonFormatter(), TextFormatter()])
def test_logs_hold_neither_words_nor_link_secrets(cast, caplog, monkeypatch, formatter):
    def broken(*_):
        raise ValueError("canary".upper())

    monkeypatch.setattr(projects, "create_project", broken)
    caplog.set_level(logging.INFO, "genetree_site")
    caplog.handler.setFormatter(formatter)
    monkeypatch.setattr(logging.root, "handlers", [caplog.handler])
    secret = links.create_sign_in_link(cast.teacher.user).split("/")[-2]
    for _ in "used", "again":
        Client().get(f"/login/{secret}/")
    Client(enforce_csrf_checks=True).post(f"/join/{secret}/")
    cast.admin.api.client.raise_request_exception = False
    response = cast.admin.api.post("/projects", {"slug": "new"})
    assert (response.status_code, list(response.json())) == (500, ["detail"])
    assert "builtins.ValueError" in caplog.text
    assert "GET /login/<" in caplog.text
    assert secret not in caplog.text
    assert "CANARY" not in caplog.text


def test_metrics_are_off_until_a_token_is_set_and_then_need_it(cast, settings):
    assert Client().get("/metrics").status_code == 404
    settings.METRICS_TOKEN = "scrape"
    cast.admin.api.get("/me")
    assert cast.staff.api.client.get("/metrics").status_code == 401
    text = Client().get("/metrics", headers={"Authorization": "Bearer scrape"}).text
    assert 'genetree_request_seconds_count{route="/api/v1/me",status="200"}' in text
    assert 'genetree_jobs{queue="quick",state="failed"} 0.0' in text
    assert 'genetree_heartbeat_age_seconds{queue="long"} +Inf' in text


def test_static_files_are_compressed_and_cached_by_content():
    client = Client(headers={"Accept-Encoding": "gzip"})
    response = client.get(static("admin/css/base.css"))
    assert "immutable" in response["Cache-Control"]
    assert b"body" in gzip.decompress(response.getvalue())
    again = client.get("/static/admin/css/base.css", headers={"If-None-Match": response["ETag"]})
    assert again.status_code == 304
    assert "immutable" not in again["Cache-Control"]
