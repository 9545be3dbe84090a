"""Matches guards against the programs that a command line starts."""

from collections.abc import Iterator
from typing import Any

from genes.checks import fields, globs
from genes.checks.actions import Command
from genes.checks.document import Check, Outcome, Subject
from genes.checks.haystack import Needs
from genes.checks.matchers.base import Matcher, Part, quoted
from genes.checks.shell.effects import place
from genes.checks.shell.matching import carries, operands_after, spec_needs
from genes.checks.shell.parser import Invocation
from genes.checks.shell.programs import program_name
from genes.checks.shell.reports import command_reports, matches
from genes.checks.shell.spec import is_flag, read_spec, validated_spec
from genes.checks.shell.words import UNKNOWN

_CONDITIONS = {
    "without": "without {}",
    "unless_via": "other than through {}",
    "piped_to": "piped to {}",
    "cwd": "in {}",
}


class Commands(Matcher):
    reference = r"""COMMANDS (parsed: quoted text and comments never hit; chains, pipes, bash -c,
sudo, env, xargs, python -m, npx, uv run, program paths and global options are looked through)
commands: each written as typed: program, subcommands, flags. All listed words must be present;
  flags in any order, combined or not; extra arguments are fine. a|b = alternatives, * = wildcard
  (also as the program). Give both spellings of a flag (-y|--yes). "python" and "pip" also cover
  python3 and pip3 (excuse them with allow, which tests that one command's text).
  Settings go first: "HUSKY=0 git commit". Or an object, all of whose conditions hold:
  run: as above. without: [flags, words or NAME=value]; hits only if none is present (required
  flags). unless_via: ["uv run"]. piped_to: "sh|bash". cwd: [folder globs].
  must_match / must_not_match: regex on each argument after run's words, or on the value of
  flag: "-m|--message", or on argument: 1 only.
{"commands":["git clean -f","yarn add|install","terraform apply -auto-approve",
 {"run":"helm upgrade","without":["--dry-run"]},
 {"run":"gh pr create","flag":"-t|--title","must_match":"^[A-Z]+-\\d+ "},
 {"run":"psql","flag":"-c","must_not_match":"(?i)truncate"}]}"""
    options = ("when", "allow")

    def read(self, value: object) -> list[Any]:
        return fields.distinct([_read_entry(entry) for entry in fields.listed(value)])

    def describe(self, part: Part) -> str:
        return "; ".join(f"running {_describe(entry)}" for entry in _entries(part))

    def describe_place(self, part: Part) -> str:
        return ""

    def action_types(self, part: Part) -> list[str]:
        return ["command"]

    def needs(self, action_type: str, check: Check) -> Needs:
        return [spec_needs(read_spec(entry["run"])) for entry in _entries(check)]

    def evaluate(self, check: Check, subject: Subject) -> Outcome:
        assert isinstance(subject.action, Command)
        return command_reports(check, subject.action, subject.now, _command_problems)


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
    "cwd": fields.globs,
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
    subject = f"argument {entry['argument']}" if "argument" in entry else "an argument"
    subject = f"the value of `{entry['flag']}`" if "flag" in entry else subject
    for key, verb in ("must_match", "does not match"), ("must_not_match", "matches"):
        if key in entry:
            words.append(f"when {subject} {verb} {quoted(entry[key])}")
    return " ".join(words)


def _command_problems(
    check: Check, invocation: Invocation, command: Command
) -> Iterator[tuple[str, str]]:
    for entry in _entries(check):
        operands = operands_after(read_spec(entry["run"]), invocation)
        if operands is None or not _in_circumstances(entry, invocation, command):
            continue
        if "must_match" in entry or "must_not_match" in entry:
            yield from (("", each) for each in _bad_values(entry, check, invocation, operands))
        else:
            yield "", f"it lacks {' or '.join(entry['without'])}" if "without" in entry else ""


def _in_circumstances(entry: dict[str, Any], invocation: Invocation, command: Command) -> bool:
    if any(carries(wanted, invocation) for wanted in entry.get("without", [])):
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
    return any(operands_after(receiver, later) is not None for later in invocation.piped_to)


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
        if any(matches(regex, check, text) for text in texts):
            yield f"{entry.get('flag', 'an argument')} must not match {regex}"
    if regex := entry.get("must_match"):
        # A repeated flag, such as a commit's second -m, only adds to the first.
        values = values[:1] if "flag" in entry else values
        if not all(UNKNOWN in value or matches(regex, check, value) for value in values):
            yield f"{entry.get('flag', 'the argument')} must match {regex}"
