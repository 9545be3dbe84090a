"""The `genetree` command. Each subcommand is imported on use, so client ones never load Django."""

import importlib
import io
import os
import sys
from contextlib import nullcontext

from genes.client.caller import PERSON_ONLY, require_person
from learning.errors import GeneTreeError

CHECKOUT_COMMANDS = {
    "connect": (
        "genes.client.commands.connect:connect",
        "connect this checkout, or this machine, to a project",
    ),
    "disconnect": ("genes.client.commands.connect:disconnect", "undo connect"),
    "doctor": (
        "genes.client.commands.doctor:main",
        "explain what is wrong with this checkout's set-up",
    ),
    "check": (
        "genes.client.commands.check.command:main",
        "run the guards on a change or on all files",
    ),
    "export": ("genes.client.commands.export:export", "write the active rules to a file"),
    "init": ("genes.client.commands.export:init", "write hooks and rules for you to commit"),
    "plugin": ("genes.client.commands.export:plugin", "write the hooks as a Claude Code plugin"),
    "teach": ("genes.client.commands.teach:teach", "state a rule"),
    "rules": ("genes.client.commands.rules:rules", "list the rules in force for you"),
    "explain": ("genes.client.commands.explain:main", "say why an action is or is not hit"),
    "allow": ("genes.client.commands.rules:allow", "let a guard's hit pass once"),
    "pause": ("genes.client.commands.rules:pause", "pause rules for your agents"),
    "resume": ("genes.client.commands.rules:resume", "end a pause"),
    "stop": ("genes.client.commands.rules:stop", "stop using a gene"),
    "share": ("genes.client.commands.rules:share", "offer a personal gene to the team"),
    "undo": ("genes.client.commands.rules:undo", "take back what was last learned from you"),
    "agenda": ("genes.client.commands.teach:agenda", "list what waits for an agent"),
    "import-rules": (
        "genes.client.commands.import_rules:main",
        "bring in rule files and past corrections",
    ),
    "gate": ("learning.client.gate_command:main", "test a prompt's file on its suite, for CI"),
    "mcp": ("genes.client.commands.mcp_server:main", "serve the agent's tools (agents start this)"),
    "hook": ("genes.client.commands.hook:main", "answer a hook (agents start this)"),
}
# Each is a management command.
SERVER_COMMANDS = {
    "serve": "run the web server, workers and scheduler",
    "login-link": "print a one-time sign-in link",
    "token": "print a new personal token",
    "deactivate": "switch an account off and revoke its tokens",
    "repository": "set a project's repository",
    "status": "show the workers and waiting or failed jobs",
    "demo": "build a sample project",
    "import": "import experiences, rewards or a suite",
    "export-ledger": "export experiences, rewards or a suite",
    "score": "measure the judge and author on labelled cases",
    "backup": "write the whole state to a file",
    "restore": "load a backup into an empty install",
    "manage": "run a Django management command",
}
# The site's own commands know what they need of the database; these need it ready.
NEED_TABLES = ("demo", "import", "export-ledger")


def usage() -> str:
    lines = ["usage: genetree COMMAND [--help]"]
    in_checkout = {name: summary for name, (_, summary) in CHECKOUT_COMMANDS.items()}
    for title, commands in ("In a checkout", in_checkout), ("On the server", SERVER_COMMANDS):
        lines += ["", f"{title}:"]
        lines += [f"  {name:15}{summary}" for name, summary in commands.items()]
    return "\n".join(lines)


def set_up_django() -> None:
    import gc

    import django

    # Another project's settings are often exported in a developer's shell.
    os.environ["DJANGO_SETTINGS_MODULE"] = "genetree_site.settings"
    # Loading makes many objects and frees few, so collecting meanwhile only costs time.
    gc.disable()
    django.setup()
    gc.freeze()
    gc.enable()


def _run(target: str, arguments: list[str]) -> int:
    module, function = target.split(":")
    return int(getattr(importlib.import_module(module), function)(arguments))


def _run_in_checkout(name: str, arguments: list[str]) -> int:
    names_its_source = any(word.startswith(("--url", "--generation")) for word in arguments)
    if name not in ("hook", "disconnect", "plugin") and not names_its_source:
        from genes.client.discovery import discover
        from genes.client.storage.notes import Notes

        notes = Notes()
        try:
            discover(os.getcwd(), notes, outer=False)
        except GeneTreeError as error:  # The command may be the one that mends it.
            notes.tell(str(error))
        sys.stderr.writelines(f"genetree: {line}\n" for line in notes.lines)
    return _run(CHECKOUT_COMMANDS[name][0], arguments)


def _run_on_server(name: str, arguments: list[str]) -> int:
    set_up_django()
    from django.core import management

    from genetree_site.install import installed

    if name == "manage":
        management.execute_from_command_line(["genetree manage", *arguments])
        return 0
    module, wants_help = name.replace("-", "_"), {"-h", "--help"} & set(arguments)
    command = management.load_command_class(management.get_commands()[module], module)
    with installed() if name in NEED_TABLES and not wants_help else nullcontext():
        command.run_from_argv(["genetree", name, *arguments])
    return 0


def main(argv: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Rules come in every alphabet.
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name in ("-h", "--help", "help"):
        print(usage())
        return 0
    if name == "--version":
        from importlib.metadata import version

        print(version("genetree"))
        return 0
    if name not in CHECKOUT_COMMANDS and name not in SERVER_COMMANDS:
        print(f"genetree: there is no command {name!r}.\n\n{usage()}", file=sys.stderr)
        return 2
    try:
        if name in PERSON_ONLY and arguments not in (["-h"], ["--help"]):
            require_person(name)
        if name in SERVER_COMMANDS:
            return _run_on_server(name, arguments)
        return _run_in_checkout(name, arguments)
    except GeneTreeError as error:
        print(f"genetree: {error}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        print(
            f"genetree: `{name}` needs {error.name}. It comes with the whole of GeneTree, and not "
            "with the small client.",
            file=sys.stderr,
        )
        return 2
    except OSError as error:
        # A full disk or a read-only folder needs no traceback.
        place = f": {error.filename}" if error.filename else ""
        print(f"genetree: {error.strerror or error}{place}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
