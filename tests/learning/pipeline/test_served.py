"""The pipeline on a real server, with real workers, a real browser and the Python client."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest
from playwright.sync_api import expect

from learning.client import AsyncClient, Client, Refused, Unreachable, gate_command
from learning.errors import InvalidInput
from tests.learning.pipeline.support import Service, ok
from tests.support.services import wait_until

DOCS = Path(__file__).parents[3] / "docs"


def example(page):
    return re.search(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


@pytest.fixture(scope="module")
def receiver():
    with closing(Service()) as service:
        yield service


@pytest.fixture(scope="module")
def server(make_module_server, receiver):
    return make_module_server(GENETREE_OUTBOUND_ALLOW_LIST=receiver.url, GENETREE_JOB_LEASE="3")


def released(server, slug, content):
    server.add_project(slug, "trusted_automatic")
    path = f"/projects/{slug}/targets/t"
    for version, text in ("v1", content), ("v2", "Second {{name}}"):
        server.api.post(
            f"{path}/versions", json={"version": version, "kind": "prompt", "content": text}
        )
    ok(server.api.post(f"{path}/versions/v1/activate"))
    return path


def test_the_runner_example_in_the_docs_prints_what_it_says():
    code = example("pipeline-runs.md")
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert code.endswith(f"# {printed}")


def test_the_example_in_the_docs_runs_the_whole_loop(server, open_page, tmp_path):
    env = os.environ | {"GENETREE_URL": server.url, "GENETREE_TOKEN": server.token}
    command, page = [sys.executable, "-c", example("pipeline.md")], open_page(server.sign_in_link())
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as script:
        try:
            for _ in range(2):
                page.goto(script.stdout.readline().removeprefix("Approve at "))
                page.get_by_role("button", name="Approve and activate").click()
                page.wait_for_load_state("networkidle")
            assert script.stdout.read() == "Routed to shipping\n"
        finally:
            script.kill()
    page.goto(f"{server.url}/p/helpdesk/targets/router/")
    page.get_by_role("button", name="Roll back to v1").click()
    expect(page.get_by_text("Rolled back: v1 is active.")).to_be_visible()
    with Client(server.url, server.token, "helpdesk", cache_dir=tmp_path) as app:
        assert app.route("router", "where is my parcel") == "billing"


def test_the_whole_loop_works_by_page_without_javascript(server, open_page):
    server.add_project("pages")
    page = open_page(server.sign_in_link(), java_script_enabled=False)

    def press(name, role="button"):
        with page.expect_navigation():
            page.get_by_role(role, name=name).first.click()

    def wait_for(text):
        wait_until(lambda: page.goto(page.url) and page.get_by_text(text).count(), pause=0.3)

    page.goto(f"{server.url}/p/pages/targets/")
    page.get_by_label("Name").fill("router")
    page.get_by_label("Kind").select_option("routing_profile")
    press("Create target")
    home = page.url
    press("Stage a version", "link")
    page.get_by_role("textbox", name="Version").fill("v1")
    for button in "Stage", "Submit for approval", "Approve and activate v1":
        press(button)
    for ledger, row in ("experiences", "late parcel"), ("suite", "lost parcel"):
        page.goto(f"{home}imports/?ledger={ledger}")
        data = f"text;label\n{row};shipping\n".encode()
        page.get_by_label("File").set_input_files(
            {"name": "a.csv", "mimeType": "text/csv", "buffer": data}
        )
        press("Upload")
        press("Import")
        wait_for("Added 1 row")
    page.goto(f"{home}runs/")
    press("Start run")
    wait_for("Approval required")
    press("Review", "link")
    press("Approve and activate")
    assert (
        "shipping"
        in ok(server.api.get("/projects/pages/targets/router/active"))["content"]["routes"]
    )


def test_the_client_caches_renders_and_reports(server, tmp_path):
    path = released(server, "client", "Hello {{name}}")
    token = ok(server.api.post("/projects/client/agent-tokens", json={}), 201)["token"]
    with Client(server.url, token, "client", max_age=600, cache_dir=tmp_path) as app:
        assert app.render("t", name="you") == "Hello you"
        assert app.active("t", max_age=0) is app.active("t")
        with pytest.raises(InvalidInput):
            app.render("t")
        server.api.post(f"{path}/versions/v2/activate")
        assert (app.active("t").version, app.active("t", max_age=0).version) == ("v1", "v2")
        key = app.record_experience("t", {"name": "you"}, "Hi", kind="positive", reward=1)
        app.record_reward("t", -2, experience=key, components={"tone": -2})
        assert app.flush(30)
        rewards = ok(server.api.get(f"{path}/rewards", params={"experience": key}))["items"]
        assert [reward["value"] for reward in rewards] == [-2, 1]
        server.client(token).delete("/me/token")
        with pytest.raises(Refused, match="revoked"):
            app.active("t", max_age=0)


def test_each_client_stamps_what_it_served_and_loses_no_good_report(server, tmp_path):
    path, errors = released(server, "stamps", "Hello {{name}}"), []
    ok(server.api.post(f"{path}/versions/v2/activate"))
    options = {"cache_dir": tmp_path, "on_error": errors.append}

    async def serve(app, version):
        active = await app.active("t", version=version)
        await asyncio.sleep(0.05)
        app.record_reward("t", 1, experience="unknown")
        key = app.record_experience("t", active.render(name=version), {"at": date(2027, 1, 1)})
        app.record_reward("t", 1, experience=key)

    async def main():
        async with AsyncClient(server.url, server.token, "stamps", **options) as app:
            await asyncio.gather(serve(app, "v1"), serve(app, "v2"))
            assert (await app.request("t", "you"))["messages"][0]["content"] == "Second you"
            assert await app.flush(30)

    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, main()).result()
    for version, text in ("v1", "Hello v1"), ("v2", "Second v2"):
        [row] = ok(server.api.get(f"{path}/experiences", params={"version": version}))["items"]
        [reward] = ok(server.api.get(f"{path}/rewards", params={"version": version}))["items"]
        assert (row["input"], reward["experience"]) == (text, row["id"])
    assert [error.status for error in errors] == [422, 422]


def test_one_command_stages_a_file_and_gives_the_gates_verdict(
    server, tmp_path, monkeypatch, capsys
):
    server.add_project("ci", "trusted_automatic")
    monkeypatch.setenv("GENETREE_TOKEN", server.token)
    file, path = tmp_path / "router.yaml", "/projects/ci/targets/router"

    def gate(routes, *more):
        file.write_text(f"routes: {routes}")
        for command in ["add", "."], ["commit", "-qm", "Change the routes", "--allow-empty"]:
            identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
            subprocess.run(["git", *identity, *command], cwd=tmp_path, check=True)
        code = gate_command.main(["ci", "router", str(file), "--url", server.url, *more])
        return code, capsys.readouterr().out

    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    first = "{billing: [my invoice], no: [my password]}"
    assert gate(first, "--kind=routing_profile", "--submit")[0] == 0
    cases = {"invoice copy": "billing", "new password": "no", "late parcel": "shipping"}
    server.api.post(
        f"{path}/suite", json={"cases": [{"input": a, "expected": b} for a, b in cases.items()]}
    )
    code, printed = gate(first)
    assert (code, "Passes 66.7% of 3 cases" in printed, "late parcel" in printed) == (0, True, True)
    code, printed = gate("{billing: [my invoice], shipping: [my parcel]}", "--version=worse")
    assert (code, "regressed 1" in printed, '"new password"' in printed) == (1, True, True)
    staged = ok(server.api.get(f"{path}/versions/worse"))
    assert (staged["message"], len(staged["commit"])) == ("Change the routes", 40)
    assert gate("{billing: not a list}")[0] == 1
    better = first.replace("}", ", shipping: [my parcel]}")
    assert gate(better, "--version=better")[0] == 0
    assert ok(server.api.get(path))["active"] != "better"
    assert gate(better, "--version=better", "--submit")[0] == 0
    assert ok(server.api.get(path))["active"] == "better"


def test_a_script_that_ends_without_closing_its_client_still_reports(server, tmp_path):
    path = released(server, "script", "Hello {{name}}")
    code = (
        "import os, sys; from learning.client import Client\n"
        "Client(sys.argv[1], os.environ['TOKEN'], 'script', timeout=30).record_reward('t', 7)"
    )
    env = os.environ | {"TOKEN": server.token, "GENETREE_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code, server.url], env=env, check=True)
    assert [row["value"] for row in ok(server.api.get(f"{path}/rewards"))["items"]] == [7]


def test_a_server_that_hangs_holds_up_no_report_and_raises_nothing(tmp_path):
    errors = []
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with Client(
            url, "token", "p", timeout=1, cache_dir=tmp_path, on_error=errors.append
        ) as app:
            keys = {app.record_experience("t", "text", object()) for _ in range(100)}
            app.record_reward("t", float("nan"))
    [kept] = tmp_path.glob("unsent-*/*.json")
    assert (len(keys), len(json.loads(kept.read_text())), len(errors)) == (100, 100, 1)


def test_a_kill_in_mid_import_and_mid_activation_loses_and_repeats_nothing(
    server, receiver, tmp_path
):
    path, release = released(server, "killed", "Hello {{name}}"), threading.Event()
    ok(server.api.patch(path, json={"deployment_url": receiver.url}))
    wait_until(lambda: not ok(server.api.get(path))["deployment_pending"])
    with Client(server.url, server.token, "killed", cache_dir=tmp_path) as app:
        app.active("t")
    rows = "input,reward\n" + "some text,1\n" * 15_000
    started = ok(server.api.post(f"{path}/imports?ledger=experiences", content=rows), 202)
    progress = f"{path}/imports/{started['id']}"
    wait_until(lambda: ok(server.api.get(progress))["rows_read"], pause=0.01)
    receiver.answer = lambda body: (release.wait() and 200, {})
    ok(server.api.post(f"{path}/versions/v2/activate"), 202)
    wait_until(lambda: len(receiver.requests) == 2, pause=0.01)
    for process in server.processes():
        process.kill()
    server.process.wait()
    release.set()

    with Client(server.url, server.token, "killed", cache_dir=tmp_path, timeout=0.2) as app:
        assert app.render("t", name="again") == "Hello again"
        with pytest.raises(Unreachable):
            app.active("never fetched")
        app.record_reward("t", 1, objective="while down")
        assert not app.flush(0.1)
    assert server.run("export-ledger", "killed", "t", "rewards").stdout.count("\n") in (1, 15_001)

    server.start()
    wait_until(lambda: ok(server.api.get(progress))["state"] == "done")
    wait_until(lambda: ok(server.api.get(path))["active"] == "v2")
    assert server.api.get(f"{path}/export?ledger=rewards").text.count("\n") == 15_000
    assert len(ok(server.api.get(f"{path}/activations"))["items"]) == 2
    assert len({headers["webhook-id"] for headers, _ in receiver.requests[1:]}) == 1
    with Client(server.url, server.token, "killed", cache_dir=tmp_path) as app:
        assert app.flush(30)
    [late] = ok(server.api.get(f"{path}/rewards", params={"objective": "while down"}))["items"]
    assert (late["version"], list(tmp_path.glob("unsent-*/*"))) == ("v1", [])
