import json
import os
from pathlib import Path

import pytest

from genes.client.commands import past_corrections
from genes.client.commands.transcripts import claude_name
from tests.genes.client.checkout import Checkout
from tests.genes.client.team import Member

STORED = """
import json, sys
from genes.models import ImportedLine, Message
own = {'project__slug': sys.argv[1]}
rows = [*Message.objects.filter(**own), *ImportedLine.objects.filter(**own)]
print(json.dumps([row.text for row in rows]))
"""


class Importer(Member):
    @property
    def env(self):
        return super().env | {"CLAUDE_CONFIG_DIR": "", "CODEX_HOME": ""}

    def transcript(self, name, *records):
        lines = [each if isinstance(each, str) else json.dumps(each) for each in records]
        self.write(self.root_home(self.root) / name, "\n".join(lines))

    def sent(self):
        return set(json.loads(self.server.python(STORED, self.project)))


@pytest.fixture
def checkout(module_server, tmp_path):
    importer = Importer(module_server, tmp_path.resolve() / "my_app", module_server.token).create()
    importer.connect()
    return importer


def claude_says(cwd, content, **more):
    return {
        "type": "user",
        "cwd": str(cwd),
        "message": {"role": "user", "content": content},
        **more,
    }


def codex_session(cwd, source="cli"):
    return {"type": "session_meta", "payload": {"cwd": str(cwd), "source": source}}


def codex_says(text):
    item = {"type": "UserMessage", "content": [{"type": "text", "text": text}]}
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}


def test_rule_files_are_sent_once_and_nothing_comes_into_force(checkout, tmp_path):
    checkout.write("AGENTS.md", "- Never call eval.\n- The staging password is FAKE-pw-123")
    checkout.write("CLAUDE.md", "Never call eval.")
    checkout.write("README.md", "- Never read this.")
    checkout.write(tmp_path / "private.md", "- Never send this.")
    (checkout.root / "GEMINI.md").symlink_to(tmp_path / "private.md")

    outputs = {checkout.run("import-rules").stdout for _ in range(2)}

    page = f"{checkout.server.url}/p/{checkout.project}/rule-imports/"
    assert outputs == {f"Found 3 lines in 2 files. Choose among the 2 that wait: {page}\n"}
    assert checkout.sent() == {"Never call eval.", "The staging password is [REDACTED]"}
    assert checkout.server.api.get(f"/projects/{checkout.project}/genes").json()["items"] == []


def test_only_the_persons_likely_rules_leave_this_checkouts_transcripts(checkout):
    root, neighbour = checkout.root, checkout.root.with_name("my-app")
    nested = Checkout(root / "side_project", checkout.home).create()
    pasted = "\n".join(f"12:00:{n:02} worker handled order {n}" for n in range(30))
    checkout.transcript(
        Path(".claude/projects", claude_name(str(root)), "one.jsonl"),
        claude_says(root, "From now on never use print in this repo"),
        claude_says(root / "src", [{"type": "text", "text": "remember: releases are signed"}]),
        claude_says(root, f"```\n{pasted}\n```\nFrom now on, always run the linter first."),
        claude_says(root, "fix the failing test"),
        claude_says(root, [{"type": "tool_result", "content": "From now on never use tabs"}]),
        claude_says(root, "From now on never use sed", isMeta=True),
        claude_says(root, "From now on never use awk", isSidechain=True),
        claude_says(root, "<task-notification>From now on never use vim</task-notification>"),
        claude_says(nested.root, "From now on never use cmake"),
        claude_says(neighbour, "From now on never use make"),
        '{"type":"user","cut short',
    )
    for name, session, text in [
        ("ours", codex_session(root), "From now on use pnpm, not npm"),
        ("theirs", codex_session(neighbour), "From now on use yarn, not npm"),
        ("agent", codex_session(root, {"subagent": {}}), "From now on use bun, not npm"),
    ]:
        checkout.transcript(
            f".codex/sessions/2025/01/02/rollout-{name}.jsonl", session, codex_says(text)
        )

    assert checkout.run("import-rules").stdout.startswith("No rules found.")
    result = checkout.run("import-rules", "--transcripts")

    assert "4 suggestions wait" in result.stdout
    assert "Skipped 1 damaged line" in result.stderr
    assert checkout.sent() == {
        "From now on never use print in this repo",
        "releases are signed",
        "always run the linter first",
        "From now on use pnpm, not npm",
    }


def test_of_too_many_past_corrections_the_newest_are_taken(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    monkeypatch.setattr(past_corrections, "MOST_SUGGESTIONS", 2)
    folder = tmp_path / "projects" / claude_name(str(tmp_path))
    folder.mkdir(parents=True)
    (folder / "gone.jsonl").symlink_to("nowhere")
    for day in range(1, 5):
        path = folder / f"{day}.jsonl"
        path.write_text(json.dumps(claude_says(tmp_path, f"remember: skip step {day}")))
        os.utime(path, (day, day))
    found = past_corrections.find_corrections([str(tmp_path)])
    assert [each.text for each in found] == ["skip step 4", "skip step 3"]
    assert "Only the newest 2" in capsys.readouterr().err


def test_a_dry_run_or_a_bad_file_sends_nothing(checkout):
    checkout.write("notes.txt", "Never call eval.")
    checkout.write("many.md", "\n".join(f"- Rule number {n}" for n in range(5001)))
    (checkout.root / "old.md").write_bytes("Évite eval.".encode("latin-1"))

    dry_run = checkout.run("import-rules", "notes.txt", "--dry-run")
    assert dry_run.stdout == "notes.txt: Never call eval.\n"
    for name, cause in [
        ("no.md", "does not exist"),
        ("old.md", "not UTF-8"),
        ("many.md", "takes 5,000"),
    ]:
        result = checkout.run("import-rules", "notes.txt", name, check=False)
        assert (result.returncode, cause in result.stderr) == (2, True)
    assert checkout.sent() == set()
