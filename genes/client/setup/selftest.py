"""Proves that an installed hook command starts, finds its checkout and can run guards."""

import importlib
import json
import os
import subprocess

from genes.checks.actions import Action, Command, Write
from genes.checks.compiled import compile_checks
from genes.checks.engine import run_checks
from genes.client.hosts.base import SELF_TEST, Host
from genes.client.setup.launchers import hook_command
from genes.client.setup.layouts import CHECKOUT
from genes.client.storage import cache
from genes.client.storage.connection import Connection

# One sample for each library that the guard engine loads late. The command is never run.
SAMPLES: dict[str, tuple[dict[str, object], Action]] = {
    "text": ({"regex": ["to+do"]}, Write("a.txt", "todo")),
    "code": ({"languages": ["python"], "calls": ["print"]}, Write("a.py", "print(1)\n")),
    "command": ({"commands": ["sample --flag"]}, Command("cd a && sample --flag")),
    "check-tool": ({"code": "def check(action):\n    return ['found']"}, Write("a.txt", "a")),
}


def exercise(connection: Connection | None) -> str:
    """Runs inside the hook. Returns what is wrong, if anything."""
    from genes.checks.definition import validate_definition

    # Importing also leaves bytecode behind for the first real hook.
    for module in (
        "genes.client.hooks.turn_start",
        "genes.language.ranking",
        "learning.privacy.redaction",
    ):
        importlib.import_module(module)
    view = None
    if connection:
        cache.load_checks(connection)
        view = cache.load_view(connection)
    has_tools = view and any("code" in (gene["definition"] or ()) for gene in view["genes"])
    for name, (definition, action) in SAMPLES.items():
        if name == "check-tool" and not has_tools:
            continue  # The small client unpacks their sandbox at its first use.
        verdict = run_checks(compile_checks({1: validate_definition(definition)}), action)
        if not verdict.hits:
            return f"a sample {name} guard did not hit ({verdict.unchecked.get(1, 'no reason')})"
    return ""


def self_test(root: str, host: Host, level: str) -> str:
    """Runs the hook as a host would, and returns what is wrong.

    A command read from the checkout could be anyone's, so only our own is ever run.
    """
    try:
        result = subprocess.run(
            hook_command(host, "UserPromptSubmit", level),
            shell=True,
            input=json.dumps({"hook_event_name": SELF_TEST, "cwd": root}),
            cwd=root,
            env={"PATH": os.defpath} if level == CHECKOUT else None,
            capture_output=True,
            text=True,
            timeout=60,
        )
        answer = json.loads(result.stdout)
    except subprocess.TimeoutExpired:
        return "the hook did not finish in a minute"
    except ValueError:
        return result.stderr.strip().rpartition("\n")[2] or "the hook gave no answer"
    return str(answer.get(SELF_TEST, answer.get("systemMessage", "the hook failed")))


def report_line(host: Host, place: str, problem: str) -> str:
    outcome = f"FAILED: {problem}" if problem else "passed."
    advice = f"\n  {host.first_use}" if host.first_use else ""
    return f"{host.title}: hooks in {place}, self-test {outcome}{advice}"
