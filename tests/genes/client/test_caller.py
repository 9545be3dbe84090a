"""A `genetree` command from an agent's shell is the agent's."""

import os
import pty
import subprocess
import sys

import pytest

from genes.client.caller import PERSON_ONLY
from genetree_site import cli


@pytest.mark.parametrize(
    "variable", ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "CURSOR_AGENT"]
)
def test_an_agents_shell_cannot_act_as_its_person(shop, variable, monkeypatch, capfd):
    monkeypatch.chdir(shop.root)
    monkeypatch.setenv("GENETREE_HOME", str(shop.home))
    monkeypatch.setenv(variable, "1")
    stored = shop.stored()
    for command in PERSON_ONLY & {*cli.CHECKOUT_COMMANDS, *cli.SERVER_COMMANDS}:
        assert cli.main([command, "not now Q1"]) == 2
        output = capfd.readouterr()
        assert (output.out, f"{variable} is set" in output.err) == ("", True)
    assert shop.stored() == stored
    assert cli.main(["check"]) == 0


@pytest.mark.parametrize(
    ("variables", "is_agent"),
    [
        ({"CLAUDECODE": "1", "TERM_PROGRAM": "vscode"}, False),
        ({"CURSOR_TRACE_ID": "a", "GEMINI_CLI_IDE_SERVER_PORT": "1", "CODEX_HOME": "/a"}, False),
        ({"CLAUDECODE": "1", "CLAUDE_CODE_CHILD_SESSION": "1"}, True),
        ({"GEMINI_CLI": "1"}, True),
    ],
)
def test_a_terminal_inside_an_editor_is_the_persons_unless_an_agent_types(variables, is_agent):
    keyboard, terminal = pty.openpty()
    code = "from genes.client.caller import agent_shell; print(agent_shell())"
    output = subprocess.check_output([sys.executable, "-c", code], stdin=terminal, env=variables)
    os.close(keyboard)
    os.close(terminal)
    assert bool(output.strip()) == is_agent
