"""People's settings files survive the coming and going of GeneTree's entries."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genes.client.hosts.base import load_host
from genes.client.setup import jsonc, switches
from genes.client.setup.installation import (
    Installation,
    installed_commands,
    refresh_hooks,
    uninstall,
)
from genes.client.storage.notes import Notes
from genes.client.worktree.skill_files import write_skills
from tests.genes.client.checkout import NO_FORCE, Checkout

URL = "http://127.0.0.1:1"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".mcp.json", '{"mcpServers": {}}'),
        (".gemini/settings.json", "{}\n"),
        (".gemini/settings.json", '{\r\n\t"tools": {"core": ["a", "b"]}, "hooks": {}\r\n}'),
        (".cursor/hooks.json", '{"version": 1, "hooks": {"stop": []}}\n'),
        (".codex/config.toml", ""),
        (".codex/config.toml", '# mine\nmodel = "x"\n\n'),
        (".codex/config.toml", 'model = "x"'),
        (".codex/config.toml", '[mcp_servers.mine]\r\ncommand = "true"\r\n'),
    ],
)
def test_a_tracked_settings_file_ends_up_as_it_was(unconnected, name, text):
    unconnected.write(name, text)
    unconnected.commit()
    unconnected.install(URL, [])
    assert name in unconnected.git("status", "--porcelain")
    uninstall([str(unconnected.root)])
    assert unconnected.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".codex/config.toml", '# model = "for later"\n'),
        (".gemini/settings.json", json.dumps({"ui": {"theme": "x"}}, indent="\t") + "\n"),
        (".gemini/settings.json", json.dumps({"half": "\ud800"}, indent=4) + "\n"),
    ],
)
def test_an_untracked_settings_file_keeps_its_comments_and_indentation(unconnected, name, text):
    unconnected.write(name, text)
    unconnected.install(URL, [])
    uninstall([str(unconnected.root)])
    assert (unconnected.root / name).read_text() == text


def test_an_uncommitted_setting_survives(unconnected):
    unconnected.write(".mcp.json", "{}")
    unconnected.commit()
    mine = {"mcpServers": {"mine": {"command": "true"}}}
    unconnected.write(".mcp.json", json.dumps(mine))
    unconnected.install(URL, [])
    uninstall([str(unconnected.root)])
    assert json.loads((unconnected.root / ".mcp.json").read_text()) == mine


def test_removing_the_last_skill_leaves_the_persons_empty_folder(tmp_path):
    root = tmp_path / "empty"
    root.mkdir()
    write_skills(str(root), ["claude"], [{"name": "a", "files": {"SKILL.md": "x"}}], Notes())
    assert (root / ".claude/skills/a/SKILL.md").exists()
    write_skills(str(root), (), (), Notes())
    assert list(root.iterdir()) == []


COMMENTED = """// Ours.
{
    // The theme, see https://example.com
    "ui": {"theme": "a // b"}, /* why */
    "hooks": {
        // Mine.
        "AfterAgent": [{"hooks": [{"type": "command", "command": "true"}]}] // Last.
    }
}
"""


def test_comments_in_settings_survive(unconnected):
    unconnected.write(".gemini/settings.json", COMMENTED)
    unconnected.install(URL, [NO_FORCE], ["gemini"])
    text = (unconnected.root / ".gemini/settings.json").read_text()
    assert jsonc.comments(text) == jsonc.comments(COMMENTED)
    assert jsonc.loads(text)["mcpServers"]["genetree"]["trust"] is True
    uninstall([str(unconnected.root)])
    assert (unconnected.root / ".gemini/settings.json").read_text() == COMMENTED


KEYS = st.sampled_from(["a", "b", "//", '"', "/*,:"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | KEYS,
    lambda values: st.lists(values, max_size=3) | st.dictionaries(KEYS, values, max_size=3),
    max_leaves=8,
)
SETTINGS = st.dictionaries(KEYS, VALUES, max_size=3)


@given(SETTINGS, SETTINGS, st.sampled_from(["\n", "\r\n", " // a, b\n", "\n/* ] */"]))
def test_rewritten_settings_hold_the_new_value_and_the_same_value_changes_nothing(old, new, gap):
    text = json.dumps(old, indent=1).replace("\n", gap)
    assert jsonc.rewrite(text, old) == text
    assert json.dumps(jsonc.loads(jsonc.rewrite(text, new))) == json.dumps(new)


def test_no_file_that_git_may_commit_gets_a_path_of_this_machine(unconnected):
    unconnected.write(".mcp.json", "{}")
    unconnected.write(".gemini/settings.json", "{}")
    unconnected.commit()
    unconnected.write(".claude/settings.local.json", "{}")
    shop = unconnected.install(URL, [NO_FORCE])
    shop.git("add", "-A")
    staged = shop.git("diff", "--cached")
    assert staged.count("exec genetree mcp") == 2
    assert not any(path in staged for path in (str(shop.home), sys.prefix, sys.executable))
    assert shop.agent().announce("git push --force").objection


def test_a_codex_worktree_gets_its_hooks_in_the_main_checkout(unconnected):
    linked = Checkout(unconnected.root.with_name("linked"), unconnected.home)
    unconnected.git("worktree", "add", "-q", linked.root)
    linked.install(URL, [], ["codex"])
    assert (unconnected.root / ".codex/hooks.json").exists()
    assert not (linked.root / ".codex/hooks.json").exists()
    uninstall([str(unconnected.root), str(linked.root)])
    assert not (unconnected.root / ".codex").exists()


def test_a_removed_installation_blocks_no_tool_and_the_person_is_told(unconnected, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(unconnected.home / "removed/bin/python"))
    unconnected.install(URL, [], ["claude"])
    commands = installed_commands(str(unconnected.root), load_host("claude"))
    answers = {
        event: json.loads(subprocess.check_output(commands[event], shell=True, input=b"{}"))
        for event in ("PreToolUse", "UserPromptSubmit")
    }
    assert answers["PreToolUse"] == {}
    assert "client is missing" in answers["UserPromptSubmit"]["systemMessage"]


@pytest.mark.parametrize(
    "level", ["managed.json", "shop/.claude/settings.json", "user/.claude/settings.json"]
)
def test_disabled_hooks_are_found_at_every_level_unless_overridden(
    unconnected, tmp_path, monkeypatch, level
):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "user/.claude"))
    monkeypatch.setattr(switches, "MANAGED_SETTINGS", str(tmp_path / "managed.json"))
    host, root = load_host("claude"), str(unconnected.root)
    unconnected.write(tmp_path / level, '{"disableAllHooks": true}')
    assert level.removeprefix("shop/") in switches.switched_off(host, root)
    unconnected.write(".claude/settings.local.json", '{"disableAllHooks": false}')
    assert bool(switches.switched_off(host, root)) == (level == "managed.json")


@pytest.mark.parametrize(("name", "by_itself"), [("claude", True), ("codex", False)])
def test_hooks_of_an_older_version_are_updated_unless_that_would_switch_them_off(
    unconnected, monkeypatch, name, by_itself
):
    host, root = load_host(name), str(unconnected.root)
    with monkeypatch.context() as older:
        older.setattr(host, "events", {"PreToolUse": "Bash"})
        unconnected.install(URL, [], [name])
    with unconnected.own_home():
        line = refresh_hooks(root, host)
    assert ("genetree connect" in line) != by_itself
    assert (installed_commands(root, host).keys() == host.events.keys()) == by_itself


def test_disconnecting_leaves_a_set_up_that_is_about_to_be_committed(unconnected):
    root = str(unconnected.root)
    unconnected.install(URL, [], ["claude", "gemini"])
    unconnected.write(".genetree.json", '{"hosts": ["claude"]}')
    with unconnected.own_home():
        shared = Installation(root, "repository")
        shared.add(load_host("claude"))
        shared.save()
    uninstall([root])
    left = unconnected.git("ls-files", "--others").split()
    assert left == [".claude/settings.json", ".genetree.json", ".mcp.json"]
