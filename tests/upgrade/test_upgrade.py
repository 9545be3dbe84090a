"""Installs the first release, uses it, and installs this code over it. Run `make test-upgrade`.

TEST_PYTHON names the interpreter of a scratch environment, which this fills.
"""

import copy
import gzip
import json
import os
import subprocess
from contextlib import nullcontext
from types import SimpleNamespace

import httpx
import pytest

from tests.faults.upgrades import Upgrades
from tests.genes.client.checkout import Checkout
from tests.support.services import Postgres, wait_until
from tests.upgrade import first_release

PEOPLE = ("admin", "teacher", "teammate", "viewer")
LISTS = [
    *("shop/genes", "shop/invitations", "shop/agenda", "shop/targets", "staged/genes"),
    *(
        f"shop/targets/support/{rows}"
        for rows in ("versions", "active", "experiences", "rewards", "runs")
    ),
    *(f"shop/targets/triage/{rows}" for rows in ("versions", "active", "experiences", "suite")),
]
# What the upgrade means to change, as a table or a column.
REWRITTEN = {
    # Grants to groups have a table of their own.
    "guardian_groupobjectpermission",
    # A rule in someone's own words from a conversation becomes personal, and needs no approval.
    *("learning_approval", "pipeline_experience.input", "pipeline_experience.input_digest"),
    # A question that likeness alone had raised is withdrawn.
    *("genes_invitation.state", "genes_rivalry.open"),
    *("genes_gene.counting_since", "genes_gene.alarms_since"),
    # Clients send their instruction files again, for each checkout.
    "genes_instructions",
}
# The genes for which an agent quoted a conversation, and whose it was. Only they still see that.
QUOTED = {1: "admin", 2: "teacher", 5: "admin", 6: "admin", 13: "teammate", 14: "teacher"}

pytestmark = pytest.mark.timeout(1800)


def install(source, *more):
    pip = [os.environ["TEST_PYTHON"], "-m", "pip", "--quiet", "--disable-pip-version-check"]
    # Both have the same version number until the next release.
    subprocess.run([*pip, "uninstall", "--yes", "genetree"], check=True)
    subprocess.run([*pip, "install", "-c", source / "constraints.txt", source, *more], check=True)


def answers(server, tokens):
    """What the API tells each person, and what their agents are held to."""
    told = {}
    for name in PEOPLE:
        with server.client(tokens[name]) as api:
            paths = LISTS + [
                f"shop/genes/{g['id']}" for g in api.get("/projects/shop/genes").json()["items"]
            ]
            told[name] = {
                path: api.get(f"/projects/{path}").raise_for_status().json() for path in paths
            }
            for source in "print", "eval", "exec", "breakpoint", "input", "globals", "FIXME":
                action = {"type": "write", "path": "a.py", "content": f"{source}(1)\n"}
                hits = api.post("/projects/shop/checks", json=action).json()["hits"]
                told[name][source] = [hit["gene"] for hit in hits]
    return json.loads(json.dumps(told).replace(server.url, ""))


def differences(old, new, place=""):
    """Where something old is missing or has changed. What is new does not count."""
    if (
        isinstance(old, list)
        and old
        and isinstance(old[0], dict)
        and "id" in old[0]
        and isinstance(new, list)
    ):
        yield from differences(*({row["id"]: row for row in rows} for rows in (old, new)), place)
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            yield from differences(old[key], new.get(key, "(missing)"), f"{place}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{place}/{number}")
    elif old != new:
        yield f"{place}: {old!r:.200} became {new!r:.200}"


def as_intended(old_answers):
    """The earlier answers, less what the upgrade means to change."""
    expected = copy.deepcopy(old_answers)
    for name, told in expected.items():
        genes, invitations = told["shop/genes"]["items"], told["shop/invitations"]["items"]
        for gene in list(genes):
            # It is in its teacher's own words from a conversation, so it is now personal.
            if "breakpoint" in gene["sentence"] and name != "teammate":
                genes.remove(gene)
                del told[f"shop/genes/{gene['id']}"]
            elif name != QUOTED.get(gene["id"], name):
                told[f"shop/genes/{gene['id']}"]["quotes"] = []
        invitations[:] = [each for each in invitations if "may repeat" not in each["question"]]
        for invitation in invitations:
            del invitation["question"]
    return expected


def assert_same_answers(kept, server):
    changed = list(differences(as_intended(kept.answers), answers(server, kept.tokens)))
    assert not changed, "\n".join(changed)


def tables_in(backup):
    tables, rows, columns = {}, {}, []
    for record in map(json.loads, gzip.decompress(backup.read_bytes()).splitlines()):
        if isinstance(record, list):
            rows[record[0]] = dict(zip(columns, record, strict=True))
        elif "table" in record:
            rows, columns = tables.setdefault(record["table"], {}), record["columns"]
    return tables


class Agent:
    """Runs the hook commands that `connect` wrote, as Claude Code would."""

    def __init__(self, server, root):
        self.server, self.root = server, root
        self.hooks = json.loads((root / ".claude/settings.local.json").read_text())["hooks"]
        self.mcp = json.loads((root / ".mcp.json").read_text())["mcpServers"]["genetree"]

    def run(self, command, message, **options):
        text = json.dumps(message) + "\n"
        options |= {"cwd": self.root, "env": self.server.env, "capture_output": True, "text": True}
        return subprocess.run(command, input=text, check=True, **options).stdout

    def hook(self, event, **payload):
        payload |= {"hook_event_name": event, "session_id": "s", "cwd": str(self.root)}
        return self.run(self.hooks[event][0]["hooks"][0]["command"], payload, shell=True)

    def is_denied(self, command):
        return '"deny"' in self.hook(
            "PreToolUse", tool_name="Bash", tool_input={"command": command}
        )


def use_first_release(server, source, folder):
    kept = SimpleNamespace(server=server, **first_release.fill(server, source))
    server.token, server.arguments = kept.tokens["admin"], ("--only", "web")
    root = Checkout(folder / "shop", server.home).create().root
    with server:
        options = ["--url", server.url, "--project", "shop", "--host", "claude"]
        server.run("connect", *options, cwd=root, env={"GENETREE_TOKEN": server.token})
        kept.agent = Agent(server, root)
        kept.answers = answers(server, kept.tokens)
        server.run("export", server.home / "export.json", cwd=root)
    kept.agent.hook("UserPromptSubmit", prompt="remember: never run git reset --hard")
    server.run("backup", "old.gz")
    return kept


@pytest.fixture(scope="module")
def upgraded(make_module_server, tmp_path_factory):
    source = first_release.unpack(tmp_path_factory.mktemp("first-release"))
    install(source)
    assert os.environ.get("TEST_DATABASE_URL"), "This needs PostgreSQL too."
    kept = {}
    for name, variables in (
        ("sqlite", {"DATABASE_URL": "", "CELERY_BROKER_URL": ""}),
        ("postgresql", {}),
    ):
        server = make_module_server(start=False, empty=True, **variables)
        kept[name] = use_first_release(server, source, tmp_path_factory.mktemp(name))
    install(first_release.ROOT)
    return kept


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def kept(request, upgraded):
    """The tests below run in order, as the steps of one upgrade."""
    return upgraded[request.param]


def test_hooks_that_were_written_earlier_enforce_the_old_cache_while_the_server_is_down(kept):
    assert kept.agent.is_denied("git push --force")
    assert not kept.agent.is_denied("git push")


def test_an_earlier_export_still_checks_a_checkout(kept, tmp_path):
    root = Checkout(tmp_path / "ci", tmp_path / "home").create({"a.py": "x = 1\n"}).root
    export = kept.server.home / "export.json"
    assert kept.server.run("check", "--all", "--generation", export, cwd=root).returncode == 0


def test_every_row_keeps_every_value_of_the_columns_that_remain(kept):
    with kept.server:
        kept.server.run("backup", "new.gz")
    old, new = (tables_in(kept.server.home / name) for name in ("old.gz", "new.gz"))
    assert sum(map(len, old.values())) > 500
    changed = {
        f"{table}.{column}" if key in new[table] else table
        for table in old
        for key, row in old[table].items()
        for column, value in row.items()
        if key not in new[table] or new[table][key].get(column, value) != value
    }
    assert changed - REWRITTEN == set()


def test_everyone_is_told_what_they_were_told_before(kept):
    states = {gene["state"] for gene in kept.answers["admin"]["shop/genes"]["items"]}
    assert states == {"proposed", "active", "on_trial", "retired", "did_not_pass"}
    with kept.server:
        assert_same_answers(kept, kept.server)


def page(kept, name, url):
    cookies = {"genetree_session": kept.sessions[name]}
    return httpx.get(kept.server.url + url, cookies=cookies, trust_env=False, timeout=60)


def test_earlier_sessions_open_every_page_and_groups_and_departures_take_effect(kept):
    with kept.server:
        assert [url for url in kept.pages if page(kept, "admin", url).status_code >= 400] == []
        assert page(kept, "outsider", "/p/staged/").status_code == 200
        assert "Your words in shop" in page(kept, "former", "/settings/account/").text


def assert_queued_jobs_run(server):
    wait_until(lambda: server.api.get("/projects/shop/messages/queued").json()["settled"])
    assert server.api.get("/projects/shop/messages/queued").json()["outcome"] == "learned"
    rewards = "/projects/shop/targets/triage/rewards"
    wait_until(
        lambda: {row["value"] for row in server.api.get(rewards).json()["items"]} == {7, -0.5}
    )


def test_queued_jobs_run_and_a_queued_correction_arrives(kept):
    def is_learned():
        kept.agent.hook("UserPromptSubmit", prompt="Go on.")
        return kept.agent.is_denied("git reset --hard")

    kept.server.arguments = ()
    with kept.server as server:
        assert_queued_jobs_run(server)
        wait_until(is_learned, pause=0.5)
        wait_until(
            lambda: server.run("status", check=False).stdout.count("0 running, 0 waiting") == 2
        )
        assert server.run("status", check=False).stdout.count("failed: ") == 1, (
            "Only the one that had."
        )


@pytest.mark.parametrize("team", [False, True])
def test_an_upgrade_that_is_killed_changes_nothing_and_then_finishes(team, tmp_path):
    with Postgres() if team else nullcontext() as postgres:
        upgrades = Upgrades(tmp_path, postgres)
        stages = {upgrades.kill() for _ in range(3)}
        upgrades.finish()
    assert "with writes not committed" in stages
    assert upgrades.problems == []


def test_the_mcp_entry_that_was_written_earlier_starts(kept):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    assert "serverInfo" in kept.agent.run(
        [kept.agent.mcp["command"], *kept.agent.mcp["args"]], request
    )


def test_the_earlier_backup_restores_into_the_other_database(kept, make_server):
    other = {"DATABASE_URL": ""} if kept.server.env["DATABASE_URL"] else {}
    server = make_server("--only", "web", start=False, empty=True, **other)
    server.token = kept.tokens["admin"]
    server.run("restore", kept.server.home / "old.gz")
    with server:
        assert_same_answers(kept, server)
    server.arguments = ()
    assert_queued_jobs_run(server.start())
