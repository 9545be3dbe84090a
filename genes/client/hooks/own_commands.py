"""Keeps an agent's shell from the `genetree` commands that act as its person."""

from genes.checks.actions import Command
from genes.checks.document import Outcome, Subject
from genes.checks.isolation import run_isolated
from genes.client.caller import PERSON_ONLY
from genes.client.storage.notes import Notes
from genes.language.origin import MARK

PROGRAMS = ("genetree", "genetree_site", "genetree.pyz")
# A host runs `hook` with an agent's variables, but from a shell it would make up a prompt.
REFUSED = {*PERSON_ONLY, "hook"}
# These start a command elsewhere, or in a way that the shell parser does not follow.
LAUNCHERS = ("ssh", "runuser", "nsenter", "systemd-run", "screen", "tmux", "gosu", "su-exec")
CONTAINER_TOOLS = ("docker", "docker-compose", "podman", "podman-compose", "kubectl", "oc")


def refusal(command: Command, notes: Notes) -> str:
    """Empty if the command may run."""
    if not any(name in command.command for name in REFUSED):
        return ""
    (outcome,) = run_isolated([{"function": (__name__, find_refused.__name__)}], command)
    if isinstance(outcome, str):
        notes.tell(f"A command that names `genetree` could not be read: {outcome}")
    elif outcome[0]:
        return (
            f"{MARK} The command was not run: `genetree {outcome[0][0][2]}` acts as the person, "
            "who can run it in their own terminal. The propose_gene tool records a rule, and "
            "dispute_hit reports a hit that is mistaken."
        )
    return ""


def find_refused(subject: Subject) -> Outcome:
    """Runs in a worker, as the shell's parser always does."""
    from genes.checks.shell.line import Line

    names = (_subcommand([each.program, *each.words]) for each in Line(subject).invocations)
    return [("", 0, name, "") for name in names if name], 0


def _subcommand(words: list[str]) -> str:
    """What a wrapper such as `uvx` or `python -m` starts is an invocation of its own."""
    launches = words[0] in LAUNCHERS or (words[0] in CONTAINER_TOOLS and {"exec", "run"} & {*words})
    for place, word in enumerate(words[:-1][: None if launches else 1]):
        name, arguments = words[place + 1], words[place + 2 : place + 4]
        is_ours = word.rpartition("/")[2].partition("@")[0] in PROGRAMS
        if is_ours and name in REFUSED and arguments not in (["-h"], ["--help"]):
            return name
    return ""
