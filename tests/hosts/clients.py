"""Fresh copies of the real clients, each with an empty environment, a new HOME and a dummy key."""

import json
import os
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import tomlkit

from tests.hosts.model import SUBTASK, Call


class Client:
    """Subclasses word the steps of a script as their host's tool calls."""

    def __init__(self, model, root):
        interfaces = [name for _, name in socket.if_nameindex()]
        assert interfaces == ["lo"], "Start these tests with tests/hosts/run."
        self.model, self.root = model, root
        self.modules = Path(os.environ["HOSTS_DIR"]) / "node_modules"
        scratch = Path(tempfile.mkdtemp(prefix=f"{self.name}-", dir=root.parent))
        self.home, self.temporary = scratch / "home", scratch / "tmp"
        self.temporary.mkdir()
        (self.home / f".{self.name}").mkdir(parents=True)

    def play(self, prompt, script, subagent_script=(), *more):
        """Runs one turn, and returns the client's output."""
        self.model.load(prompt, script, subagent_script)
        command, variables = self.launch(prompt, more)
        env = {"HOME": str(self.home), "TMPDIR": str(self.temporary), "SHELL": "/bin/bash"}
        process = subprocess.Popen(
            command,
            cwd=self.root,
            env=env | {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"} | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        try:
            output = process.communicate(timeout=240)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        assert process.returncode == 0, output
        return output

    def resume(self, prompt, script):
        """The next turn of the last conversation."""
        return self.play(prompt, script, (), *self.resuming)

    def finish_subtask(self, text):
        return text


class Claude(Client):
    name = "claude"
    resuming = ("--continue",)

    def launch(self, prompt, more):
        program = next(self.modules.glob("@anthropic-ai/claude-code-linux-*/claude"))
        options = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,Skill"]
        options += ["--output-format", "stream-json", "--verbose"]
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER")
        variables = {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "dummy"}
        return [program, "-p", prompt, *options, *more], variables | dict.fromkeys(quiet, "1")

    def shell(self, command, tokens=100):
        return Call("Bash", {"command": command, "description": "Run it"}, tokens)

    def read(self, path):
        return Call("Read", {"file_path": str(self.root / path)})

    def own_tool(self, name, arguments):
        return Call(f"mcp__genetree__{name}", arguments)

    def edit(self, path, old, new):
        file = {"file_path": str(self.root / path)}
        return [Call("Read", file), Call("Edit", file | {"old_string": old, "new_string": new})]

    def delegate(self):
        task = {"description": "Subtask", "prompt": SUBTASK, "subagent_type": "general-purpose"}
        return [Call("Agent", task | {"run_in_background": False})]

    def overflow(self):
        return [self.shell("true"), self.shell("true"), self.shell("true", 985_000), "Summary."]


class Codex(Client):
    name = "codex"
    resuming = ("resume", "--last")

    def launch(self, prompt, more):
        provider = {"name": "scripted", "base_url": f"{self.model.url}/v1", "env_key": "MODEL_KEY"}
        config = {
            "model_provider": "scripted",
            "approval_policy": "never",
            "check_for_update_on_startup": False,
            "model_auto_compact_token_limit": 50_000,
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "features": dict.fromkeys(["plugins", "apps", "daemon_auto_start"], False),
            "model_providers": {"scripted": provider | {"wire_api": "responses"}},
            "projects": {str(self.root): {"trust_level": "trusted"}},
        }
        (self.home / ".codex" / "config.toml").write_text(tomlkit.dumps(config))
        # Codex's documented switch for automation. The only hooks here are the test's own.
        options = ["-s", "workspace-write", "--dangerously-bypass-hook-trust"]
        options += ["--add-dir", self.root / ".git", *more]  # Else its sandbox allows no commit.
        return [self.modules / ".bin/codex", "exec", *options, prompt], {"MODEL_KEY": "dummy"}

    def _call(self, tool, argument, tokens=100):
        return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))", tokens)

    def shell(self, command, tokens=100):
        return self._call("exec_command", {"cmd": command}, tokens)

    def read(self, path):
        return self.shell(f"cat {path}")

    def own_tool(self, name, arguments):
        return self._call(f"mcp__genetree__{name}", arguments)

    def edit(self, path, old, new):
        lines = [f"*** Update File: {path}", "@@", f"-{old}", *(f"+{n}" for n in new.split("\n"))]
        return [self._call("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))]

    def delegate(self):
        task = {"task_name": "subtask", "message": SUBTASK, "fork_turns": "none"}
        wait = Call("collaboration.wait_agent", {"timeout_ms": 120_000})
        return [Call("collaboration.spawn_agent", task), wait]

    def overflow(self):
        return [self.shell("true", 90_000), "Summary."]


class Gemini(Client):
    name = "gemini"
    resuming = ("--resume", "latest")

    def launch(self, prompt, more):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        (self.home / ".gemini" / "settings.json").write_text(json.dumps(settings))
        options = ["-m", "gemini-2.5-pro", "--approval-mode", "auto_edit", "-p", prompt, *more]
        options += ["--allowed-tools", "run_shell_command"]
        variables = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": self.model.url}
        variables["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        return [self.modules / ".bin/gemini", *options], variables

    def shell(self, command, tokens=100):
        return Call("run_shell_command", {"command": command, "description": "Run it"}, tokens)

    def read(self, path):
        return Call("read_file", {"file_path": path})

    def own_tool(self, name, arguments):
        return Call(f"mcp_genetree_{name}", arguments)

    def edit(self, path, old, new):
        change = {"file_path": path, "old_string": old, "new_string": new, "instruction": "Edit"}
        return [Call("replace", change)]

    def delegate(self):
        return [Call("invoke_agent", {"agent_name": "generalist", "prompt": SUBTASK})]

    def finish_subtask(self, text):
        return Call("complete_task", {"result": {"response": text}})


CLIENTS = {client.name: client for client in (Claude, Codex, Gemini)}
