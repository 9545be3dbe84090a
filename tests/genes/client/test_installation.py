"""People's settings files survive the coming and going of GeneTree's entries."""

import json

import pytest

from genes.client.setup.installation import uninstall
from genes.client.storage.notes import Notes
from genes.client.worktree.skill_files import write_skills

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
