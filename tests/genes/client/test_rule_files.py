"""What `import-rules` finds, and which paths each line is about."""

import os
import re
import subprocess
import sys

import pytest

from genes.client.commands.import_rules import main
from genes.client.commands.rule_files import find_rule_files
from learning.errors import GeneTreeError
from tests.support.tree import make_repository

RULE = "- Keep it short.\n"


@pytest.fixture
def dry_run(tmp_path, monkeypatch, capsys):
    """In a checkout that was never connected."""

    def run(files, *arguments):
        make_repository(tmp_path / "shop", {".gitignore": "CLAUDE.local.md\n"} | files)
        monkeypatch.chdir(tmp_path / "shop")
        assert main(["--dry-run", *arguments]) == 0
        return capsys.readouterr().out.splitlines()

    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    return run


@pytest.mark.parametrize(
    "name",
    [
        ".claude/rules/api/style.md",
        ".claude/CLAUDE.md",
        "CLAUDE.local.md",
        "AGENTS.override.md",
        ".github/copilot-instructions.md",
        ".github/instructions/style.instructions.md",
        ".cursor/BUGBOT.md",
        ".cursor/rules/style.mdc",
        ".windsurf/rules/style.md",
        ".windsurfrules",
        ".clinerules",
        ".clinerules/style.md",
        ".kiro/steering/style.md",
    ],
)
def test_every_hosts_rule_file_is_found(dry_run, name):
    assert dry_run({name: RULE, "README.md": "- Never read this.\n"}) == [f"{name}: Keep it short."]


@pytest.mark.parametrize(
    ("name", "front_matter", "scope"),
    [
        ("pkg/.claude/CLAUDE.md", "", "pkg/**"),
        ("web/app/AGENTS.md", "", "web/app/**"),
        (
            ".github/instructions/py.instructions.md",
            'applyTo: "**/*.py,scripts/**"',
            "**/*.py, scripts/**",
        ),
        (".kiro/steering/ui.md", 'inclusion: fileMatch\nfileMatchPattern: "*.tsx"', "*.tsx"),
        ("db/.cursor/rules/sql.mdc", "globs: *.sql", "db/**/*.sql"),
    ],
)
def test_a_line_keeps_its_scope(dry_run, name, front_matter, scope):
    text = f"---\n{front_matter}\n---\n{RULE}" if front_matter else RULE
    assert dry_run({name: text}) == [f"{name} [{scope}]: Keep it short."]


def test_imports_are_followed_once_and_never_out_of_the_checkout(dry_run, tmp_path):
    (tmp_path / "private.md").write_text("- Never send this.\n")
    files = {
        "pkg/CLAUDE.md": "@docs/style.md\n\n@../../private.md\n\n`@code.md`\n",
        "pkg/docs/style.md": f"{RULE}\n@../CLAUDE.md\n",
        "pkg/code.md": "- Never read this.\n",
    }
    assert dry_run(files) == ["pkg/docs/style.md [pkg/**]: Keep it short."]


def test_a_files_own_title_is_no_scope(dry_run):
    assert dry_run({"a/AGENTS.md": f"# AGENTS.md — a/\n{RULE}"}) == [
        "a/AGENTS.md [a/**]: Keep it short."
    ]


def test_a_named_folder_gives_its_texts(dry_run):
    assert dry_run({"docs/rules/a.md": RULE}, "docs/rules") == ["docs/rules/a.md: Keep it short."]


@pytest.mark.parametrize("heading", ["## Ask first", "**Ask first:**", "### ⚠️ Ask First"])
def test_items_under_ask_first_keep_it(dry_run, heading):
    text = f"{heading}\n- Modifying CI workflows\n\n## Style\n{RULE}"
    assert dry_run({"AGENTS.md": text}) == [
        "AGENTS.md: Ask first: Modifying CI workflows",
        "AGENTS.md: Keep it short.",
    ]


def test_private_files_and_feedback_memories_are_personal(tmp_path, monkeypatch):
    root = make_repository(tmp_path / "shop", {"CLAUDE.md": RULE, "CLAUDE.local.md": RULE})
    memory = tmp_path / "projects" / re.sub("[^A-Za-z0-9]", "-", str(root)) / "memory"
    memory.mkdir(parents=True)
    for kind in "feedback", "user":
        (memory / f"{kind}.md").write_text(f"---\nname: note\ntype: {kind}\n---\n{RULE}")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    found = {file.name: file.personal for file in find_rule_files(root, [], "utf-8")}
    assert found == {"CLAUDE.md": False, "CLAUDE.local.md": True, "memory/feedback.md": True}


def test_an_ignored_file_that_a_team_file_brings_in_is_personal(tmp_path):
    files = {"CLAUDE.md": f"@mine.md\n@ours.md\n@{'a' * 300}/b.md\n", ".gitignore": "mine.md\n"}
    root = make_repository(tmp_path / "shop", files | {"mine.md": RULE, "ours.md": RULE})
    found = {file.name: file.personal for file in find_rule_files(root, [root], "utf-8")}
    assert found == {"CLAUDE.md": False, "mine.md": True, "ours.md": False}


def test_another_encoding_is_named_and_then_read(dry_run, tmp_path):
    (tmp_path / "old.md").write_text("- Évite eval.\n", encoding="utf-16")
    with pytest.raises(GeneTreeError, match="--encoding utf-16"):
        dry_run({}, "../old.md")
    assert dry_run({}, "../old.md", "--encoding", "utf-16") == ["old.md: Évite eval."]


def test_an_accented_rule_prints_under_an_ascii_locale(tmp_path):
    (tmp_path / "a.md").write_text("- Évite eval.\n", encoding="utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "genetree_site", "import-rules", "--dry-run", "a.md"]
    shown = subprocess.run(command, cwd=tmp_path, env=os.environ | ascii_only, capture_output=True)
    assert (shown.returncode, b"vite eval." in shown.stdout) == (0, True), shown.stderr
