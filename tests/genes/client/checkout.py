"""A scratch git checkout whose hooks run as a host runs them: by the installed command."""

import json
import os
import re
import subprocess
from pathlib import Path
from unittest import mock

from genes.client.hooks.dispatch import respond
from genes.client.hosts.base import load_host
from genes.client.setup.installation import Installation, installed_commands
from genes.client.storage import cache, outbox
from genes.client.storage.connection import Connection, find_connection, state_folder

PAYLOADS = Path(__file__).parents[2] / "payloads"
FOLDERS = {"claude": "claude-code", "codex": "codex", "gemini": "gemini-cli"}
GIT_ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{who}_NAME": "teacher" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "teacher@example.com" for who in ("AUTHOR", "COMMITTER")},
}


def gene(id, sentence, definition=None, **fields):
    kind = "guard" if definition else "lesson"
    defaults = {"kind": kind, "text": "", "told": True, "held": False, "reminder": ""}
    defaults |= {"state": "active", "personal": False, "locked": False, "origin": "", "paths": []}
    defaults |= {"stated_in": [], "ends_at": None, "paused_until": None}
    return defaults | {"id": id, "sentence": sentence, "definition": definition} | fields


NO_PRINT = gene(1, "Use logging, not print.", {"languages": ["python"], "calls": ["print"]})
NO_FORCE = gene(2, "Never force-push.", {"commands": ["git push --force"]})


def view_of(genes, generation=1, **fields):
    defaults = {"project": "shop", "person": "teacher", "skills": [], "erasures": 0}
    defaults["reads_turns"] = True
    return defaults | {"etag": f"v{generation}", "generation": generation, "genes": genes} | fields


class Answer(dict):
    """A hook's output, read the same way for every host."""

    @property
    def specific(self):
        return self.get("hookSpecificOutput", {})

    @property
    def context(self):
        if self.specific.get("hookEventName") == "Stop":
            return ""
        return self.specific.get("additionalContext") or self.get("additional_context", "")

    @property
    def decision(self):
        given = self.get("permission") or self.get("decision")
        return given or self.specific.get("permissionDecision", "")

    @property
    def objection(self):
        """The reason for a denial, or for continuing the turn."""
        reason = self.get("reason") or self.get("agent_message") or self.get("followup_message")
        stops = self.specific.get("hookEventName") == "Stop"
        return reason or self.specific.get(
            "additionalContext" if stops else "permissionDecisionReason", ""
        )

    @property
    def note(self):
        return self.get("systemMessage", "")


class Checkout:
    # Whether hooks run in this process. That shows all but how they start and run side by side.
    quick = False

    def __init__(self, root, home):
        self.root, self.home = Path(root), Path(home)

    def create(self, files=None):
        self.root.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")
        for path, text in (files or {"old.py": "print('old')\nx = 1\n"}).items():
            self.write(path, text)
        self.commit()
        return self

    def git(self, *arguments):
        command = ["git", *map(str, arguments)]
        result = subprocess.run(command, cwd=self.root, env=GIT_ENV, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "change")

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text.encode())

    def own_home(self):
        return mock.patch.dict(os.environ, GENETREE_HOME=str(self.home))

    def install(self, url, genes, hosts=("claude", "codex", "gemini", "cursor")):
        """The state that `connect` leaves behind, for a server that has stopped since."""
        root = str(self.root)
        with self.own_home():
            settings = {"url": url, "project": "shop", "token": "t", "checkout": "c"}
            Connection(root, state_folder(root), hosts=hosts, **settings).save()
            installation = Installation(root)
            for name in hosts:
                installation.add(load_host(name))
            installation.save()
        self.cache(genes)
        return self

    @property
    def connection(self):
        with self.own_home():
            return find_connection(self.root)

    def cache(self, genes, generation=1, **fields):
        cache.store_view(self.connection, view_of(genes, generation, **fields))

    def events(self, kind):
        folder = Path(self.connection.path("queue"))
        events = [json.loads((folder / n).read_text()) for n in outbox.waiting(self.connection)]
        return [event for event in events if event["type"] == kind]

    def stored(self):
        """Every byte that the client keeps."""
        paths = [path for path in (self.home / "client").rglob("*") if path.is_file()]
        return b"".join(path.read_bytes() for path in paths)

    def command(self, host):
        return next(iter(installed_commands(str(self.root), load_host(host)).values()))

    def hook(self, host, payload):
        if self.quick:
            return self.in_process(host, payload)
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        result = subprocess.run(
            self.command(host), shell=True, input=data, cwd=self.root, env={}, capture_output=True
        )
        assert (result.returncode, result.stderr) == (0, b"")
        return Answer(json.loads(result.stdout))

    def in_process(self, host, payload):
        with self.own_home():
            return Answer(respond(load_host(host), json.dumps(payload).encode()))

    def payload(self, host, name, **changes):
        """A recorded input, moved into this checkout."""
        text = (PAYLOADS / FOLDERS[host] / f"{name}.json").read_text()
        payload = json.loads(text.replace("/home/dev/shop", str(self.root)))
        return payload | changes if changes else payload

    def agent(self, conversation="one", host="claude", **fields):
        return Agent(self, host, {"session_id": conversation, **fields})


class Agent:
    """Plays Claude Code's side of a conversation, which Codex shares apart from writes."""

    def __init__(self, checkout, host, fields):
        self.checkout, self.host, self.fields = checkout, host, fields

    def send(self, name, **changes):
        payload = self.checkout.payload(self.host, name, **self.fields | changes)
        return self.checkout.hook(self.host, payload)

    def prompt(self, text="Add a total function."):
        return self.send("UserPromptSubmit", prompt=text, prompt_id=os.urandom(8).hex())

    def announce(self, command, **changes):
        """The hook before a command. The command itself is never run."""
        return self.send("PreToolUse.Bash", tool_input={"command": command}, **changes)

    def before(self, tool, **arguments):
        """The hook before any tool, if the installed matcher lets it run."""
        event = "BeforeTool" if self.host == "gemini" else "PreToolUse"
        assert re.fullmatch(load_host(self.host).events[event], tool)
        name = "BeforeTool.replace" if self.host == "gemini" else "PreToolUse.Bash"
        return self.send(name, tool_name=tool, tool_input=arguments)

    def run(self, command, passes=True):
        """The hooks around a command that is let through. The command itself is never run."""
        call = {"tool_use_id": os.urandom(8).hex(), "tool_input": {"command": command}}
        answer = self.send("PreToolUse.Bash", **call)
        assert answer.decision != "deny", answer
        fails = self.host == "claude" and not passes
        self.send("PostToolUseFailure.Bash.nonzero" if fails else "PostToolUse.Bash", **call)
        return answer

    def write(self, path, content):
        file = Path(self.fields.get("cwd", self.checkout.root)) / path
        before = file.read_bytes().decode() if file.exists() else None
        self.checkout.write(file, content)
        response = {"filePath": str(file), "content": content, "originalFile": before}
        response["type"] = "create" if before is None else "update"
        tool_input = {"file_path": str(file), "content": content}
        return self.send("PostToolUse.Write", tool_input=tool_input, tool_response=response)

    def stop(self, reply="All done.", again=False):
        return self.send("Stop", last_assistant_message=reply, stop_hook_active=again)
