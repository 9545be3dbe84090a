"""A team's whole set-up, on real parts: nginx with TLS, PgBouncer, Redis over TLS, and SMTP."""

import os
import re
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import psycopg
import pytest
import trustme

from tests.genes.client.checkout import Checkout
from tests.support import services
from tests.support.mail_server import MailServer
from tests.support.services import wait_until

POSTGRES = os.environ.get("TEST_DATABASE_URL")
AUTHORITY = trustme.CA()

pytestmark = pytest.mark.skipif(not POSTGRES, reason="`make test-postgres` runs these.")


@pytest.fixture(scope="module")
def trust(tmp_path_factory):
    path = tmp_path_factory.mktemp("authority") / "ca.pem"
    AUTHORITY.cert_pem.write_to_path(path)
    return {"SSL_CERT_FILE": str(path)}


@pytest.fixture(scope="module")
def team(make_module_server, trust):
    certificate = AUTHORITY.issue_cert("localhost")
    with ExitStack() as stack:
        server = make_module_server(start=False, GENETREE_TRUSTED_PROXIES="127.0.0.1", **trust)
        server.database = server.env["DATABASE_URL"]
        server.mail = stack.enter_context(MailServer(certificate))
        server.nginx = stack.enter_context(services.Nginx(certificate, server.url))
        server.url = f"https://localhost:{server.nginx.port}"
        server.env |= {
            "DATABASE_URL": stack.enter_context(services.PgBouncer(server.database)).url,
            "CELERY_BROKER_URL": stack.enter_context(services.TlsRedis(certificate)).url,
            "GENETREE_EMAIL_URL": server.mail.url,
            "GENETREE_PUBLIC_URL": server.url,
        }
        with ThreadPoolExecutor() as together:
            server.token, *_ = (
                run.stdout.strip() for run in together.map(server.run, ["token"] * 3)
            )
        server.api = browser(server, trust, f"{server.url}/api/v1")
        server.api.headers["Authorization"] = f"Bearer {server.token}"
        yield stack.enter_context(server)


def browser(server, trust, base_url=None):
    context = ssl.create_default_context(cafile=trust["SSL_CERT_FILE"])
    options = {"follow_redirects": True, "trust_env": False, "timeout": 60}
    return httpx.Client(base_url=base_url or server.url, verify=context, **options)


def teach(team, slug, text):
    team.add_project(slug)
    message = {"conversation": "c", "id": "m", "text": text, "explicit": True}
    team.api.post(f"/projects/{slug}/messages", json=message).raise_for_status()
    wait_until(lambda: team.api.get(f"/projects/{slug}/messages/m").json()["settled"])


def test_no_lock_outlives_a_start_behind_pgbouncer(team):
    with psycopg.connect(team.database) as database:
        held = "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database"
        held += " WHERE locktype = 'advisory' AND datname = current_database()"
        assert database.execute(held).fetchone() == (0,)


def test_a_person_signs_in_saves_a_form_and_gets_mail_with_the_public_url(team, trust):
    def post(path, **form):
        token = re.search(r'csrfmiddlewaretoken" value="(\w+)', person.get(path).text)[1]
        return person.post(
            path, data=form | {"csrfmiddlewaretoken": token}, headers={"Origin": team.url}
        )

    person = browser(team, trust)
    assert "max-age" in person.get(team.sign_in_link()).headers["Strict-Transport-Security"]
    assert "Saved." in post("/settings/account/", action="email", email="admin@example.com").text
    post("/password-reset/", email="admin@example.com")
    [mail] = wait_until(lambda: team.mail.messages)
    assert f"{team.url}/password-reset/" in mail.get_content()
    assert "/login/" not in (team.nginx.folder / "access.log").read_text()


def test_a_checkout_connects_through_nginx_and_is_held_to_a_rule(
    team, tmp_path, monkeypatch, trust
):
    teach(team, "shop", "never run git push --force")
    monkeypatch.setenv("SSL_CERT_FILE", trust["SSL_CERT_FILE"])
    checkout = Checkout(tmp_path / "shop", tmp_path / "home").create()
    variables = {"GENETREE_HOME": str(checkout.home), "GENETREE_TOKEN": team.token}
    options = ["--url", team.url, "--project", "shop", "--host", "claude"]
    team.run("connect", *options, cwd=checkout.root, env=variables)
    assert checkout.agent().announce("git push -f").objection


def test_an_import_larger_than_nginxs_default_and_a_backup_pass_through(team):
    team.add_project("bulk")
    team.api.post("/projects/bulk/targets", json={"name": "t", "kind": "prompt"})
    rows = "".join(f'{{"id": "r{n}", "value": 1, "source": "{"s" * 180}"}}\n' for n in range(6000))
    path = "/projects/bulk/targets/t/imports"
    batch = team.api.post(path, params={"ledger": "rewards"}, content=rows).json()["id"]
    wait_until(lambda: team.api.get(f"{path}/{batch}").json()["state"] in ("done", "failed"))
    assert team.api.get(f"{path}/{batch}").json()["rows_added"] == 6000
    assert int(re.search(r"\d+", team.run("backup", "all.gz").stdout.replace(",", ""))[0]) > 6000


def test_erased_words_are_in_no_row_of_postgresql(team):
    def stored():
        dump = [services.Postgres.program("pg_dump"), "--data-only", team.database]
        return b"canary77" in subprocess.run(dump, capture_output=True, check=True).stdout

    teach(team, "erased", "never call canary77()")
    assert stored()
    team.api.delete("/projects/erased/conversations/c").raise_for_status()
    wait_until(lambda: not stored())


@pytest.mark.parametrize(
    ("authority", "name", "complaint"),
    [
        (trustme.CA(), "localhost", "certificate verify failed"),
        (AUTHORITY, "elsewhere.example", "mismatch"),
    ],
)
@pytest.mark.parametrize("names_authority", [False, True])
def test_redis_must_prove_its_name(team, trust, names_authority, authority, name, complaint):
    query = f"?ssl_ca_certs={trust['SSL_CERT_FILE']}" * names_authority
    code = "from genetree_site.celery import app; app.connection().ensure_connection(max_retries=0)"
    with services.TlsRedis(authority.issue_cert(name)) as impostor:
        variables = {"CELERY_BROKER_URL": impostor.url + query}
        result = team.run("manage", "shell", "-c", code, env=variables, check=False)
    assert complaint in result.stderr
