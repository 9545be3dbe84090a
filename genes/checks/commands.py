"""Matches guards against the programs that a command line starts."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from genes.checks import globs
from genes.checks.actions import Command
from genes.checks.arguments import Arguments
from genes.checks.command_spec import Spec, is_flag, read_spec
from genes.checks.effects import Effect, effects_of, place
from genes.checks.engine import CHANGES, selects
from genes.checks.globs import name_matches
from genes.checks.languages import languages_of
from genes.checks.programs import SINGLE_DASH_PROGRAMS, TASK_RUNNERS, program_name, value_flags
from genes.checks.shell import Invocation, invocations_in
from genes.checks.shell_words import UNKNOWN
from genes.checks.source import Check, Report, Source, excerpt


def command_reports(check: Check, command: Command, source: Source) -> list[Report]:
    problems = _command_problems if "commands" in check else _file_problems
    reports = []
    for invocation in source.derived(invocations_in):
        for path, detail in islice(problems(check, invocation, command), 1):
            if not any(_matches(regex, check, invocation.text) for regex in check.get("allow", [])):
                reports.append((path, 0, excerpt(invocation.text.partition("\n")[0]), detail))
    return reports


def _matches(regex: str, check: Check, value: str) -> bool:
    from genes.checks.text import value_matches

    return value_matches(regex, check, value)


def _file_problems(
    check: Check, invocation: Invocation, command: Command
) -> Iterator[tuple[str, str]]:
    for effect in effects_of(invocation, command):
        if "protect" in check and _is_forbidden(effect, check):
            yield effect.path, f"{effect.change}s {effect.path or 'everything'}, which is protected"
        elif "protect" not in check and effect.change == "create":
            from genes.checks.text import misnamed

            if selects(check["files"], effect.path, languages_of(effect.path)):
                yield from ((effect.path, detail) for _, _, detail in misnamed(check, effect.path))


def _is_forbidden(effect: Effect, check: Check) -> bool:
    protected, exclude, _ = check["files"]
    if effect.change not in check.get("against", CHANGES) or globs.matches(exclude, effect.path):
        return False
    reached = globs.reaches(protected, effect.path, recursive=effect.recursive)
    return reached or globs.matches(protected, effect.path)


def _command_problems(
    check: Check, invocation: Invocation, command: Command
) -> Iterator[tuple[str, str]]:
    for entry in check["commands"]:
        entry = {"run": entry} if isinstance(entry, str) else entry
        operands = _operands_after(read_spec(entry["run"]), invocation)
        if operands is None or not _in_circumstances(entry, invocation, command):
            continue
        if "must_match" in entry or "must_not_match" in entry:
            yield from (("", each) for each in _bad_values(entry, check, invocation, operands))
        else:
            yield "", f"it lacks {' or '.join(entry['without'])}" if "without" in entry else ""


def _in_circumstances(entry: dict[str, Any], invocation: Invocation, command: Command) -> bool:
    if any(_carries(wanted, invocation) for wanted in entry.get("without", [])):
        return False
    for wrapper in entry.get("unless_via", []):
        first, *rest = wrapper.split()
        name = " ".join([program_name(first), *rest])
        if any(f"{via} ".startswith(f"{name} ") for via in invocation.via):
            return False
    if "cwd" in entry:
        folder = place(".", invocation.cwd, command)
        folders = globs.compile_globs([glob.rstrip("/") + "/**" for glob in entry["cwd"]])
        if folder is None or not globs.matches(folders, folder):
            return False
    if "piped_to" not in entry:
        return True
    receiver = read_spec(entry["piped_to"])
    return any(_operands_after(receiver, later) is not None for later in invocation.piped_to)


def _carries(wanted: str, invocation: Invocation) -> bool:
    """For `without`: a flag (perhaps with its value), a word, or a setting."""
    arguments = invocation.arguments
    for alternative in wanted.split("|"):
        if is_flag(alternative):
            if _has_flag(alternative.replace(" ", "=", 1), arguments):
                return True
        elif any(name_matches(alternative, w) for w in arguments.operands + invocation.settings):
            return True
    return False


def _operands_after(spec: Spec, invocation: Invocation) -> list[str] | None:
    """The operands that follow the spec's own words; None if this is another command."""
    if not _starts_alike(spec, invocation):
        return None
    arguments = invocation.arguments
    position, is_subcommand = 0, invocation.program not in TASK_RUNNERS
    flags: list[str] = []
    for alternatives in spec.words:
        if all(is_flag(word) or word == "--" for word in alternatives):
            if not any(_has_flag(flag, arguments) for flag in alternatives):
                return None
            flags = alternatives
            continue
        is_value = bool(value_flags(arguments.program, arguments.subcommand).intersection(flags))
        found = _find(alternatives, arguments, position, is_subcommand and not flags)
        follows_long_flag = any(flag.startswith("--") for flag in flags)
        if not (found is None or is_value or (follows_long_flag and found in arguments.doubtful)):
            position = found + 1
        elif not any(_is_met(word, flags, arguments) for word in alternatives):
            return None
        flags, is_subcommand = [], is_subcommand and is_value
    return arguments.operands[position:]


def _starts_alike(spec: Spec, invocation: Invocation) -> bool:
    if invocation.words[-1:] == ["--help"] and spec.words and ["--help"] not in spec.words:
        return False
    for wanted in spec.settings:
        if not any(name_matches(wanted, setting) for setting in invocation.settings):
            return False
    names = {invocation.program, invocation.typed_name}
    if len(names) > 1:  # `python3` covers `python3.12`.
        names.add(invocation.typed_name.partition(".")[0])
    return any(name_matches(program, name) for program in spec.programs for name in names)


def _is_met(word: str, flags: list[str], arguments: Arguments) -> bool:
    """A word that is no operand may be the preceding flag's value, or a flag: `add .|-A`."""
    if is_flag(word):
        return _has_flag(word, arguments)
    return any(name_matches(word, value) for value in arguments.values(*flags))


def _find(wanted: list[str], arguments: Arguments, start: int, is_subcommand: bool) -> int | None:
    spellings = [spelling for word in wanted for spelling in arguments.spellings(word)]
    for position, operand in enumerate(arguments.operands[start:], start):
        if any(name_matches(word, operand) or f"{word}/" == operand for word in spellings):
            return position
        # Only the value of a global option, or rustup's +toolchain, can precede a subcommand.
        if is_subcommand and position not in arguments.doubtful and not operand.startswith("+"):
            break
    return None


def _has_flag(wanted: str, arguments: Arguments) -> bool:
    flag, equals, value = wanted.partition("=")
    if equals:
        return any(name_matches(value or "*", found) for found in arguments.values(flag))
    if "*" in flag:
        return any(name_matches(flag, found) for found in arguments.flags)
    if arguments.program in SINGLE_DASH_PROGRAMS:
        return arguments.has(f"-{flag.lstrip('-')}", f"--{flag.lstrip('-')}")
    is_cluster = flag[1:].isalpha() and all(arguments.has(f"-{letter}") for letter in flag[1:])
    return is_cluster or arguments.has(flag)


def _bad_values(
    entry: dict[str, Any], check: Check, invocation: Invocation, operands: list[str]
) -> Iterator[str]:
    if "flag" in entry:
        values = invocation.arguments.values(*entry["flag"].split("|"))
    elif "argument" in entry:
        values = operands[entry["argument"] - 1 : entry["argument"]]
    else:
        values = operands
    if regex := entry.get("must_not_match"):
        # SQL and the like arrive on standard input as often as in an argument.
        texts = values + ([] if "argument" in entry else invocation.input)
        if any(_matches(regex, check, text) for text in texts):
            yield f"{entry.get('flag', 'an argument')} must not match {regex}"
    if regex := entry.get("must_match"):
        # A repeated flag, such as a commit's second -m, only adds to the first.
        values = values[:1] if "flag" in entry else values
        if not all(UNKNOWN in value or _matches(regex, check, value) for value in values):
            yield f"{entry.get('flag', 'the argument')} must match {regex}"
