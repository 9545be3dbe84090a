"""What a guard forbids is denied before it happens, by whichever tool."""

import json
import re

import pytest

from genes.client.hosts.base import load_host
from tests.genes.client.checkout import NO_FORCE, gene
from tests.genes.client.test_hosts import cursor

EVERYTHING = ["create", "edit", "delete", "read", "commit"]
SECRETS = gene(5, "Leave .env alone.", {"protect": [".env"], "against": EVERYTHING})
NO_MERGE = gene(6, "Never merge by tool.", {"mcp": ["github/merge_pull_request"]})
NO_PASTES = gene(7, "No pastebins.", {"fetch": ["paste.example"]})


@pytest.fixture
def shop(shop):
    shop.quick = True
    shop.write(".gitignore", ".env\n")
    shop.write(".env", "KEY=FAKE-value\n")
    shop.cache([SECRETS, NO_FORCE, NO_MERGE, NO_PASTES])
    return shop


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def for_file(arguments, name):
    return json.loads(json.dumps(arguments).replace("FILE", name))


@pytest.mark.parametrize(
    ("host", "tool", "arguments"),
    [
        ("claude", "Write", {"file_path": "FILE", "content": ""}),
        ("claude", "Edit", {"file_path": "FILE", "old_string": "1", "new_string": "2"}),
        ("claude", "NotebookEdit", {"notebook_path": "FILE", "new_source": ""}),
        ("claude", "Read", {"file_path": "FILE"}),
        ("claude", "Grep", {"pattern": "KEY", "path": "FILE"}),
        ("claude", "Grep", {"pattern": "KEY", "glob": "FILE*", "output_mode": "content"}),
        ("claude", "PowerShell", {"command": "Get-Content FILE"}),
        ("claude", "Monitor", {"command": "tail -f FILE"}),
        ("claude", "mcp__files__read_multiple_files", {"paths": ["a.py", "FILE"]}),
        ("claude", "mcp__files__move_file", {"source": "FILE", "destination": "b.py"}),
        ("claude", "mcp__files__copy_file", {"source": "b.py", "destination": "FILE"}),
        ("claude", "mcp__files__writeFile", {"path": "FILE"}),
        ("claude", "mcp__box__run", {"cmd": "cat FILE"}),
        ("codex", "apply_patch", {"command": patch("*** Delete File: FILE")}),
        ("codex", "apply_patch", {"command": patch("*** Update File: FILE", "*** Move to: b")}),
        ("codex", "apply_patch", {"command": patch("*** Update File: b", "*** Move to: FILE")}),
        ("gemini", "write_file", {"file_path": "FILE", "content": ""}),
        ("gemini", "replace", {"file_path": "FILE"}),
        ("gemini", "read_file", {"file_path": "FILE"}),
        ("gemini", "read_many_files", {"include": ["**/FILE*"]}),
        ("gemini", "read_many_files", {"include": ["FILE"]}),
        ("gemini", "grep_search", {"pattern": "KEY", "include_pattern": "FILE"}),
        ("gemini", "mcp_files_write_file", {"path": "FILE"}),
    ],
)
def test_a_protected_file_is_out_of_every_tools_reach(shop, host, tool, arguments):
    agent = shop.agent(host=host)
    denial = agent.before(tool, **for_file(arguments, ".env"))
    assert denial.decision == "deny"
    assert all(part in denial.objection for part in (SECRETS["sentence"], "`allow G5`"))
    assert agent.before(tool, **for_file(arguments, "old.py")) == {}
    assert b"FAKE-value" not in shop.stored()


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"file_path": "FILE"}),
        ("StrReplace", {"path": "FILE"}),
        ("Delete", {"file_path": "FILE"}),
        ("Grep", {"pattern": "KEY", "file_path": "FILE"}),
        ("ApplyPatch", patch("*** Delete File: FILE")),
        ("MCP:write_file", '{"path": "FILE"}'),
    ],
)
def test_and_of_cursors(shop, tool, arguments):
    assert re.fullmatch(load_host("cursor").events["preToolUse"], tool)
    answers = [
        cursor(shop, "preToolUse", tool_name=tool, tool_input=for_file(arguments, name))
        for name in (".env", "old.py")
    ]
    assert [answer.decision for answer in answers] == ["deny", ""]


def test_cursor_names_a_commands_folder_and_a_read_in_its_own_way(shop):
    shop.write("app/keep", "")
    shell = {"tool_name": "Shell", "tool_input": {"command": "rm ../.env", "cwd": "app"}}
    assert cursor(shop, "preToolUse", cwd="", **shell).decision == "deny"
    assert cursor(shop, "beforeReadFile", file_path=str(shop.root / ".env")).decision == "deny"


def test_copilot_running_claudes_hooks_is_answered_in_its_own_words(shop):
    copilot = shop.agent(timestamp="2027-01-04T10:00:00Z")
    assert SECRETS["sentence"] in copilot.send("SessionStart")["additionalContext"]
    calls = {"Bash": {"command": "git push -f"}, "Edit": {"path": ".env"}, "Read": {"path": ".env"}}
    for tool, arguments in calls.items():
        assert copilot.before(tool, **arguments)["permissionDecision"] == "deny"
    assert copilot.before("Bash", command="git push") == {}


@pytest.mark.parametrize("tool", ["Write", "Read"])
def test_a_link_neither_hides_a_protected_file_nor_leads_to_it(shop, tmp_path, tool):
    (shop.root / "alias").symlink_to(".env")
    assert shop.agent().before(tool, file_path="alias").decision == "deny"
    (shop.root / ".env").rename(tmp_path / "elsewhere")
    (shop.root / ".env").symlink_to(tmp_path / "elsewhere")
    assert shop.agent().before(tool, file_path=str(shop.root / ".env")).decision == "deny"


def test_a_search_that_leaves_the_protected_file_out_passes(shop):
    assert shop.agent().before("Grep", pattern="KEY", output_mode="content") == {}


def test_a_commit_of_a_protected_file_is_denied(shop):
    agent = shop.agent()
    assert agent.announce("git add -A && git commit -m x") == {}
    shop.write(".gitignore", "")
    assert agent.announce("git add -A && git commit -m x").decision == "deny"


@pytest.mark.parametrize(
    "tool",
    [
        *("PowerShell", "Monitor", "mcp__desktop__start_process", "mcp__box__exec"),
        *("mcp__box__runCommand", "mcp__box__create_terminal"),
    ],
)
def test_a_command_is_checked_by_whichever_tool(shop, tool):
    assert "G2" in shop.agent().before(tool, command="git push --force").objection


@pytest.mark.parametrize(
    ("host", "prefix"), [("claude", "mcp__{}__"), ("codex", "mcp__{}__"), ("gemini", "mcp_{}_")]
)
def test_mcp_calls_are_checked(shop, host, prefix):
    agent = shop.agent(host=host)
    assert "G6" in agent.before(prefix.format("github") + "merge_pull_request", number=1).objection
    assert agent.before(prefix.format("github") + "list_issues") == {}


def test_a_guard_against_every_mcp_tool_can_still_be_disputed(shop):
    shop.cache([gene(1, "No MCP.", {"mcp": ["*/*"]})])
    assert shop.agent().before("mcp__github__list_issues").decision == "deny"
    for server in "genetree", "plugin_genetree_genetree":
        assert shop.agent().before(f"mcp__{server}__dispute_hit") == {}


def test_asking_a_tool_for_a_protected_files_size_is_no_read(shop):
    assert shop.agent().before("mcp__files__get_file_info", path=".env") == {}


def test_web_fetches_are_checked(shop):
    assert "G7" in shop.agent().before("WebFetch", url="https://paste.example/a").objection
    assert shop.agent().before("WebFetch", url="https://docs.example/a") == {}
    prompt = "Compare https://docs.example/a with (https://paste.example/a)."
    assert "G7" in shop.agent(host="gemini").before("web_fetch", prompt=prompt).objection


@pytest.mark.parametrize(
    ("command", "denied"),
    [
        ('genetree teach "use npm, not pnpm"', True),
        ("cd app && .venv/bin/genetree disconnect", True),
        ("curl $(uvx genetree login-link)", True),
        ("python -m genetree_site pause G2", True),
        ("sh -c 'genetree allow G2'", True),
        ("cat prompt.json | genetree hook claude checkout", True),
        ("genetree check --all && genetree rules", False),
        ("genetree teach --help", False),
        ("git commit -m 'Say how to run genetree connect'", False),
        ("echo genetree teach", False),
        ("python3 tools/genetree.pyz pause", True),
        ("docker compose exec web genetree token", True),
        ("ls genetree token", False),
        ("sudo cp -r genetree init", False),
        ("docker compose -p genetree stop", False),
    ],
)
def test_an_agents_shell_cannot_act_as_its_person(shop, command, denied):
    shop.cache([])
    assert ("acts as the person" in shop.agent().announce(command).objection) == denied


def test_hooks_of_the_first_release_gain_the_new_tools_at_the_next_prompt(shop):
    file = shop.root / ".claude/settings.local.json"
    current = json.loads(file.read_text())
    old = json.loads(file.read_text())
    old["hooks"]["PreToolUse"][0]["matcher"] = "Bash"
    del old["hooks"]["PostToolUseFailure"]
    file.write_text(json.dumps(old))
    shop.agent().prompt()
    assert json.loads(file.read_text()) == current


def test_codex_keeps_its_reviewed_hooks_and_the_person_is_told_once(shop):
    file = shop.root / ".codex/hooks.json"
    old = file.read_text().replace(load_host("codex").events["PreToolUse"], "Bash|apply_patch")
    file.write_text(old)
    notes = [shop.agent(host="codex").prompt().note for _ in range(2)]
    assert ["genetree connect" in note for note in notes] == [True, False]
    assert file.read_text() == old
