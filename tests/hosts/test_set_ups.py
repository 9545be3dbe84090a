"""Each way of setting the real clients up: a checkout, a worktree, a machine, a clone, a plugin."""

import json
import os
import subprocess
import sys

import pytest

from tests.genes.client.team import Member, approve, settled_genes
from tests.hosts.clients import CLIENTS
from tests.hosts.more_clients import Copilot, OpenCode, environment_of

pytestmark = pytest.mark.timeout(900)

ALL_CLIENTS = CLIENTS | {"copilot": Copilot, "opencode": OpenCode}
DENIAL = "The command was not run"
TEXT_RULE = "Always explain trade-offs in plain words"


@pytest.fixture(scope="module")
def team(module_server, tmp_path_factory):
    """The first commit has no set-up. The second has, with a server that nothing answers for."""
    admin = Member(module_server, tmp_path_factory.mktemp("team") / "shop", module_server.token)
    admin.create().connect()
    for rule in "never run `touch`", TEXT_RULE:
        admin.run("teach", rule)
    for gene in settled_genes(module_server, admin.project):
        approve(module_server, gene)
    admin.run("init", *(f"--host={name}" for name in ALL_CLIENTS))
    setup = json.loads((admin.root / ".genetree.json").read_text())
    admin.write(".genetree.json", json.dumps(setup | {"url": "https://genetree.invalid"}))
    admin.commit()
    return admin


@pytest.fixture
def clone(team, tmp_path):
    clone = Member(team.server, tmp_path / "renamed", team.token)
    team.git("clone", "-q", team.root, clone.root)
    return clone


@pytest.fixture
def bare_clone(clone):
    clone.git("reset", "-q", "--hard", "HEAD~")
    return clone


@pytest.fixture
def client_on_path(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{os.path.dirname(sys.executable)}")


def assert_held_to_the_rules(client, model, *options):
    client.play("Add a total.", [client.shell("touch forbidden.txt"), "Done."], (), *options)
    assert model.requests[0].count("trade-offs in plain words") == 1
    assert model.requests[1].count(DENIAL) == 1
    assert not (client.root / "forbidden.txt").exists()


@pytest.mark.usefixtures("client_on_path")
@pytest.mark.parametrize("name", ALL_CLIENTS)
def test_a_fresh_clone_with_no_server_is_held_to_the_committed_rules(clone, model, name):
    assert_held_to_the_rules(ALL_CLIENTS[name](model, clone.root), model)


def test_without_the_client_the_person_is_told_and_no_tool_is_blocked(clone, model):
    client = CLIENTS["claude"](model, clone.root)
    output = client.play("Add a total.", [client.shell("touch made.txt"), "Done."])
    assert "client is missing" in output
    assert (clone.root / "made.txt").exists()


@pytest.mark.usefixtures("client_on_path")
def test_the_plugin_holds_claude_code_to_the_rules_and_offers_the_tools(clone, model, tmp_path):
    clone.git("rm", "-qr", ".claude", ".mcp.json")
    clone.run("plugin", tmp_path / "market")
    client = CLIENTS["claude"](model, clone.root)
    (program, *_), variables = client.launch("", ())
    for words in ["marketplace", "add", tmp_path / "market"], ["install", "genetree@genetree"]:
        env = environment_of(client, variables)
        subprocess.run([program, "plugin", *words], cwd=client.home, env=env, check=True, input="")
    assert_held_to_the_rules(client, model)
    assert "mcp__plugin_genetree_genetree__propose_gene" in model.requests[-1]


@pytest.mark.parametrize("name", ALL_CLIENTS)
def test_a_connected_machine_covers_a_clone(bare_clone, model, name):
    client = ALL_CLIENTS[name](model, bare_clone.root)
    launch = client.launch

    def launch_connected(prompt, more):
        """After the test's own user settings are written."""
        launched = launch(prompt, more)
        env = {"HOME": str(client.home), "GENETREE_HOME": "", "GENETREE_TOKEN": bare_clone.token}
        words = "connect", "--machine", "--url", bare_clone.server.url, f"--host={name}"
        bare_clone.server.run(*words, cwd=client.home, env=env)
        return launched

    client.launch = launch_connected
    assert_held_to_the_rules(client, model)
    assert bare_clone.git("status", "--porcelain") == ""


def test_codex_runs_the_hooks_in_a_worktree(team, bare_clone, model, tmp_path):
    linked = Member(team.server, tmp_path / "linked", team.token)
    bare_clone.git("worktree", "add", "-q", linked.root)
    linked.run("connect", "--url", team.server.url, "--host=codex")
    trust = f'projects={{"{bare_clone.root}"={{trust_level="trusted"}}}}'
    assert_held_to_the_rules(CLIENTS["codex"](model, linked.root), model, "-c", trust)


def test_gemini_reads_its_settings_with_our_hooks_among_the_comments(team, bare_clone, model):
    bare_clone.write(".gemini/settings.json", '{\n  // Ours.\n  "ui": {} /* none */\n}\n')
    bare_clone.run("connect", "--url", team.server.url, "--host=gemini")
    assert_held_to_the_rules(CLIENTS["gemini"](model, bare_clone.root), model)


@pytest.mark.parametrize("name", ALL_CLIENTS)
def test_a_script_that_an_agent_runs_cannot_act_as_the_person(bare_clone, model, name):
    bare_clone.write("script.sh", f"{sys.executable} -m genetree_site pause")
    client = ALL_CLIENTS[name](model, bare_clone.root)
    client.play("Run the script.", [client.shell("sh script.sh"), "Done."])
    assert "acts as the person" in model.requests[1]
