import json
import re
import subprocess
from pathlib import Path
from uuid import uuid4

import pytest

STORED = """
import json, sys
from genes.models import ImportedLine, Message
own = {'project__slug': sys.argv[1]}
rows = [*Message.objects.filter(**own), *ImportedLine.objects.filter(**own)]
print(json.dumps([row.text for row in rows]))
"""


class Checkout:
    def __init__(self, server, folder):
        self.server, self.project = server, uuid4().hex
        self.root, self.home = folder / "my_app", folder / "home"
        self.env = {"HOME": str(self.home), "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": ""}
        self.env |= {"GENETREE_HOME": str(folder / "state"), "GENETREE_TOKEN": server.token}
        subprocess.run(["git", "init", "-q", self.root], check=True)
        server.add_project(self.project)
        self.run("connect", "--url", server.url, "--project", self.project, "--host", "claude")

    def run(self, *arguments, check=True):
        return self.server.run(*arguments, cwd=self.root, env=self.env, check=check)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, encoding="utf-8")

    def transcript(self, name, *records):
        lines = [each if isinstance(each, str) else json.dumps(each) for each in records]
        self.write(self.home / name, "\n".join(lines))

    def stored(self):
        return set(json.loads(self.server.python(STORED, self.project)))


@pytest.fixture
def checkout(module_server, tmp_path):
    return Checkout(module_server, tmp_path.resolve())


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
    assert checkout.stored() == {"Never call eval.", "The staging password is [REDACTED]"}
    assert checkout.server.api.get(f"/projects/{checkout.project}/genes").json()["items"] == []


def test_only_the_persons_likely_rules_leave_this_checkouts_transcripts(checkout):
    root, neighbour = checkout.root, checkout.root.with_name("my-app")
    pasted = "\n".join(f"12:00:{n:02} worker handled order {n}" for n in range(30))
    checkout.transcript(
        Path(".claude/projects", re.sub("[^A-Za-z0-9]", "-", str(root)), "one.jsonl"),
        claude_says(root, "From now on never use print in this repo"),
        claude_says(root / "src", [{"type": "text", "text": "remember: releases are signed"}]),
        claude_says(root, f"```\n{pasted}\n```\nFrom now on, always run the linter first."),
        claude_says(root, "fix the failing test"),
        claude_says(root, [{"type": "tool_result", "content": "From now on never use tabs"}]),
        claude_says(root, "From now on never use sed", isMeta=True),
        claude_says(root, "From now on never use awk", isSidechain=True),
        claude_says(root, "<task-notification>From now on never use vim</task-notification>"),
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
    assert checkout.stored() == {
        "From now on never use print in this repo",
        "releases are signed",
        "always run the linter first",
        "From now on use pnpm, not npm",
    }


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
    assert checkout.stored() == set()
