"""Reads a command line with Bash's grammar and lists the programs that it would start."""

import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile

from ast_grep_py import SgNode, SgRoot

from genes.checks.document import Document, Unchecked
from genes.checks.shell import programs
from genes.checks.shell.arguments import Arguments
from genes.checks.shell.spec import is_flag, is_setting
from genes.checks.shell.words import UNKNOWN, heredoc_text, word_values

MAX_NESTED_SHELLS = 8
MAX_LOOP_VALUES = 20
_HEREDOC = re.compile(r"""(?<!<)<<-? *(["']?)\\?([\w-]+)\1(.*)\n[\s\S]*?^\t*\2$""", re.M)
_OWN_SHELL = ("subshell", "command_substitution", "process_substitution", "function_definition")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")


class State:
    """What earlier commands on the line have changed."""

    def __init__(self, via: tuple[str, ...] = (), depth: int = 0) -> None:
        self.cwd = "."
        self.previous_cwds: list[str] = []
        self.variables: dict[str, str] = {"PWD": "."}
        self.exported: list[str] = []
        self.piped_in: list[str] = []
        self.via = via
        self.depth = depth

    def copy(self) -> "State":
        state = State(self.via, self.depth)
        state.cwd, state.variables, state.exported = self.cwd, {**self.variables}, [*self.exported]
        return state

    def change_folder(self, folder: str) -> None:
        self.previous_cwds.append(self.cwd)
        self.cwd = folder if re.match(r"[/~\0]|[A-Za-z]:", folder) else f"{self.cwd}/{folder}"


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


def invocations_in(document: Document) -> list[Invocation]:
    return _read_script(document.text, State())


def _read_script(script: str, state: State) -> list[Invocation]:
    if state.depth > MAX_NESTED_SHELLS:
        raise Unchecked(f"it nests more than {MAX_NESTED_SHELLS} shells")
    root = SgRoot(script + "\n", "bash").root()
    if "<<" in script and root.find(kind="ERROR"):
        # The grammar stumbles over some lines that open a here-document, and would hide the rest.
        root = SgRoot(_HEREDOC.sub(r"\3", script) + "\n", "bash").root()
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
    if kind == "pipeline":
        return _pipeline(children, state, redirects)
    if kind in ("list", "negated_command") and children:
        while children[0].kind() == "list":  # A long chain is a tree too deep to recurse into.
            children[:1] = children[0].named_children()
        found = [each for child in children[:-1] for each in _walk(child, state, [])]
        return found + _walk(children[-1], state, redirects)
    found = _run([], node.text(), state, redirects) if redirects else []
    if kind == "for_statement":
        return found + _loop(node, state)
    inner = state.copy() if kind in _OWN_SHELL else state
    found += [each for child in children for each in _walk(child, inner, [])]
    if kind == "variable_assignment":
        name, _, value = _setting(node, state).partition("=")
        state.variables[name] = value
    elif kind == "declaration_command":
        found += _declaration(node, state)
    return found


def _pipeline(nodes: list[SgNode], state: State, redirects: list[SgNode]) -> list[Invocation]:
    stages, text = [], state.piped_in
    for node in nodes:
        inner = state.copy()
        inner.piped_in = text
        stages.append(_walk(node, inner, redirects if node is nodes[-1] else []))
        text = _printed(stages[-1])
    return _piped(stages)


def _printed(stage: list[Invocation]) -> list[str]:
    """What a stage of a pipeline is known to pass on."""
    if stage and stage[-1].program in ("echo", "printf"):
        return [" ".join(dropwhile(is_flag, stage[-1].words))]
    return stage[-1].input if stage and stage[-1].program == "cat" else []


def _piped(stages: list[list[Invocation]]) -> list[Invocation]:
    later: list[Invocation] = []
    for stage in reversed(stages):
        for invocation in stage:
            invocation.piped_to += later
        later = stage + later
    return later


def _loop(node: SgNode, state: State) -> list[Invocation]:
    variable, body, items = node.field("variable"), node.field("body"), node.field_children("value")
    found = [each for item in items for each in _substitutions(item, state)]
    values = [value for item in items for value in word_values(item, state.variables)]
    if variable and body:
        # Loops inside loops would multiply, so only the outermost is followed value by value.
        outermost = all(ancestor.kind() != "for_statement" for ancestor in node.ancestors())
        for value in values if outermost and 0 < len(values) <= MAX_LOOP_VALUES else [UNKNOWN]:
            state.variables[variable.text()] = value
            found += _walk(body, state, [])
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
    text = " ".join([node.text(), *(each.text().partition("\n")[0] for each in redirects)])
    started = _run(words, text, state, own + redirects)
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
            inputs.append(heredoc_text(redirect))
        afterwards += [n for n in redirect.named_children() if n.kind() not in _REDIRECTS]
    started = list(_start(words, text, state, inputs or state.piped_in))
    started[0].redirects = files
    for node in afterwards:  # What follows `<<EOF` on its line hangs below the redirection.
        if node.kind() == "pipeline":
            inner = state.copy()
            inner.piped_in = _printed(started)
            started = _piped([started, _walk(node, inner, [])])
        else:
            started += _walk(node, state, [])
    return started


def _flattened(redirects: list[SgNode]) -> Iterator[SgNode]:
    for redirect in redirects:
        yield redirect
        yield from (child for child in redirect.named_children() if child.kind() in _REDIRECTS)


def _start(words: list[str], text: str, state: State, inputs: list[str]) -> Iterator[Invocation]:
    settings = list(takewhile(is_setting, words))
    invocation = Invocation(words[len(settings) :], text, state)
    invocation.settings += settings
    invocation.input = inputs
    yield invocation
    _follow_cd(invocation, state)
    inner = state.copy()
    inner.exported = invocation.settings
    for script in _scripts(invocation):
        inner.via, inner.depth = (*state.via, invocation.program), state.depth + 1
        yield from _read_script(script, inner)
    for wrapper, wrapped in _wrapped(invocation):
        inner.via = (*state.via, wrapper)
        yield from _start(wrapped, text, inner, inputs)


def _follow_cd(invocation: Invocation, state: State) -> None:
    folder = invocation.arguments.subcommand or "~"
    if invocation.program == "popd" or (invocation.program == "cd" and folder == "-"):
        state.cwd = state.previous_cwds.pop() if state.previous_cwds else UNKNOWN
    elif invocation.program in ("cd", "pushd"):
        state.change_folder(folder)


def _scripts(invocation: Invocation) -> list[str]:
    """Shell code that the program is given as text."""
    arguments = invocation.arguments
    if invocation.program == "eval":
        scripts = [" ".join(invocation.words)]
    elif invocation.program == "su":
        scripts = arguments.values("-c", "--command")
    elif invocation.program == "watch" and " " in arguments.subcommand:
        scripts = arguments.operands[:1]
    elif invocation.program not in programs.SHELLS:
        scripts = []
    elif arguments.has("-c"):
        scripts = arguments.operands[:1]
    else:
        scripts = [] if arguments.operands else invocation.input
    return [script.replace(UNKNOWN, "${unknown}") for script in scripts]


def _wrapped(invocation: Invocation) -> Iterator[tuple[str, list[str]]]:
    """The commands that a wrapper starts, each with the wrapper's name."""
    program, words = invocation.program, invocation.words
    if program == "find":
        for position, word in enumerate(words):
            if word in ("-exec", "-execdir", "-ok", "-okdir"):
                rest = [*words[position + 1 :], ";"]
                yield program, rest[: next(i for i, w in enumerate(rest) if w in (";", "+"))]
    elif program in ("python", "py"):
        rest = _past_flags(program, words, stop_at="-m")
        if rest[:1] == ["-m"]:
            yield "python -m", rest[1:]
        elif rest and rest[0].endswith(".py"):
            yield "python", rest
    elif not (program == "command" and words[:1] in (["-v"], ["-V"])):
        name, rest = program, _past_flags(program, words)
        while rest and any(wrapper.startswith(f"{name} ") for wrapper in programs.WRAPPERS):
            name, rest = f"{name} {rest[0]}", _past_flags(program, rest[1:])
        if name in programs.WRAPPERS and rest[programs.WRAPPERS[name] :]:
            yield name, rest[programs.WRAPPERS[name] :]


def _past_flags(program: str, words: list[str], stop_at: str = "") -> list[str]:
    position, takes_value = 0, programs.value_flags(program)
    while position < len(words) and (word := words[position]) != stop_at:
        if not is_flag(word) and word != "--":
            break
        last_of_cluster = (
            word if word.startswith("--") or not word[1:].isalpha() else f"-{word[-1]}"
        )
        position += 2 if last_of_cluster in takes_value else 1
    return words[position:]
