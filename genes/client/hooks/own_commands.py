"""Keeps an agent's shell from the `genetree` commands that act as its person."""

from genes.checks.actions import Command
from genes.client.caller import PERSON_ONLY
from genes.language.origin import MARK

PROGRAMS = ("genetree", "genetree_site", "genetree.pyz")
# A host runs `hook` with an agent's variables, but from a shell it would make up a prompt.
REFUSED = {*PERSON_ONLY, "hook"}
# These only show or search for their words.
NOT_LAUNCHERS = ("echo", "printf", "grep", "rg", "git", "man", "which")


def refusal(command: Command) -> str:
    """Empty if the command may run."""
    if not any(name in command.command for name in REFUSED):
        return ""
    from genes.checks.document import Subject
    from genes.checks.shell.line import Line

    for invocation in Line(Subject(command)).invocations:
        words = [invocation.program, *invocation.words]
        if invocation.program not in NOT_LAUNCHERS and (name := _subcommand(words)):
            return (
                f"{MARK} The command was not run: `genetree {name}` acts as the person, who can "
                "run it in their own terminal. The propose_gene tool records a rule, and "
                "dispute_hit reports a hit that is mistaken."
            )
    return ""


def _subcommand(words: list[str]) -> str:
    """Also behind any program that starts another, such as `uvx` or `python -m`."""
    for place, word in enumerate(words[:-1]):
        name, arguments = words[place + 1], words[place + 2 : place + 4]
        is_ours = word.rpartition("/")[2].partition("@")[0] in PROGRAMS
        if is_ours and name in REFUSED and arguments not in (["-h"], ["--help"]):
            return name
    return ""
