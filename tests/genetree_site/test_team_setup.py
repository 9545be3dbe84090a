"""The set-up of docs/operations.md. The tests play the part of the proxy."""

import json
import re
from pathlib import Path

import httpx
import pytest

from genetree_site import settings
from tests.support.services import wait_until

PUBLIC_URL = "https://genetree.example.com"
PROXY = {
    "Host": "genetree.example.com",
    "X-Forwarded-Proto": "https",
    "X-Forwarded-For": "192.0.2.7",
}


@pytest.fixture(scope="module")
def team_server(make_module_server):
    return make_module_server(
        *("--only", "web", "--web-processes", "2"),
        GENETREE_PUBLIC_URL=PUBLIC_URL,
        GENETREE_TRUSTED_PROXIES="127.0.0.1",
        GENETREE_METRICS_TOKEN="scrape",
    )


def test_djangos_deployment_check_is_clean(team_server):
    result = team_server.run("manage", "check", "--deploy", "--fail-level", "WARNING")
    assert "no issues (0 silenced)" in result.stdout


def test_signing_in_through_the_proxy_sets_a_secure_cookie_and_logs_no_secret(team_server):
    path = team_server.sign_in_link().removeprefix(PUBLIC_URL)
    response = httpx.get(team_server.url + path, headers=PROXY)
    assert re.search(r"genetree_session=[^,]+,[^,]+Secure", response.headers["Set-Cookie"])
    assert "max-age=31536000" in response.headers["Strict-Transport-Security"]
    [line] = wait_until(lambda: re.findall(r".*GET /login/<.*", team_server.output()))
    assert json.loads(line)["address"] == "192.0.2.7"
    assert not re.search(r"/login/[\w-]{30}", team_server.output())


def test_plain_http_is_sent_to_https_but_probes_are_answered(team_server):
    assert httpx.get(f"{team_server.url}/inbox/").headers["Location"] == f"{PUBLIC_URL}/inbox/"
    assert httpx.get(f"{team_server.url}/readyz").json()["status"] == "ok"


def test_only_a_trusted_proxy_can_say_that_a_request_was_secure(client, real_commits, settings):
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    settings.SECURE_SSL_REDIRECT = True
    assert client.get("/api/v1/me", HTTP_X_FORWARDED_PROTO="https").status_code == 301


def test_metrics_add_up_all_web_processes(team_server):
    for _ in range(20):
        httpx.get(f"{team_server.url}/api/v1/me", headers=PROXY)
    text = httpx.get(f"{team_server.url}/metrics", headers={"Authorization": "Bearer scrape"}).text
    assert 'genetree_request_seconds_count{route="/api/v1/me",status="401"} 20.0' in text


def test_every_variable_is_documented():
    source = Path(settings.__file__)
    manual = (source.parents[1] / "docs" / "configuration.md").read_text()
    variables = set(re.findall(r'env\.\w+\(\s*"([A-Z_]+)"', source.read_text()))
    assert "DATABASE_URL" in variables
    assert {name for name in variables if f"`{name}`" not in manual} == set()
