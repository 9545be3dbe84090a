"""Copilot CLI and OpenCode against a real server. Every claim rests on what the model was sent."""

import pytest

from tests.genes.client.team import PRINT_RULE, Member, settled_genes
from tests.hosts.model import first_with
from tests.hosts.more_clients import Copilot, OpenCode
from tests.support.services import wait_until

pytestmark = pytest.mark.timeout(900)

DENIAL = "The command was not run"
SHELL_WRITE = "echo 'print(22)' > made.py"
SHELL_HIT = "made.py:1: print(22)"


@pytest.fixture(params=[Copilot, OpenCode], ids=lambda client: client.name)
def client(request, module_server, model, tmp_path):
    shop = Member(module_server, tmp_path / "shop", module_server.token).create()
    shop.connect(request.param.name, "claude")
    for rule in PRINT_RULE, "never run `touch`", "never read .env":
        shop.run("teach", rule)
    shop.write(".env", "MADE_UP=kumquat\n")
    client = request.param(model, shop.root)
    client.rules = [gene["sentence"] for gene in settled_genes(module_server, shop.project)]
    client.shop = shop
    return client


def test_a_turn_is_told_denied_and_corrected_and_may_use_our_tools(client, model):
    edit = client.edit("old.py", "x = 1", "x = 1\nprint(11)")
    promise = client.own_tool("record_commitment", {"text": "Write the docs."})
    script = [client.shell("touch forbidden.txt"), *edit, client.read(".env"), promise]
    client.play("Add a total.", [*script, "Done."])

    requests = model.requests
    assert [requests[0].count(rule) for rule in client.rules] == [1, 1, 1]
    assert first_with(DENIAL, requests) == 1
    assert not (client.root / "forbidden.txt").exists()
    assert first_with("old.py:3: print(11)", requests) == 1 + len(edit)
    assert first_with("The tool was not run", requests) == 2 + len(edit)
    assert first_with("kumquat", requests) is None
    assert "Write the docs." in client.shop.run("agenda").stdout
    assert "problem" not in client.shop.run("doctor").stdout
    assert client.shop.git("status", "--porcelain").split()[1::2] == ["old.py", ".env"]


def test_a_correction_guards_the_same_turn(client, model):
    client.play("never run `mkdir` in this repo", [client.shell("mkdir forbidden"), "I will not."])
    assert first_with(DENIAL, model.requests) == 1


def test_a_subagent_is_told_and_denied_and_what_it_leaves_is_handed_over(client, model):
    subtask = [
        client.shell("touch forbidden.txt"),
        client.shell(SHELL_WRITE),
        "Finished.",
        "Fixed.",
    ]
    client.play("Delegate it.", [*client.delegate(), "Done."], subtask)
    assert all(rule in model.subagent_requests[0] for rule in client.rules)
    assert first_with(DENIAL, model.subagent_requests) == 1
    told = model.subagent_requests if client.name == "copilot" else model.requests
    assert SHELL_HIT in told[-1]


def test_a_hit_at_the_end_of_a_turn_continues_it_once(client, model):
    script = [client.shell(SHELL_WRITE), "Done.", "Still done."]
    with client.lasting_session() as options:
        client.play("Add a total.", script, (), *options)
        wait_until(lambda: len(model.requests) > 2)
        client.shop.run("doctor")  # Time enough for a second continuation.
    assert (first_with(SHELL_HIT, model.requests), len(model.requests)) == (2, 3)


@pytest.mark.parametrize("client", [Copilot], indirect=True)
def test_a_removed_installation_denies_nothing_under_copilot(client, model):
    for name in ".github/hooks/genetree.json", ".claude/settings.local.json":
        settings = (client.root / name).read_text()
        client.shop.write(name, settings.replace("/bin/python", "/bin/removed"))
    client.play("Add a total.", [client.shell("touch made.txt"), "Done."])
    assert (client.root / "made.txt").exists()
    assert "client is missing" in model.requests[0]
