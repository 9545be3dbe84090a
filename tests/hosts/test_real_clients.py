"""The real clients against a real server. Every claim rests on what the model was sent."""

import json

import pytest

from genes.client.storage import cache
from tests.genes.client.checkout import gene as cached
from tests.genes.client.team import PRINT_RULE, Member, approve, settled_genes
from tests.hosts.clients import CLIENTS
from tests.hosts.model import first_with

pytestmark = pytest.mark.timeout(900)

DELIVERY = "The team has set these rules"
DENIAL = "The command was not run"
CONTINUATION = "This turn's reply or changes break a rule"
SHELL_WRITE = "echo 'print(22)' > made.py"
CONTEXT_RULES = [
    cached(1, "Never commit on main.", {"commands": ["git commit"], "branch": ["main"]}),
    cached(2, "Never read private.txt.", {"protect": ["private.txt"], "against": ["read"]}),
    cached(3, "Ask before deploying.", {"commands": ["make deploy"], "strength": "ask"}),
    cached(4, "Count in cents.", paths=["billing/**"]),
    cached(5, "Test first.", {"run_first": ["make test"], "before": ["commit"], "paths": ["*.py"]}),
]


@pytest.fixture(params=CLIENTS)
def name(request):
    return request.param


@pytest.fixture
def untaught(name, module_server, model, tmp_path):
    shop = Member(module_server, tmp_path / "shop", module_server.token).create()
    shop.connect(name)
    client = CLIENTS[name](model, shop.root)
    client.shop = shop
    return client


@pytest.fixture
def client(untaught, module_server):
    """A client in a checkout whose person has taught two guards."""
    for rule in PRINT_RULE, "never run `touch`":
        untaught.shop.run("teach", rule)
    untaught.rules = [g["sentence"] for g in settled_genes(module_server, untaught.shop.project)]
    return untaught


def commands(*lines):
    return [{"type": "command", "command": line} for line in lines]


def test_a_turn_is_told_denied_corrected_and_continued_exactly_once(client, model):
    edit = client.edit("old.py", "x = 1", "x = 1\nprint(11)")
    failing_write = client.shell(f"{SHELL_WRITE}; exit 3")
    script = [client.shell("touch forbidden.txt"), *edit, failing_write, "Done."]
    client.play("Add a total.", [*script, client.shell("echo 'print(33)' > more.py"), "Fixed."])

    requests = model.requests
    assert all(rule in requests[0] for rule in client.rules)
    assert first_with(DENIAL, requests) == 1
    assert f": {client.rules[1]}\\n  - touch" in requests[1]
    assert not (client.root / "forbidden.txt").exists()
    assert first_with("old.py:3: print(11)", requests) == 1 + len(edit)
    assert first_with("old.py:1: print", requests) is None
    assert first_with("made.py:1: print(22)", requests) == len(script)
    assert first_with(CONTINUATION, requests) == len(script)
    assert len(requests) == len(script) + 2
    assert "problem" not in client.shop.run("doctor").stdout
    changed = client.shop.git("status", "--porcelain").split()[1::2]
    assert changed == ["old.py", "made.py", "more.py"]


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


def test_a_correction_becomes_a_guard_by_the_agents_tool_call_with_no_permission_prompt(
    untaught, model
):
    client, words = untaught, "don't ever do that again"
    bad = client.shell("git stash clear")
    client.play("Tidy up.", [bad, "Done."])
    rule = {
        "kind": "guard",
        "sentence": "Never clear git's stash.",
        "quote": words,
        "definition": {"commands": ["git stash clear"]},
        "violating": commands("git stash clear", "cd app && git stash clear"),
        "compliant": commands("git stash list", "git stash"),
    }
    client.resume(words, [client.own_tool("propose_gene", rule), "I won't."])
    invitation = model.requests[0].rpartition("[GeneTree]")[2]
    assert "propose_gene" in invitation
    assert "git stash clear" in invitation
    assert "passed the gates" in model.requests[-1]
    (gene,) = settled_genes(client.shop.server, client.shop.project)
    client.resume("Tidy up again.", [bad, "Done."])
    assert first_with(f"Rule G{gene['id']}: {rule['sentence']}", model.requests) == 1


def test_guards_see_branch_order_and_reads_ask_first_and_arrive_with_their_folder(untaught, model):
    client, shop = untaught, untaught.shop
    shop.write("billing/tax.py", "rate = 1\n")
    shop.write("private.txt", "CANARY\n")
    shop.write("Makefile", "test:\n\t@true\ndeploy:\n\t@touch deployed\n")
    for name, value in ("user.name", "teacher"), ("user.email", "teacher@example.com"):
        shop.git("config", name, value)
    shop.commit()
    # The server leaves a view alone for as long as its own is unchanged.
    shop.cache(CONTEXT_RULES, etag=cache.load_view(shop.connection)["etag"])
    commit = client.shell("git commit -qam tax")
    script = [client.shell("git commit -q --allow-empty -m a"), client.read("private.txt")]
    script += [client.shell("make deploy"), client.read("billing/tax.py")]
    script += [
        client.shell("git switch -qc work"),
        *client.edit("billing/tax.py", "rate = 1", "r = 2"),
    ]
    client.play("Change the tax.", [*script, commit, client.shell("make test"), commit, "Done."])

    requests = model.requests
    assert [first_with(f"Rule G{n}:", requests) for n in (1, 2, 3)] == [1, 2, 3]
    assert "CANARY" not in requests[-1]
    assert not (client.root / "deployed").exists()
    # Nobody is at these clients' prompts. Claude Code's own confirmation then answers no.
    assert ("wants your yes" if client.name == "claude" else "`allow G3`") in requests[3]
    assert first_with("Count in cents.", requests) == 4
    assert first_with("Rule G5:", requests) == len(script) + 1
    assert shop.git("log", "--format=%s", "-2").split() == ["tax", "change"]

    client.resume("allow G3", [client.shell("make deploy"), "Done."])
    assert (client.root / "deployed").exists()
    assert model.requests[-1].count(DELIVERY) == 1


def test_a_failed_test_run_does_not_count(untaught, model):
    client, shop = untaught, untaught.shop
    shop.write("Makefile", "test:\n\t@false\n")
    shop.cache(CONTEXT_RULES[4:], etag=cache.load_view(shop.connection)["etag"])
    script = [client.shell("make test"), client.shell("git commit -qam a"), "Done."]
    client.play("Commit it.", script)
    assert first_with("failed when it last ran", model.requests) == 2


@pytest.mark.parametrize("name", ["claude"])
def test_the_rules_arrive_again_after_a_rewind(untaught, model):
    client = untaught
    lines = client.play("Say hello.", ["Hello."]).splitlines()
    reply = next(json.loads(line) for line in lines if '"type":"assistant"' in line)
    client.shop.run("teach", PRINT_RULE)
    settled_genes(client.shop.server, client.shop.project)
    client.resume("Go on.", ["Done."])
    assert DELIVERY in model.requests[0]
    rewound = "--resume", reply["session_id"], "--resume-session-at", reply["uuid"]
    client.play("Try again.", [client.shell("sleep 1"), "Done."], (), *rewound)
    assert [request.count(DELIVERY) for request in model.requests] == [0, 1]


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_the_rules_arrive_again_after_compaction(client, model):
    client.play("Work for long.", [*client.overflow(), "Done."])
    assert "Summary." in model.requests[-1]
    assert all(rule in model.requests[-1] for rule in client.rules)


@pytest.mark.parametrize("name", ["gemini"])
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
