"""The `genetree` command. Each subcommand is imported on use, so client ones never load Django."""

import importlib
import os
import sys

from learning.errors import GeneTreeError

CHECKOUT_COMMANDS = {
    "connect": (
        "genes.client.commands.connect:connect",
        "connect this checkout's agents to a project",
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
    "export": (
        "genes.client.commands.check.command:export",
        "write the active guards to a file, for CI",
    ),
    "teach": ("genes.client.commands.teach:teach", "state a rule"),
    "agenda": ("genes.client.commands.teach:agenda", "list what waits for an agent"),
    "import-rules": (
        "genes.client.commands.import_rules:main",
        "suggest rules from files and transcripts",
    ),
    "mcp": ("genes.client.commands.mcp_server:main", "serve the agent's tools (agents start this)"),
}
SERVER_COMMANDS = {
    "serve": ("genetree_site.commands.serve:main", "run the web server, workers and scheduler"),
    "login-link": ("genetree_site.commands.owner:login_link", "print a one-time sign-in link"),
    "token": ("genetree_site.commands.owner:token", "print a new personal token"),
    "repository": ("genetree_site.commands.owner:repository", "set a project's repository"),
    "status": ("genetree_site.commands.status:main", "show the workers and waiting or failed jobs"),
    "demo": ("genes.demo:main", "build a sample project"),
    "import": ("learning.pipeline.commands:import_", "import experiences, rewards or a suite"),
    "export-ledger": ("learning.pipeline.commands:export", "export the same"),
    "score": ("genes.scoring:main", "measure the judge and author on labelled cases"),
    "backup": ("genetree_site.commands.backup:backup", "write the whole state to a file"),
    "restore": ("genetree_site.commands.backup:restore", "load a backup into an empty install"),
    "manage": ("genetree_site.cli:manage", "run a Django management command"),
}


def usage() -> str:
    lines = ["usage: genetree COMMAND [--help]"]
    for title, commands in ("In a checkout", CHECKOUT_COMMANDS), ("On the server", SERVER_COMMANDS):
        lines += ["", f"{title}:"]
        lines += [f"  {name:15}{summary}" for name, (_, summary) in commands.items()]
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


def manage(argv: list[str]) -> int:
    from django.core.management import execute_from_command_line

    execute_from_command_line(["genetree manage", *argv])
    return 0


def _run(target: str, arguments: list[str]) -> int:
    module, function = target.split(":")
    return int(getattr(importlib.import_module(module), function)(arguments))


def _run_on_server(target: str, arguments: list[str]) -> int:
    set_up_django()
    # The site's own commands know what they need of the database; the apps' need it ready.
    # Scoring makes a database of its own.
    if target.startswith(("genetree_site.", "genes.scoring")) or {"-h", "--help"} & set(arguments):
        return _run(target, arguments)
    from genetree_site.commands.install import installed

    with installed():
        return _run(target, arguments)


def main(argv: list[str] | None = None) -> int:
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name in ("-h", "--help"):
        print(usage())
        return 0
    if name == "--version":
        from importlib.metadata import version

        print(version("genetree"))
        return 0
    commands = CHECKOUT_COMMANDS | SERVER_COMMANDS
    if name not in commands:
        print(f"genetree: there is no command {name!r}.\n\n{usage()}", file=sys.stderr)
        return 2
    run = _run_on_server if name in SERVER_COMMANDS else _run
    try:
        return run(commands[name][0], arguments)
    except GeneTreeError as error:
        print(f"genetree: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        # A full disk or a read-only folder needs no traceback.
        place = f": {error.filename}" if error.filename else ""
        print(f"genetree: {error.strerror or error}{place}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
