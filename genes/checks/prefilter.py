"""The text in which to look for the literals that guards need, for each type of action."""

from __future__ import annotations

import os

from genes.checks.actions import Action, Command, CommitMessage, Reply, Write, text_of
from genes.checks.document import unreadable
from genes.checks.globs import has_wildcard
from genes.checks.haystack import COMPUTED, RECURSIVE, WILDCARD, Haystack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_PACKAGE_MANAGERS = (b" npm ", b" pnpm ", b" yarn ", b" bun ")
# With these, the scripts that run could be those of any package.
_ANY_PACKAGE = (" -F", " -w", " -r ", "--recursive", "--filter", "workspace", "run-", "turbo")
_OTHER_SHELLS = ("pwsh", "powershell", "cmd /", "cmd.exe")
_MAX_PATHS = 50


def haystack_of(
    action: Action, protected: list[str], vocabulary_of: Callable[[bytes], bytes]
) -> Haystack | None:
    """None when literals prove nothing, as in a notebook, whose code is escaped as JSON."""
    text = text_of(action)
    if unreadable(text) or not isinstance(action, Write | Command | Reply | CommitMessage):
        return None
    if isinstance(action, Command):
        root = action.context.root
        if root and (_may_use_an_alias(action.command) or _names_a_target(action, root, protected)):
            return None
        return _command_haystack(action)
    is_notebook = isinstance(action, Write) and action.path.lower().endswith(".ipynb")
    return None if is_notebook else Haystack(text or "", vocabulary_of)


def _may_use_an_alias(text: str) -> bool:
    if "git" not in text:
        return False
    from genes.checks.git_commands import may_use_an_alias

    return may_use_an_alias(_words(text))


def _names_a_target(command: Command, root: str, protected: list[str]) -> bool:
    """Whether it may name a file that a protected link leads to."""
    paths = (os.path.join(root, os.path.expanduser(name)) for name in protected)
    targets = [os.path.basename(os.path.realpath(path)) for path in paths if os.path.islink(path)]
    return any(target in f"{command.cwd} {_unquoted(command.command)}" for target in targets)


def _words(text: str) -> list[str]:
    return _unquoted(text).translate(dict.fromkeys(b";&|<>()=`", " ")).split()


def _command_haystack(command: Command) -> Haystack | None:
    """Also holds what the command would reach through links and package scripts."""
    text, root = command.command, command.context.root
    haystack = Haystack(_with_hints(text, command))
    if any(shell in text for shell in _OTHER_SHELLS):
        return None
    if command.shell == "powershell":
        from genes.checks.shell.powershell import uses_own_words

        if uses_own_words(text):
            return None
    if not any(map(haystack.holds, _PACKAGE_MANAGERS)):
        return haystack
    scripts = (
        "".join(_scripts_named(text, folder, root) for folder in _folders(command)) if root else ""
    )
    whole = f"{text}\n{scripts}"
    is_anywhere = any(sign in whole for sign in _ANY_PACKAGE) or "cd " in scripts
    if is_anywhere or text.count("cd ") > 1 or command.context.given:
        return None
    return Haystack(_with_hints(whole, command))


def _with_hints(text: str, command: Command) -> str:
    unquoted = _unquoted(text)
    words = unquoted.translate(dict.fromkeys(b";&|<>()", " ")).split()
    is_present = {
        WILDCARD: any(map(_has_wildcard, words)) or _lists_choices(unquoted),
        COMPUTED: any(sign in unquoted for sign in ("$(", "`", "read ")),
        RECURSIVE: any(map(_may_recurse, words)),
    }
    hints = [hint.decode() for hint in is_present if is_present[hint]]
    hints += [os.path.realpath(path) for path in _paths(text, command) if os.path.islink(path)]
    return "\n".join([text, unquoted, command.cwd, *hints])


def _has_wildcard(word: str) -> bool:
    return has_wildcard(word) and not word.startswith(("http://", "https://"))


def _lists_choices(text: str) -> bool:
    """As `{a,b}` and `{1..3}` do, and `%{http_code}` and `@{u}` do not."""
    inside = text.partition("{")[2].rpartition("}")[0]
    return "," in inside or ".." in inside


def _may_recurse(word: str) -> bool:
    if word.startswith("--"):
        return "recurs" in word or "archive" in word
    return word[0] == "-" and not set(word).isdisjoint("rRa")


def _unquoted(text: str) -> str:
    return text.replace("\\\n", "").translate({34: None, 39: None, 92: None})


def _paths(text: str, command: Command) -> set[str]:
    """What the words would be if they were paths, and the folders that they start with."""
    root = command.context.root
    words = _words(text)[:_MAX_PATHS]
    names = {*words, *(word.partition("/")[0] for word in words)}
    return {os.path.join(root, command.cwd, name) for name in names} if root else set()


def _folders(command: Command) -> list[str]:
    paths = _paths(f". {command.command}", command)
    return sorted({os.path.normpath(path) for path in paths if os.path.isdir(path)})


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
