"""Copilot CLI and OpenCode, which take the scripted model as a provider of the person's own."""

import json
import subprocess
from contextlib import contextmanager, nullcontext

from tests.hosts.clients import Client
from tests.hosts.model import SUBTASK, Call
from tests.support.services import free_port


def environment_of(client, variables):
    """For a client's own commands, such as one that installs a plugin."""
    return {"HOME": str(client.home), "PATH": "/usr/bin:/bin", **variables}


class Copilot(Client):
    name = "copilot"

    def launch(self, prompt, more):
        trust = {"trustedFolders": [str(self.root)]}
        (self.home / ".copilot" / "config.json").write_text(json.dumps(trust))
        program = next(self.modules.glob("@github/copilot-linux-*/copilot"))
        variables = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "claude-sonnet-4.5",
        }
        options = ["--no-auto-update", "--allow-tool=shell", "--allow-tool=write"]
        return [program, "-p", prompt, *options, *more], variables

    def lasting_session(self):
        return nullcontext([])

    def shell(self, command, tokens=100):
        return Call("bash", {"command": command, "description": "Run it"}, tokens)

    def edit(self, path, old, new):
        return [Call("edit", {"path": str(self.root / path), "old_str": old, "new_str": new})]

    def read(self, path):
        return Call("view", {"path": str(self.root / path)})

    def delegate(self):
        task = {"name": "subtask", "description": "Subtask", "prompt": SUBTASK, "mode": "sync"}
        return [Call("task", task | {"agent_type": "task"})]

    def own_tool(self, tool, arguments):
        return Call(f"genetree-{tool}", arguments)


class OpenCode(Client):
    name = "opencode"

    def launch(self, prompt, more):
        provider = {"options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"}}
        config = {"provider": {"anthropic": provider}, "model": "anthropic/claude-sonnet-4-5"}
        variables = {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config | {"share": "disabled"}),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "PWD": str(self.root),
            # It waits for npm, which it cannot reach here, before it loads a plugin.
            "npm_config_offline": "true",
        }
        program = next(self.modules.glob("opencode-linux-*64/bin/opencode"))
        return [program, "run", prompt, *more], variables

    def shell(self, command, tokens=100):
        return Call("bash", {"command": command, "description": "Run it"}, tokens)

    def edit(self, path, old, new):
        change = {"filePath": str(self.root / path), "oldString": old, "newString": new}
        return [self.read(path), Call("edit", change)]

    def read(self, path):
        return Call("read", {"filePath": str(self.root / path)})

    def delegate(self):
        task = {"description": "Subtask", "prompt": SUBTASK, "subagent_type": "general"}
        return [Call("task", task)]

    def own_tool(self, tool, arguments):
        return Call(f"genetree_{tool}", arguments)

    @contextmanager
    def lasting_session(self):
        """Options with which a session outlasts its turn, as an interactive one does."""
        (program, *_), variables = self.launch("", ())
        port = free_port()
        with subprocess.Popen(
            [program, "serve", "--hostname", "127.0.0.1", "--port", str(port)],
            cwd=self.root,
            env=environment_of(self, variables),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        ) as server:
            try:
                assert any("listening" in line for line in server.stdout)
                yield ["--attach", f"http://127.0.0.1:{port}"]
            finally:
                server.kill()
