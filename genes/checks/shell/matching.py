"""Whether a program's command line is the one that a guard describes."""

from __future__ import annotations

from genes.checks.globs import name_matches
from genes.checks.haystack import Needs, fold
from genes.checks.shell.arguments import Arguments
from genes.checks.shell.parser import Invocation
from genes.checks.shell.programs import (
    COMMAND_GROUPS,
    SHORT_VERSION,
    SINGLE_DASH_PROGRAMS,
    SYNONYMS,
    TASK_RUNNERS,
    value_flags,
)
from genes.checks.shell.spec import Spec, is_flag, read_spec
from genes.checks.shell.wrappers import script_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from genes.checks.literals import Groups


def moment_needs(moments: list[str]) -> Needs:
    return [spec_needs(spec) for spec in _moment_specs(moments)]


def is_moment(moments: list[str], invocation: Invocation) -> bool:
    """Whether the program is one that `before` names."""
    if invocation.arguments.is_dry_run:
        return False
    return any(is_command(spec, invocation) for spec in _moment_specs(moments))


def _moment_specs(moments: list[str]) -> list[Spec]:
    named = {"commit": "git commit", "push": "git push"}
    return [read_spec(named.get(moment, moment)) for moment in moments if moment != "turn_end"]


def is_command(spec: Spec, invocation: Invocation) -> bool:
    return any(operands_after(spec, form) is not None for form in spellings(spec, invocation))


def spellings(spec: Spec, invocation: Invocation) -> Iterator[Invocation]:
    """The command as typed, and the other commands that do just the same."""
    yield invocation
    program, words, arguments = invocation.program, invocation.words, invocation.arguments
    if call := script_call(program, words):
        yield invocation.spelled("run", *call)
        if script_call(program, call):
            yield invocation.spelled(*call)
    elif program in ("terraform", "tofu", "terragrunt") and arguments.subcommand == "apply":
        if arguments.has("-destroy", "--destroy"):
            yield invocation.spelled(*("destroy" if word == "apply" else word for word in words))
    elif program in ("docker", "docker-compose") and spec.words[1:]:
        # A shorter ban, such as `docker-compose up`, often means "use the other spelling".
        if program == "docker-compose":
            yield invocation.spelled_with("docker", "compose", *words)
        elif arguments.subcommand == "compose":
            yield invocation.spelled_with("docker-compose", *words[arguments.leading + 1 :])
    elif invocation.name == "git branch" and arguments.has("-d") and arguments.has("-f"):
        yield invocation.spelled(*words, "-D")
    elif invocation.name == "git push":
        flags = {"+": "--force", ":": "--delete"}
        implied = [flags[operand[0]] for operand in invocation.operands if operand[:1] in flags]
        yield from [invocation.spelled(*words, *implied)] if implied else []


def carries(wanted: str, invocation: Invocation) -> bool:
    """For `without`: a flag (perhaps with its value), a word, or a setting."""
    arguments = invocation.arguments
    for alternative in wanted.split("|"):
        if is_flag(alternative):
            if _has_flag(alternative.replace(" ", "=", 1), arguments):
                return True
        elif any(name_matches(alternative, w) for w in arguments.operands + invocation.settings):
            return True
    return False


def operands_after(spec: Spec, invocation: Invocation) -> list[str] | None:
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
        is_subcommand |= _follows_group(alternatives, arguments, position)
        found = _find(alternatives, arguments, position, is_subcommand and not flags)
        follows_long_flag = any(flag.startswith("--") for flag in flags)
        if not (found is None or is_value or (follows_long_flag and found in arguments.doubtful)):
            position = found + 1
        elif not any(_is_met(word, flags, arguments) for word in alternatives):
            return None
        flags, is_subcommand = [], is_subcommand and is_value
    return arguments.operands[position:]


def _follows_group(alternatives: list[str], arguments: Arguments, position: int) -> bool:
    """So that `gh pr merge` is not found in `gh pr list --search merge`."""
    groups = COMMAND_GROUPS.get(arguments.program, ())
    is_first = position > 0 and arguments.doubtful.issuperset(range(position - 1))
    is_group = is_first and ("*" in groups or arguments.operands[position - 1] in groups)
    return is_group and all(word.replace("-", "").isalpha() for word in alternatives)


def _starts_alike(spec: Spec, invocation: Invocation) -> bool:
    if _only_asks(spec, invocation):
        return False
    for wanted in spec.settings:
        if not any(name_matches(wanted, setting) for setting in invocation.settings):
            return False
    names = {invocation.program, invocation.typed_name}
    if len(names) > 1:  # `python3` covers `python3.12`.
        names.add(invocation.typed_name.partition(".")[0])
    return any(name_matches(program, name) for program in spec.programs for name in names)


def _only_asks(spec: Spec, invocation: Invocation) -> bool:
    """For help or for the version, unless that is what the guard is about."""
    words = invocation.words
    versions = ["--version", "-v" if invocation.program in SHORT_VERSION else "-V"]
    asks = invocation.arguments.asks_for_help or (len(words) == 1 and words[0] in versions)
    return asks and not spec.mentions(
        "--help", "-help", *{"-h", *versions}.intersection(words[-1:])
    )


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


def spec_needs(spec: Spec) -> Groups:
    from genes.checks.literals import one_of, whole_words

    groups = one_of([_program_needs(program) for program in spec.programs])
    groups += [group for each in spec.settings for group in whole_words(each.partition("=")[0])]
    # Where a push goes and what a commit says need not be on the command line.
    is_implied = spec.words[:1] in ([["push"]], [["commit"]]) and "git" in spec.programs
    for alternatives in spec.words[: 1 if is_implied else None]:
        if not any(map(_has_other_spellings, alternatives)):
            groups += one_of([whole_words(word) for word in alternatives])
    return groups


def _program_needs(program: str) -> Groups:
    """Part of a word, since `pip` may be typed as `pip3`."""
    program = program.replace("docker-compose", "compose")
    return [[piece] for part in program.split("*") for piece in fold(part).split()]


_RESPELLED = {word for row in SYNONYMS.values() for word in row.replace("/", " ").split()}


def _has_other_spellings(word: str) -> bool:
    is_short_flag = is_flag(word) and not word.startswith("--")
    return is_short_flag or word.partition("=")[0] in _RESPELLED or "?" in word or "[" in word
