"""Programs that start other programs."""

from __future__ import annotations

from itertools import takewhile

from genes.checks.shell import programs
from genes.checks.shell.arguments import Arguments
from genes.checks.shell.spec import is_flag
from genes.checks.shell.words import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_EXEC_FLAGS = {
    "find": ("-exec", "-execdir", "-ok", "-okdir"),
    "fd": ("-x", "-X", "--exec", "--exec-batch"),
}


def scripts(arguments: Arguments, words: list[str], inputs: list[str]) -> list[str]:
    """Shell code that the program is given as text."""
    program = arguments.program
    if program == "eval":
        return [" ".join(words)]
    if program == "trap":
        return arguments.operands[:1]
    if program == "git" and arguments.operands[:2] == ["submodule", "foreach"]:
        return [" ".join(past_flags("", words[words.index("foreach") + 1 :]))]
    if program in programs.SHELLS:
        return arguments.operands[:1] if arguments.has("-c") else inputs * (not arguments.operands)
    if program in ("pwsh", "powershell", "cmd", "Invoke-Expression"):
        from genes.checks.shell.powershell import script_of

        return [script_of(program, words)]
    if program in ("watch", "parallel", "concurrently", "sops"):
        quoted = [operand for operand in arguments.operands if " " in operand]
        return [operand.replace("{}", UNKNOWN) for operand in quoted]
    if program in programs.INTERPRETERS and (inputs or arguments.flags or program == "deno"):
        from genes.checks.shell.interpreters import code_of, commands_in

        return commands_in(code_of(arguments, inputs))
    name = f"git {arguments.subcommand}" if program == "git" else program
    return arguments.values(*programs.SCRIPT_FLAGS.get(name, ()))


def wrapped(program: str, words: list[str]) -> Iterator[tuple[str, list[str]]]:
    """The commands that a wrapper starts, each with the wrapper's name."""
    if program in _EXEC_FLAGS:
        yield from ((program, command) for command in _executed(program, words))
    elif program in ("python", "py"):
        yield from _run_by_python(words)
    elif program[:1].isupper():
        from genes.checks.shell.powershell import posix_twin

        yield from ((program, twin) for twin in [posix_twin(program, words)] if twin)
    elif not (program == "command" and words[:1] in (["-v"], ["-V"])):
        name, rest = _own_words(program, words)
        if name in programs.WRAPPERS:
            rest = _after_wrapper(name, rest, words)
        else:  # `pnpm prisma` runs an installed program if there is no such script.
            rest = script_call(program, words) if program != "npm" else []
        if rest:
            yield name, rest


def _run_by_python(words: list[str]) -> Iterator[tuple[str, list[str]]]:
    rest = past_flags("python", words)
    for position, word in enumerate(words[: len(words) - len(rest)]):
        switches, _, module = word.partition("m")
        if "m" in word and switches.rstrip("BdEiIOPqsSuv") == "-":  # As in `-um a` or `-mpip`.
            yield "python -m", [module] * bool(module) + words[position + 1 :]
            return
    if rest and rest[0].endswith((".py", ".pyz")):
        yield "python", rest


def folders(program: str, words: list[str], wrapped: list[str]) -> list[str]:
    """Where a wrapper's own flags have it start its command."""
    flags = programs.FOLDER_FLAGS.get(program, ())
    return Arguments(program, words[: len(words) - len(wrapped)]).values(*flags) if flags else []


def _own_words(program: str, words: list[str]) -> tuple[str, list[str]]:
    name, rest = program, past_flags(program, words)
    while rest and any(f"{known} ".startswith(f"{name} {rest[0]} ") for known in programs.WRAPPERS):
        name, rest = f"{name} {rest[0]}", past_flags(program, rest[1:])
    return name, rest


def _after_wrapper(name: str, rest: list[str], words: list[str]) -> list[str]:
    if name.split()[0] in programs.DASHED_WRAPPERS and "--" in words:
        return words[words.index("--") + 1 :]
    rest = rest[programs.WRAPPERS[name] :]
    if name not in ("xargs", "parallel") or not rest:
        return rest
    command = list(takewhile(lambda word: not word.startswith(":::"), rest))
    given = rest[len(command) + 1 :] or [UNKNOWN]
    marks = {"{}", *Arguments(name, words[: len(words) - len(rest)]).values("-I")}
    if not any(mark in word for word in command for mark in marks):
        return command + given
    for mark in marks:
        command = [word.replace(mark, given[0]) for word in command]
    return command


def script_call(program: str, words: list[str]) -> list[str]:
    """The package script that a command names, with its arguments."""
    rest = past_flags(program, words) if program in programs.PACKAGE_MANAGERS else []
    if rest[:1] == ["workspace"]:
        rest = rest[2:]
    if rest[:1] in (["run"], ["run-script"]):
        return past_flags(program, rest[1:])
    if program == "npm":
        name = {"t": "test"}.get(rest[0], rest[0]) if rest else ""
        return [name, *rest[1:]] if name in ("test", "start", "stop", "restart") else []
    is_own = rest[:1] in (["test"], ["build"]) and program == "bun"
    return rest if rest and rest[0] not in programs.PACKAGE_COMMANDS and not is_own else []


def _executed(program: str, words: list[str]) -> Iterator[list[str]]:
    for position, word in enumerate(words):
        if word in _EXEC_FLAGS[program]:
            command = list(takewhile(lambda word: word not in (";", "+"), words[position + 1 :]))
            if program == "fd" and not any("{" in word for word in command):
                command.append("{}")
            yield [word.replace("{}", UNKNOWN) for word in command]


def past_flags(program: str, words: list[str]) -> list[str]:
    position, takes_value = 0, programs.value_flags(program)
    while position < len(words):
        word = words[position]
        if not is_flag(word) and word != "--" and (program, word) != ("env", "-"):
            break
        last_of_cluster = (
            word if word.startswith("--") or not word[1:].isalpha() else f"-{word[-1]}"
        )
        position += 2 if last_of_cluster in takes_value else 1
    return words[position:]
