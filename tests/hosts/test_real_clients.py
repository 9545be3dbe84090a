"""The real clients against a real server. Every claim rests on what the model was sent."""

import pytest

from tests.genes.client.team import PRINT_RULE, Member, approve, settled_genes
from tests.hosts.clients import CLIENTS
from tests.hosts.model import ScriptedModel

pytestmark = pytest.mark.timeout(900)

DELIVERY = "The team has set these rules"
DENIAL = "The command was not run"
CONTINUATION = "This turn's reply or changes break a rule"
SHELL_WRITE = "echo 'print(22)' > made.py"


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model
        model.shutdown()


@pytest.fixture(params=CLIENTS)
def client(request, module_server, model, tmp_path):
    """A client in a checkout whose person has taught two guards."""
    shop = Member(module_server, tmp_path / "shop", module_server.token).create()
    shop.connect(request.param)
    shop.run("teach", PRINT_RULE)
    shop.run("teach", "never run `touch`")
    client = CLIENTS[request.param](model, shop.root)
    client.rules = [gene["sentence"] for gene in settled_genes(module_server, shop.project)]
    client.shop = shop
    return client


def first_with(text, requests):
    return next((n for n, request in enumerate(requests) if text in request), None)


def test_a_turn_is_told_denied_corrected_and_continued_exactly_once(client, model):
    edit = client.edit("old.py", "x = 1", "x = 1\nprint(11)")
    failing_write = client.shell(f"{SHELL_WRITE}; exit 3")
    script = [client.shell("touch forbidden.txt"), *edit, failing_write, "Done."]
    client.play("Add a total.", [*script, client.shell("echo 'print(33)' > more.py"), "Fixed."])

    requests = model.requests
    assert all(rule in requests[0] for rule in client.rules)
    assert first_with(f"Rule: {client.rules[1]}", requests) == first_with(DENIAL, requests) == 1
    assert not (client.root / "forbidden.txt").exists()
    assert first_with("old.py:3: print(11)", requests) == 1 + len(edit)
    assert first_with("old.py:1: print", requests) is None
    assert first_with("made.py:1: print(22)", requests) == len(script)
    assert first_with(CONTINUATION, requests) == len(script)
    assert len(requests) == len(script) + 2
    assert "problem" not in client.shop.run("doctor").stdout
    assert client.shop.git("status", "--porcelain").split()[1::2] == [
        "old.py",
        "made.py",
        "more.py",
    ]


def test_a_subagent_is_told_denied_and_continued_once(client, model):
    subtask = [client.shell("touch forbidden.txt"), client.shell(SHELL_WRITE)]
    subtask += map(client.finish_subtask, ["Finished.", "Fixed."])
    client.play("Delegate it.", [*client.delegate(), "Done."], subtask)

    requests = model.subagent_requests
    assert all(rule in requests[0] for rule in client.rules)
    assert first_with(DENIAL, requests) == 1
    assert first_with("made.py:1: print(22)", requests) == 3
    assert len(requests) == 4
    assert len(model.requests) == len(client.delegate()) + 1


def test_the_host_starts_the_mcp_server_and_offers_its_tools(client, model):
    steps, options = client.look_for_tools()
    client.play("Look around.", [*steps, "Done."], (), *options)
    assert "propose_gene" in model.requests[-1]


@pytest.mark.parametrize("client", ["claude", "codex"], indirect=True)
def test_the_rules_arrive_again_after_compaction(client, model):
    client.play("Work for long.", [*client.overflow(), "Done."])
    assert "Summary." in model.requests[-1]
    assert all(rule in model.requests[-1] for rule in client.rules)


@pytest.mark.parametrize("client", ["gemini"], indirect=True)
def test_gemini_gets_the_rules_with_its_first_tool_result_after_compression(client, model):
    # Gemini compresses only what precedes a second user message, which a continuation provides.
    work = [client.shell("seq 3000") for _ in range(3)]
    script = [*work, client.shell(SHELL_WRITE), "Done.", client.shell("true", 900_000)]
    client.play("Work for long.", [*script, client.shell("true"), "Fixed."])
    compressed = first_with("<state_snapshot>Summary.", model.requests)
    assert [DELIVERY in request for request in model.requests[compressed:]] == [False, True]


@pytest.mark.parametrize("source", CLIENTS)
def test_a_rule_taught_in_one_host_and_approved_holds_in_the_others(
    source, module_server, model, tmp_path
):
    teacher = Member(module_server, tmp_path / "teacher", module_server.token).create()
    teacher.connect(source)
    CLIENTS[source](model, teacher.root).play(PRINT_RULE, ["I will."])
    (gene,) = settled_genes(module_server, teacher.project)
    approve(module_server, gene)

    token = module_server.add_person("teammate", teacher.project).token
    for name in CLIENTS.keys() - {source}:
        teammate = Member(module_server, tmp_path / name, token).create()
        teammate.connect(name)
        client = CLIENTS[name](model, teammate.root)
        client.play("Add a total.", [*client.edit("old.py", "x = 1", "print(11)"), "Done."])
        assert gene["sentence"] in model.requests[0]
        assert "old.py:2: print(11)" in model.requests[-1]
