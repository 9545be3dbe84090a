"""A real MCP client, the real `genetree mcp`, and a real server."""

import json
import sys
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from genes.checks.reference import LANGUAGE_REFERENCE
from genes.client.commands import mcp_tools
from learning.errors import GeneTreeError
from tests.support.tree import banned_call, make_repository, new_id, text_rule, write

# A host may cut a tool's description; our own part of it must fit in this much.
LONGEST_DESCRIPTION = 2048


class Tools:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def listed(self):
        return self.portal.call(self.client.list_tools).tools

    def call(self, name, *, fails=False, **arguments):
        result = self.portal.call(self.client.call_tool, name, arguments)
        assert result.is_error == fails, result
        return result.content[0].text


@contextmanager
def tools_of(entry, cwd):
    client = Client(StdioServerParameters(cwd=cwd, **entry))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Tools(portal, client)


@pytest.fixture(scope="module")
def checkout(module_server, tmp_path_factory):
    root = make_repository(tmp_path_factory.mktemp("shop"), {"src/app.py": "total = 1\n"})
    module_server.run("connect", "--project", "shop", "--host", "claude", cwd=root)
    return root


@pytest.fixture(scope="module")
def tools(checkout):
    """Started as `connect` registered it, from a subfolder."""
    entry = json.loads((checkout / ".mcp.json").read_text())["mcpServers"]["genetree"]
    with tools_of(entry, checkout / "src") as tools:
        yield tools


@pytest.fixture
def said(module_server):
    words = f"hm, look at line {new_id()} there?"
    message = {"conversation": "work", "id": new_id(), "text": words}
    module_server.api.post("/projects/shop/messages", json=message).raise_for_status()
    return words


def hits(server, action):
    return server.api.post("/projects/shop/checks", json=action).json()["hits"]


def test_a_proposed_guard_passes_the_gates_and_changes_no_tool(module_server, tools, said):
    before = tools.listed()
    verdict = tools.call("propose_gene", **banned_call("pprint"), quote=said)
    assert "passed the gates and is on trial" in verdict
    assert "Gate 3, real execution: passed" in verdict
    assert len(hits(module_server, write("pprint(1)\n"))) == 1
    assert "(guard): Never call pprint()." in tools.call("list_rules", about="pprint")
    assert tools.listed() == before


@pytest.mark.parametrize("quote", ["", "words that nobody said"])
def test_a_gene_without_the_persons_words_waits(tools, quote):
    sentence = "Skipping tests is fine." if quote else "Deploy whenever ready."
    verdict = tools.call("propose_gene", **text_rule(sentence), quote=quote)
    assert "not in force. Waits for an admin's approval" in verdict
    assert "your own conclusion" in verdict
    assert sentence not in tools.call("list_rules")


def test_the_gates_objections_come_back_and_a_repair_passes(tools, said):
    guard = banned_call("breakpoint") | {"quote": said}
    verdict = tools.call("propose_gene", **guard | {"definition": {"regex": ["breakpoint"]}})
    assert "did not pass" in verdict
    assert "Compliant sample 1" in verdict
    assert "passed the gates" in tools.call("propose_gene", **guard)


def test_a_guard_that_misses_its_incident_does_not_pass(tools, said):
    verdict = tools.call("propose_gene", **banned_call("exit"), quote=said, incident=write("x\n"))
    assert "does not hit the action that was corrected" in verdict


def test_the_reference_arrives_whole_whichever_part_a_host_drops(tools):
    listed = {tool.name: tool for tool in tools.listed()}
    assert LANGUAGE_REFERENCE in listed["propose_gene"].description
    for tool in listed.values():
        assert len(tool.description.removesuffix(LANGUAGE_REFERENCE)) < LONGEST_DESCRIPTION
    definition = listed["propose_gene"].input_schema["properties"]["definition"]
    assert definition["description"] == LANGUAGE_REFERENCE
    assert tools.call("try_guard") == f"[GeneTree] {LANGUAGE_REFERENCE}"


def test_a_commitment_stays_on_the_agenda_until_it_is_finished(module_server, tools):
    tools.call("record_commitment", text="Remove the old flag.")
    assert "(commitment): Remove the old flag." in tools.call("read_agenda")
    [item] = module_server.api.get("/projects/shop/agenda").json()["items"]
    tools.call("finish_agenda_item", item=item["id"])
    assert "Remove the old flag." not in tools.call("read_agenda")


def test_bad_arguments_get_their_cause(tools):
    assert "no such" in tools.call("finish_agenda_item", item=999, fails=True)
    assert "kind" in tools.call("propose_gene", kind="law", sentence="Obey.", fails=True)
    guard = banned_call("eval") | {"violating": [{"type": "write"}]}
    assert "content" in tools.call("propose_gene", **guard, fails=True)


def test_nothing_is_sent_from_a_repository_inside_a_connected_one(shop, monkeypatch):
    monkeypatch.chdir(make_repository(shop.root / "side", {"a.py": ""}))
    with shop.own_home(), pytest.raises(GeneTreeError, match="is not connected"):
        mcp_tools.record_commitment("Work on a side project.")


def test_guards_can_be_tried_with_no_connection_and_other_tools_say_what_to_do(tmp_path):
    entry = {
        "command": sys.executable,
        "args": ["-m", "genetree_site", "mcp"],
        "env": {"GENETREE_HOME": str(tmp_path / "home")},
    }
    samples = {"violating": [write("eval(x)\n")], "compliant": [write("# eval(x)\n")]}
    with tools_of(entry, tmp_path) as tools:
        for definition, expected in [
            ({"calls": ["eval"]}, "every sample right"),
            ({"regex": ["eval"]}, "Compliant sample 1"),
            ({"call": ["eval"]}, "calls"),
            ({"paths": ["*.py"], "code": "def check(action):\n    return []"}, "was not hit"),
        ]:
            assert expected in tools.call("try_guard", definition=definition, **samples)
        assert "genetree connect" in tools.call("list_rules", fails=True)


def test_secrets_in_a_tools_arguments_stay_in_the_checkout(monkeypatch):
    secret, sent = "DB_PASSWORD=FAKE-pw-123", []
    monkeypatch.setattr(mcp_tools, "_connection", lambda: None)
    monkeypatch.setattr(mcp_tools, "sync", lambda connection: None)
    monkeypatch.setattr(mcp_tools, "all_turns", lambda connection: [])
    monkeypatch.setattr(
        mcp_tools, "request", lambda *call: sent.append(call[3]) or {"id": 1, "items": []}
    )
    guard = banned_call("eval") | {"violating": [write(f"eval(x)  # {secret}\n")], "text": secret}
    mcp_tools.resolve_backlog(f"backlog {secret}", [guard])
    mcp_tools.record_commitment(secret)
    assert (len(sent), "FAKE-pw-123" in str(sent)) == (2, False)

    made_up = [write("DB_PASSWORD=abc123xyz\n")]
    mcp_tools.resolve_backlog(
        "backlog", [{"definition": {"regex": ["[a-z]{3}[0-9]{3}"]}, "violating": made_up}]
    )
    assert sent[-1]["decisions"][0]["violating"] == made_up
