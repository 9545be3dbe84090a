"""The text in which to look for the literals that guards need, for each type of action."""

import os

from genes.checks.actions import Action, Command, CommitMessage, Reply, Write, text_of
from genes.checks.document import unreadable
from genes.checks.haystack import COMPUTED, WILDCARD, Haystack

_PACKAGE_MANAGERS = (b" npm ", b" pnpm ", b" yarn ", b" bun ")
# With these, a script may be another package's.
_ELSEWHERE = ("cd ", "pushd ", " -C", " -F", " -w", " -r", "--prefix", "--dir", "--cwd", "--filter")
_MAX_LINKS = 50


def haystack_of(action: Action) -> Haystack | None:
    """None when literals prove nothing, as in a notebook, whose code is escaped as JSON."""
    text = text_of(action)
    if unreadable(text) or not isinstance(action, Write | Command | Reply | CommitMessage):
        return None
    if isinstance(action, Command):
        return _command_haystack(action)
    is_notebook = isinstance(action, Write) and action.path.lower().endswith(".ipynb")
    return None if is_notebook else Haystack(text or "")


def _command_haystack(command: Command) -> Haystack | None:
    """Also holds what the command would reach through links and package scripts."""
    text, root = command.command, command.context.root
    haystack = Haystack(_with_hints(text, command))
    if any(map(haystack.holds, (b" pwsh ", b" powershell ", b" cmd "))):
        return None
    if command.shell == "powershell":
        from genes.checks.shell.powershell import uses_own_words

        if uses_own_words(text):
            return None
    if not any(map(haystack.holds, _PACKAGE_MANAGERS)):
        return haystack
    scripts = _scripts_named(text, os.path.join(root, command.cwd), root) if root else ""
    whole = f"{text}\n{scripts}"
    is_elsewhere = any(sign in whole for sign in (*_ELSEWHERE, "workspace", "run-", "turbo"))
    return None if is_elsewhere or command.context.given else Haystack(_with_hints(whole, command))


def _with_hints(text: str, command: Command) -> str:
    unquoted = text.replace("\\\n", "").translate({34: None, 39: None, 92: None})
    signs = {WILDCARD: ("*", "?", "[", "{"), COMPUTED: ("$(", "`", "read ")}
    hints = [hint.decode() for hint in signs if any(sign in unquoted for sign in signs[hint])]
    if root := command.context.root:
        words = unquoted.translate(dict.fromkeys(b";&|<>()", " ")).split()[:_MAX_LINKS]
        paths = [os.path.join(root, command.cwd, word.partition("/")[0]) for word in words]
        paths += [os.path.join(root, command.cwd, word) for word in words if "/" in word]
        hints += [os.path.realpath(path) for path in paths if os.path.islink(path)]
    return "\n".join([text, unquoted, command.cwd, *hints])


def _scripts_named(text: str, folder: str, root: str) -> str:
    """Read with string operations, since `json` would import `re`."""
    while not os.path.isfile(manifest := os.path.join(folder, "package.json")):
        if len(folder) <= len(root):
            return ""
        folder = os.path.dirname(folder)
    try:
        with open(manifest, encoding="utf-8", errors="replace") as file:
            pieces = file.read().replace("\\\\", "").replace('\\"', "").split('"')
    except OSError:
        return ""
    pairs = zip(pieces[1::2], pieces[2::2], pieces[3::2], strict=False)
    unused = [(name, value) for name, between, value in pairs if between.strip() == ":"]
    named = f"{text} test" if " t " in f"{text} " else text
    while found := [pair for pair in unused if _unprefixed(pair[0]) in named]:
        unused = [pair for pair in unused if _unprefixed(pair[0]) not in named]
        named += "".join(f"\n{value}" for _, value in found)
    return named[len(text) :]


def _unprefixed(script: str) -> str:
    return script.removeprefix("pre").removeprefix("post") or script
