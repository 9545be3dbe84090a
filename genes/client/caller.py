"""Whether a `genetree` command comes from a person or from their agent's shell."""

import os

from learning.errors import NotAllowed

# What each host sets for the commands of its agent, and not for a person's terminal.
AGENT_VARIABLES = {
    "CLAUDE_CODE_CHILD_SESSION": "Claude Code",
    "CODEX_THREAD_ID": "Codex",
    "CODEX_SANDBOX": "Codex",
    "CODEX_SANDBOX_NETWORK_DISABLED": "Codex",
    "CODEX_CI": "Codex",
    "GEMINI_CLI": "Gemini CLI",
    "CURSOR_AGENT": "Cursor",
    "COPILOT_CLI": "Copilot",
    "OPENCODE": "OpenCode",
    "AI_AGENT": "an agent",
}
# Claude Code's editor extensions set this in the person's terminal as well. Its agent has none.
SHARED_VARIABLES = {"CLAUDECODE": "Claude Code"}
# An agent's shell cannot run these: they teach, answer, loosen a rule or sign in as the person.
PERSON_ONLY = {
    *("connect", "disconnect", "init", "teach", "import-rules"),
    *("allow", "stop", "share", "undo", "pause", "resume"),
    *("login-link", "token", "repository", "deactivate", "manage"),
}


def agent_shell() -> str:
    """Whose shell this is and how that shows, or "" if it is a person's."""
    at_terminal = any(map(os.isatty, (0, 1, 2)))
    signs = AGENT_VARIABLES if at_terminal else SHARED_VARIABLES | AGENT_VARIABLES
    found = (f"{agent} ({name} is set)" for name, agent in signs.items() if os.environ.get(name))
    return next(found, "")


def require_person(command: str) -> None:
    if agent := agent_shell():
        raise NotAllowed(
            f"`genetree {command}` acts as the person, and this is the shell of {agent}. "
            "They can run it in their own terminal. An agent records a rule with the "
            "propose_gene tool, and questions a hit with dispute_hit."
        )
