"""Matches guards against the programs that a command line starts."""

from __future__ import annotations

from genes.checks import fields, globs
from genes.checks.actions import ChangeSet
from genes.checks.document import Check, Report, Unchecked
from genes.checks.haystack import Needs
from genes.checks.matchers.base import Matcher, Part, Problem, describe_listed, quoted
from genes.checks.shell.line import Line
from genes.checks.shell.matching import carries, is_command, operands_after, spec_needs, spellings
from genes.checks.shell.parser import Invocation
from genes.checks.shell.programs import DELETERS, program_name
from genes.checks.shell.spec import Spec, is_flag, read_spec, validated_spec
from genes.checks.shell.words import UNKNOWN
from genes.checks.shell.wrappers import script_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_CONDITIONS = {
    "without": "without {}",
    "unless_via": "other than through {}",
    "piped_to": "piped to {}",
    "cwd": "in {}",
}


class Commands(Matcher):
    reference = r"""COMMANDS (parsed: quoted text and comments never hit; chains, pipes, bash -c,
sudo, env, xargs, python -m, npx, uv run, package scripts, git aliases and PowerShell are read)
commands: each written as typed: program, subcommands, flags. All listed words must be present;
  flags in any order, combined or not; extra arguments are fine; --help and --dry-run pass.
  a|b = alternatives, * = wildcard (also as the program). Give both spellings of a flag (-y|--yes).
  "python" and "pip" also cover python3 and pip3. allow tests that one command's text.
  Settings go first: "HUSKY=0 git commit". Or an object, all of whose conditions hold:
  run: as above. without: [flags, words or NAME=value]; hits only if none is present (required
  flags). unless_via: ["uv run"]. piped_to: "sh|bash". cwd: [folder globs]. to: [branches] that a
  git push really changes. must_match / must_not_match: regex on each argument after run's words
  (and on standard input), or on the value of flag: "-m|--message", or on argument: 1 only.
{"commands":["git clean -f","yarn add|install",{"run":"git push","to":["main","release/*"]},
 {"run":"helm upgrade","without":["--dry-run"]},{"run":"psql","must_not_match":"(?i)truncate"},
 {"run":"git checkout|switch","flag":"-b|-c","must_match":"^(feat|fix)/"}]}
{"commands":["git commit"],"branch":["main"]}
{"commands":["terraform apply","npm run deploy"],"strength":"ask"}"""
    options = ("when", "allow")
    parses_commands = True

    def read(self, value: object) -> list[Any]:
        return fields.distinct([_read_entry(entry) for entry in fields.listed(value)])

    def describe(self, part: Part) -> str:
        return "; ".join(f"running {_describe(entry)}" for entry in _entries(part))

    def describe_place(self, part: Part) -> str:
        return ""

    def action_types(self, part: Part) -> list[str]:
        forbids_commits = "branch" in part and any(
            run.startswith("git ") and "commit" in run[4:].split("|")
            for run in part["commands"]
            if isinstance(run, str)
        )
        return ["command", "commit"] if forbids_commits else ["command"]

    def needs(self, action_type: str, check: Check) -> Needs:
        return [spec_needs(read_spec(entry["run"])) for entry in _entries(check)]

    def in_program(self, check: Check, invocation: Invocation, line: Line) -> Iterator[Problem]:
        for entry in _entries(check):
            spec = read_spec(entry["run"])
            if _is_dry_run(spec, invocation):
                continue
            if invocation.typed is invocation or _reaches_into_scripts(entry, spec, invocation):
                yield from (("", each) for each in _problems(entry, spec, check, invocation, line))

    def in_change(self, check: Check, change: ChangeSet) -> Iterator[Report]:
        yield from (("", 0, "git commit", "") for _ in change.writes[:1])


MATCHERS = [Commands("commands")]


def _read_flag(value: object) -> str:
    flags = sorted({flag for item in fields.strings(value) for flag in item.split("|")})
    if not all(map(is_flag, flags)):
        raise ValueError("expected a flag with its dashes, such as -m|--message")
    return "|".join(flags)


ENTRY_KEYS = {
    "run": validated_spec,
    "without": fields.strings,
    "unless_via": fields.strings,
    "piped_to": validated_spec,
    "cwd": fields.any_globs,
    "to": fields.strings,
    "flag": _read_flag,
    "argument": fields.position,
    "must_match": fields.regex,
    "must_not_match": fields.regex,
}


def _read_entry(given: object) -> str | dict[str, Any]:
    entry = fields.read_keys(given if isinstance(given, dict) else {"run": given}, ENTRY_KEYS)
    selectors = entry.keys() & {"flag", "argument"}
    if "run" not in entry:
        raise ValueError('each entry needs "run", such as {"run": "git push --force"}')
    if "to" in entry and not entry["run"].startswith("git push"):
        raise ValueError('"to" names the branches of a push: {"run": "git push", "to": ["main"]}')
    if len(selectors) > 1:
        raise ValueError('use "flag" or "argument", not both')
    if selectors and not entry.keys() & {"must_match", "must_not_match"}:
        raise ValueError(
            '"flag" and "argument" pick the value for "must_match" or "must_not_match"; '
            'to ban a flag, write it in "run"'
        )
    return entry if len(entry) > 1 else str(entry["run"])


def _entries(part: Part) -> list[dict[str, Any]]:
    return [{"run": entry} if isinstance(entry, str) else entry for entry in part["commands"]]


def _describe(entry: dict[str, Any]) -> str:
    words = [quoted(entry["run"])]
    words += [text.format(quoted(entry[key])) for key, text in _CONDITIONS.items() if key in entry]
    words += [f"to {describe_listed(entry['to'], 'any branch')}"] if "to" in entry else []
    subject = f"argument {entry['argument']}" if "argument" in entry else "an argument"
    subject = f"the value of `{entry['flag']}`" if "flag" in entry else subject
    for key, verb in ("must_match", "does not match"), ("must_not_match", "matches"):
        if key in entry:
            words.append(f"when {subject} {verb} {quoted(entry[key])}")
    return " ".join(words)


def _is_dry_run(spec: Spec, invocation: Invocation) -> bool:
    """It still breaks a ban on the whole program. A package script runs despite the flag."""
    is_about_it = not spec.words or spec.mentions(*invocation.arguments.spellings("--dry-run"))
    is_script = script_call(invocation.program, invocation.words)
    return invocation.arguments.is_dry_run and not is_about_it and not is_script


def _reaches_into_scripts(entry: dict[str, Any], spec: Spec, invocation: Invocation) -> bool:
    """A project wrote its own scripts, so rules on how to call a tool do not bind them. Rules
    against a deed, such as `git push --force`, do."""
    if entry.keys() & {"without", "unless_via", "must_match", "cwd"}:
        return False
    if script_call(invocation.program, invocation.words):
        return len(spec.words) > (spec.words[:1] == [["run"]]) and spec.words[0] != ["test"]
    if invocation.program in DELETERS:
        return not all(is_flag(alternatives[0]) for alternatives in spec.words)
    return bool(spec.words) or len(entry) > 1


def _problems(
    entry: dict[str, Any], spec: Spec, check: Check, invocation: Invocation, line: Line
) -> Iterator[str]:
    for form in [*spellings(spec, invocation), *_spelled_out(entry, spec, invocation, line)]:
        operands = operands_after(spec, form)
        if operands is None or not _in_circumstances(entry, invocation, line):
            continue
        if "must_match" in entry or "must_not_match" in entry:
            yield from _bad_values(entry, check, form, operands)
        elif "to" in entry:
            yield f"it pushes to {', '.join(_pushed_to(entry, invocation, line))}"
        else:
            yield f"it lacks {' or '.join(entry['without'])}" if "without" in entry else ""


def _spelled_out(
    entry: dict[str, Any], spec: Spec, invocation: Invocation, line: Line
) -> list[Invocation]:
    """A push with its real target, or a commit with its message, where the entry asks."""
    has_names = any(not is_flag(alternatives[0]) for alternatives in spec.words[1:])
    asks = has_names or entry.keys() & {"must_match", "must_not_match"}
    if invocation.name not in ("git push", "git commit") or not asks:
        return []
    from genes.checks.shell import git

    try:
        if invocation.name == "git push":
            remote, branches = git.push_targets(invocation, line)
            flags = [word for word in invocation.words if is_flag(word)]
            return [invocation.spelled("push", remote, *branches, *flags)] if branches else []
        message = git.commit_message(invocation, line) if invocation.arguments.has("-F") else None
    except Unchecked:  # Such an entry is about the words typed. `to` is the one that needs git.
        return []
    return [invocation.spelled(*invocation.words, "-m", message)] if message else []


def _pushed_to(entry: dict[str, Any], invocation: Invocation, line: Line) -> list[str]:
    from genes.checks.shell.git import push_targets

    branches = dict.fromkeys(push_targets(invocation, line)[1])
    return [branch for branch in branches if branch and globs.listed_in(entry["to"], branch)]


def _in_circumstances(entry: dict[str, Any], invocation: Invocation, line: Line) -> bool:
    if any(carries(wanted, invocation) for wanted in entry.get("without", [])):
        return False
    for wrapper in entry.get("unless_via", []):
        first, *rest = wrapper.split()
        name = " ".join([program_name(first), *rest])
        if any(f"{via} ".startswith(f"{name} ") for via in invocation.via):
            return False
    if "cwd" in entry:
        folder = line.place(".", invocation.cwd)
        folders = globs.compile_globs([glob.rstrip("/") + "/**" for glob in entry["cwd"]])
        if folder is None or not globs.matches(folders, folder):
            return False
    if "to" in entry and not _pushed_to(entry, invocation, line):
        return False
    if "piped_to" not in entry:
        return True
    return any(is_command(read_spec(entry["piped_to"]), later) for later in invocation.piped_to)


def _bad_values(
    entry: dict[str, Any], check: Check, invocation: Invocation, operands: list[str]
) -> Iterator[str]:
    from genes.checks.regexes import value_matches  # Most commands are denied without RE2.

    if "flag" in entry:
        values = invocation.arguments.values(*entry["flag"].split("|"))
    elif "argument" in entry:
        values = operands[entry["argument"] - 1 : entry["argument"]]
    else:
        values = operands
    if regex := entry.get("must_not_match"):
        # SQL and the like arrive on standard input as often as in an argument.
        texts = values + ([] if "argument" in entry else invocation.input)
        if any(value_matches(regex, check, text) for text in texts):
            yield f"{entry.get('flag', 'an argument')} must not match {regex}"
    if regex := entry.get("must_match"):
        # A repeated flag, such as a commit's second -m, only adds to the first.
        values = values[:1] if "flag" in entry else values
        if not all(UNKNOWN in value or value_matches(regex, check, value) for value in values):
            yield f"{entry.get('flag', 'the argument')} must match {regex}"
