"""Reads a command line with Bash's grammar and lists the programs that it would start."""

from __future__ import annotations

from itertools import count, dropwhile, takewhile

from genes.checks.actions import tidy_path
from genes.checks.document import Report, Unchecked, excerpt
from genes.checks.grammars import SgNode, SgRoot
from genes.checks.lazy import re
from genes.checks.shell import programs, wrappers
from genes.checks.shell.arguments import Arguments
from genes.checks.shell.spec import is_flag, is_setting
from genes.checks.shell.words import UNKNOWN, heredoc_text, word_values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_NESTED_SHELLS = 8
MAX_LOOP_VALUES = 20
MAX_STAGES = 8
MAX_PIPED = 100
MAX_PROGRAMS = 5000
_HEREDOC = r"""(?m)(?<!<)<<-? *(["']?)\\?([\w-]+)\1(.*)\n[\s\S]*?^\t*\2$"""
_OWN_SHELL = ("subshell", "command_substitution", "process_substitution", "function_definition")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")


# The programs that must have succeeded: the latest ones, then those before them.
Passed = tuple[list["Invocation"], "Passed"] | None


class State:
    """What earlier commands on the line have changed."""

    def __init__(self, start: str = "") -> None:
        """`start` is the absolute path of the folder that the line starts in, if that is known."""
        self.start = start
        self.previous_cwds: list[str] = []
        # Also what some commands print, each under its text in parentheses.
        self.variables: dict[str, str] = {"HOME": "~"}
        self.move_to(".")
        self.exported: list[str] = []
        self.options: frozenset[str] = frozenset()
        self.piped_in: list[str] = []
        self.upstream: list[Invocation] = []
        self.passed: Passed = None
        self.via: tuple[str, ...] = ()
        self.depth = 0
        self.started = count(1)

    def copy(self) -> State:
        state = State()
        vars(state).update(vars(self), previous_cwds=[], piped_in=[])
        state.variables, state.exported = {**self.variables}, [*self.exported]
        return state

    def after(self, found: list[Invocation]) -> Passed:
        """A pipe hides the failure of all but its last program."""
        counted = [each for each in found if not each.piped_to or "pipefail" in self.options]
        return counted, self.passed

    def change_folder(self, folder: str) -> None:
        self.previous_cwds.append(self.cwd)
        self.move_to(joined(self.cwd, folder))

    def move_to(self, cwd: str) -> None:
        self.cwd = cwd
        path = tidy_path(joined(self.start, cwd)) if self.start else "."
        self.variables |= {"PWD": path, "(pwd)": path}


class Invocation:
    """One program with its words. `sudo rm x` is two: `sudo`, and `rm` via `sudo`."""

    def __init__(self, words: list[str], text: str, state: State) -> None:
        self.program = programs.program_name(words[0]) if words else ""
        self.typed_name = programs.typed_name(words[0]) if words else ""
        self.words = words[1:]
        self.arguments = Arguments(self.program, self.words)
        self.text = text
        self.cwd = state.cwd
        self.via = state.via
        self.settings = [*state.exported]
        self.redirects: list[tuple[str, str]] = []
        self.input: list[str] = []
        self.piped_to: list[Invocation] = []
        # The programs whose output fills in its unknown words.
        self.upstream = state.upstream
        self.passed = state.passed
        # For a program in a package script, the one that was typed.
        self.typed = self

    @property
    def name(self) -> str:
        """With git's subcommand, since each of those is a program of its own."""
        return f"git {self.arguments.subcommand}" if self.program == "git" else self.program

    @property
    def operands(self) -> list[str]:
        return self.arguments.operands[self.program == "git" :]

    @property
    def folder(self) -> str:
        """Where it works, which git's -C changes."""
        folder, own = self.cwd, self.words[: self.arguments.leading]
        for each in Arguments("git", own).values("-C") if self.program == "git" else []:
            folder = joined(folder, each)
        return folder

    @property
    def printed(self) -> list[str]:
        """What it is known to print."""
        words = list(dropwhile(is_flag, self.words))
        if self.program == "printf" and words:
            lines = words[0].replace("\\n", "\n")
            return ["".join(lines.replace("%s", word) for word in words[1:]) or lines]
        if self.program == "echo":
            text = " ".join(words)
            return [text.replace("\\n", "\n") if self.words[:1] == ["-e"] else text]
        return self.input if self.program == "cat" else []

    def spelled(self, *words: str) -> Invocation:
        """The same program in the same place, with other words."""
        return self.spelled_with(self.typed_name, *words)

    def spelled_with(self, *words: str) -> Invocation:
        """Another program in the same place."""
        other = Invocation(list(words), self.text, State())
        own = {key: vars(other)[key] for key in ("program", "typed_name", "words", "arguments")}
        vars(other).update(vars(self), **own)
        return other

    def report(self, path: str, detail: str) -> Report:
        if self.typed is not self:
            detail = "; ".join(filter(None, [f"its script runs {excerpt(self.text)}", detail]))
        return path, 0, excerpt(self.typed.text.partition("\n")[0]), detail


def joined(folder: str, path: str) -> str:
    return path if path.startswith(("/", "~", UNKNOWN)) or path[1:2] == ":" else f"{folder}/{path}"


def read_script(script: str, state: State) -> list[Invocation]:
    if state.depth > MAX_NESTED_SHELLS:
        raise Unchecked(f"it nests more than {MAX_NESTED_SHELLS} shells")
    root = SgRoot(script + "\n", "bash").root()
    if "<<" in script and root.find(kind="ERROR"):
        # The grammar stumbles over some lines that open a here-document, and would hide the rest.
        root = SgRoot(re.sub(_HEREDOC, r"\3", script) + "\n", "bash").root()
    return _walk(root, state, [])


def _walk(node: SgNode, state: State, redirects: list[SgNode]) -> list[Invocation]:
    """`redirects` were written after the node, and belong to its last command."""
    kind, children = node.kind(), node.named_children()
    if kind == "command":
        return _command(node, state, redirects)
    if kind == "redirected_statement":
        redirects = [child for child in children if child.kind() in _REDIRECTS] + redirects
        body = node.field("body")
        return _walk(body, state, redirects) if body else _command(node, state, [])
    if kind == "file_redirect":  # As in `$(< file)`.
        return _run([], node.text(), state, [node])
    if kind == "pipeline":
        return _pipeline(children, state, redirects)
    if kind == "list":
        return _list(node, state, redirects)
    if kind == "negated_command" and children:
        return _walk(children[-1], state, redirects)
    found = _run([], node.text(), state, redirects) if redirects else []
    if kind == "for_statement":
        return found + _loop(node, state)
    inner = state.copy() if kind in _OWN_SHELL else state
    outer = inner.passed
    for child in children:
        found += (latest := _walk(child, inner, []))
        if "errexit" in inner.options or kind == "if_statement":
            inner.passed = inner.after(latest)
    inner.passed = outer
    if kind == "variable_assignment":
        name, _, value = _setting(node, state).partition("=")
        state.variables[name] = value
    elif kind == "declaration_command":
        found += _declaration(node, state)
    return found


def _list(node: SgNode, state: State, redirects: list[SgNode]) -> list[Invocation]:
    backwards: list[SgNode] = []
    while node.kind() == "list":  # A long chain is a tree too deep to recurse into.
        node, *rest = node.children()
        backwards += reversed(rest)
    outer, found = state.passed, _walk(node, state, [])
    latest, if_passed = [*found], outer
    for item in reversed(backwards):
        if item.is_named():
            found += (latest := _walk(item, state, redirects if item is backwards[0] else []))
        else:
            if_passed = state.after(latest)
            state.passed = if_passed if item.kind() == "&&" else outer
    gives_up = state.passed is outer and any(each.program == "exit" for each in latest)
    state.passed = if_passed if gives_up else outer  # As in `make test || exit 1`.
    return found


def _pipeline(nodes: list[SgNode], state: State, redirects: list[SgNode]) -> list[Invocation]:
    stages: list[list[Invocation]] = []
    text = state.piped_in
    for node in nodes:
        inner = state.copy()
        inner.piped_in = text
        inner.upstream = [
            each for stage in stages[-MAX_STAGES:] for each in stage
        ] or state.upstream
        stages.append(_walk(node, inner, redirects if node is nodes[-1] else []))
        text = stages[-1][-1].printed if stages[-1] else []
    return _piped(stages)


def _piped(stages: list[list[Invocation]]) -> list[Invocation]:
    later: list[Invocation] = []
    for stage in reversed(stages):
        for invocation in stage:
            invocation.piped_to += later
        later = (stage + later)[:MAX_PIPED]
    return [invocation for stage in stages for invocation in stage]


def _loop(node: SgNode, state: State) -> list[Invocation]:
    variable, body, items = node.field("variable"), node.field("body"), node.field_children("value")
    found = [each for item in items for each in _substitutions(item, state)]
    values = [value for item in items for value in word_values(item, state.variables)]
    outer, state.upstream = state.upstream, [*found] or state.upstream
    if variable and body:
        # Loops inside loops would multiply, so only the outermost is followed value by value.
        outermost = all(ancestor.kind() != "for_statement" for ancestor in node.ancestors())
        for value in values if outermost and 0 < len(values) <= MAX_LOOP_VALUES else [UNKNOWN]:
            state.variables[variable.text()] = value
            found += _walk(body, state, [])
    state.upstream = outer
    return found


def _setting(assignment: SgNode, state: State) -> str:
    name, value = assignment.field("name"), assignment.field("value")
    text = " ".join(word_values(value, state.variables)) if value else ""
    return f"{name.text() if name else ''}={text}"


def _declaration(node: SgNode, state: State) -> list[Invocation]:
    keyword, *rest = node.children()
    words = [_setting(n, state) if n.kind() == "variable_assignment" else n.text() for n in rest]
    if keyword.text() == "export":
        state.exported += words
    return [Invocation([keyword.text(), *words], node.text(), state)]


def _substitutions(node: SgNode, state: State) -> list[Invocation]:
    if node.kind() in _SUBSTITUTIONS:
        return _walk(node, state, [])
    return [each for child in node.named_children() for each in _substitutions(child, state)]


def _command(node: SgNode, state: State, redirects: list[SgNode]) -> list[Invocation]:
    words: list[str] = []
    feeding: list[Invocation] = []
    own = [child for child in node.named_children() if child.kind() in _REDIRECTS]
    for child in node.named_children():
        if child.kind() not in (*_REDIRECTS, "comment"):
            feeding += _substitutions(child, state)
            assigns = child.kind() == "variable_assignment"
            words += [_setting(child, state)] if assigns else word_values(child, state.variables)
    statement = redirects[0].parent() if redirects else None
    if statement and f"{node.text()} - <<" in statement.text():  # The grammar drops this dash.
        words.append("-")
    text = " ".join([node.text(), *(each.text().partition("\n")[0] for each in redirects)])
    outer, state.upstream = state.upstream, feeding or state.upstream
    started = _run(words, text, state, own + redirects)
    state.upstream = outer
    runs_text = started[0].program in (*programs.SHELLS, "eval", "source", ".")
    if runs_text and started[0].arguments.subcommand.startswith(UNKNOWN):
        return _piped([feeding, started])  # `bash <(curl x)` is `curl x | bash`.
    return feeding + started


def _run(words: list[str], text: str, state: State, redirects: list[SgNode]) -> list[Invocation]:
    files, inputs, afterwards = [], [], []
    for redirect in _flattened(redirects):
        if redirect.kind() == "file_redirect":
            # The grammar takes arguments that follow a redirection for more file names.
            targets = redirect.field_children("destination")
            values = [value for node in targets for value in word_values(node, state.variables)]
            operator = next(child.text() for child in redirect.children() if not child.is_named())
            files += [(operator, target) for target in values[:1]]
            words = words + values[1:]
        elif redirect.kind() == "herestring_redirect":
            inputs += word_values(redirect.named_children()[-1], state.variables)
        else:
            inputs.append(heredoc_text(redirect, state.variables))
        afterwards += [n for n in redirect.named_children() if n.kind() not in _REDIRECTS]
    started = list(_start(words, text, state, inputs or state.piped_in))
    started[0].redirects = files
    for node in afterwards:  # What follows `<<EOF` on its line hangs below the redirection.
        if node.kind() == "pipeline":
            inner = state.copy()
            inner.piped_in = started[-1].printed
            started = _piped([started, _walk(node, inner, [])])
        else:
            started += _walk(node, state, [])
    return started


def _flattened(redirects: list[SgNode]) -> Iterator[SgNode]:
    for redirect in redirects:
        yield redirect
        yield from (child for child in redirect.named_children() if child.kind() in _REDIRECTS)


def _start(words: list[str], text: str, state: State, inputs: list[str]) -> Iterator[Invocation]:
    if next(state.started) > MAX_PROGRAMS:
        raise Unchecked(f"it starts more than {MAX_PROGRAMS:,} programs")
    settings = list(takewhile(is_setting, words))
    invocation = Invocation(words[len(settings) :], text, state)
    invocation.settings += settings
    invocation.input = inputs
    yield invocation
    _follow(invocation, state)
    inner = state.copy()
    inner.exported = invocation.settings
    if invocation.program in ("find", "fd"):
        inner.upstream = [invocation]
    for script in wrappers.scripts(invocation.arguments, invocation.words, inputs):
        inner.via, inner.depth = (*state.via, invocation.program), state.depth + 1
        yield from read_script(script.replace(UNKNOWN, "${unknown}"), inner)
    for wrapper, wrapped in wrappers.wrapped(invocation.program, invocation.words):
        inner.via = (*state.via, wrapper)
        for folder in wrappers.folders(invocation.program, invocation.words, wrapped):
            inner.change_folder(folder)
        yield from _start(wrapped, text, inner, inputs)


def _follow(invocation: Invocation, state: State) -> None:
    """Notes what the shell's own commands change for the later ones."""
    folder = invocation.arguments.subcommand or "~"
    if invocation.program == "popd" or (invocation.program == "cd" and folder == "-"):
        state.move_to(state.previous_cwds.pop() if state.previous_cwds else UNKNOWN)
    elif invocation.program in ("cd", "pushd"):
        state.change_folder(folder)
    elif invocation.program == "set":
        state.options |= {*invocation.words, "errexit" * invocation.arguments.has("-e")}
