"""`new_dependencies`: a package added to a manifest, by an edit or by a package manager."""

import re
from collections.abc import Iterator
from contextlib import suppress

from genes.checks import fields
from genes.checks.actions import Write
from genes.checks.context import Context
from genes.checks.document import Check, Document, Outcome, Subject, Unchecked
from genes.checks.globs import compile_globs, listed_in, matches
from genes.checks.haystack import Needs
from genes.checks.manifests import MANIFESTS, declared, normal_name, package_of
from genes.checks.matchers.base import Matcher, Part, Problem, describe_files, describe_listed
from genes.checks.shell.history import line_of
from genes.checks.shell.line import Line
from genes.checks.shell.matching import operands_after, spec_needs
from genes.checks.shell.packages import packages_of
from genes.checks.shell.parser import Invocation
from genes.checks.shell.programs import PACKAGE_MANAGERS
from genes.checks.shell.spec import read_spec
from genes.checks.trigger import selects

_PYTHON = ("pyproject.toml", "requirements.txt", "Pipfile")
# The commands that add a package, and the manifests that may have it already.
_ADDING = {
    "npm|pnpm|yarn|bun add|install|i": ("package.json",),
    "yarn workspace * add": ("package.json",),
    "uv|poetry|pdm|rye|pixi add": _PYTHON,
    "pip|pipenv install": _PYTHON,
    "uv pip install": _PYTHON,
    "cargo add": ("Cargo.toml",),
    "go get": ("go.mod",),
    "bundle add": ("Gemfile",),
    "composer require": ("composer.json",),
    "dotnet add package": ("Directory.Packages.props",),
    "dart|flutter pub add": ("pubspec.yaml",),
}
_TOOLCHAINS = {"pip", "setuptools", "wheel", "go", "toolchain", "all"}


class NewDependencies(Matcher):
    reference = """new_dependencies: true, or package names (* and "!exception" work). Hits a
  package added to a manifest (package.json, pyproject.toml, go.mod, Cargo.toml...) by an edit or
  by npm install X, uv add X and the like; upgrades pass. paths picks manifests.
{"new_dependencies":true,"strength":"ask"}"""
    options = ("paths", "exclude")
    parses_commands = True

    def read(self, value: object) -> list[str]:
        return ["*"] if value is True else sorted(set(map(normal_name, fields.strings(value))))

    def describe(self, part: Part) -> str:
        return f"adding {describe_listed(part[self.key], 'any package')} as a dependency"

    def describe_place(self, part: Part) -> str:
        return f" in {describe_files(part)}" if part.keys() & {"paths", "exclude"} else ""

    def action_types(self, part: Part) -> list[str]:
        return ["write", "command"]

    def paths(self, part: Part) -> list[str]:
        return list(part.get("paths", MANIFESTS))

    def languages(self, part: Part) -> set[str]:
        return set()

    def compile(self, part: Part) -> Check:
        return super().compile(part) | {"history": True}

    def needs(self, action_type: str, check: Check) -> Needs:
        return [spec_needs(read_spec(run)) for run in _ADDING] if action_type == "command" else [[]]

    def evaluate(self, check: Check, subject: Subject) -> Outcome:
        write, now = subject.action, subject.now
        assert isinstance(write, Write)
        added = set() if write.existing else declared(now.path, now.text)
        if added and subject.before:
            added -= declared(now.path, subject.before.text)
        if added and not write.by_hand:  # A command that added it was checked, and let through.
            added -= set(_added_earlier(write.context))
        names = [name for name in sorted(added) if listed_in(check[self.key], name)]
        lines = _first_lines(now) if names else {}
        return [now.report((lines.get(name, 0), name, f"adds {name}")) for name in names], 0

    def in_program(self, check: Check, invocation: Invocation, line: Line) -> Iterator[Problem]:
        arguments, folder = invocation.arguments, line.place(".", invocation.cwd)
        is_global = arguments.has("-g", "--global") or "global" in arguments.values("--location")
        names, manifests = _added_by(invocation)
        if not names or folder is None or is_global or arguments.is_dry_run:
            return
        folders = [folder]
        if invocation.program in PACKAGE_MANAGERS:
            folders = [
                each for each, _ in packages_of(invocation, folder, line.checkout)
            ] or folders
        paths = [f"{folder}/{manifest}".lstrip("/") for folder in folders for manifest in manifests]
        if any(selects(check["files"], path) for path in paths):
            known = _known({*paths, *manifests}, line)
            new = [name for name in names if known.isdisjoint(_modules_of(name))]
            if new := [name for name in new if listed_in(check[self.key], name)]:
                yield "", f"adds {', '.join(new)}"


MATCHERS = [NewDependencies("new_dependencies")]


def _added_by(invocation: Invocation) -> tuple[list[str], tuple[str, ...]]:
    """The packages that a command installs, and the names of their manifests."""
    for run, manifests in _ADDING.items():
        if operands := operands_after(read_spec(run), invocation):
            return list(filter(None, map(package_of, operands))), manifests
    return [], ()


def _added_earlier(context: Context) -> Iterator[str]:
    for event in context.given.get("history", []):
        may_add = re.search(r"\b(?:add|install|i|get|require)\b", event.get("ran", ""))
        line = line_of(event, context) if may_add else None
        for invocation in line.invocations if line else ():
            for name in _added_by(invocation)[0]:
                yield from _modules_of(name)


def _known(paths: set[str], line: Line) -> set[str]:
    if "requirements.txt" in paths and line.checkout.knows_files:
        others = compile_globs(["requirements*.{txt,in}", "**/requirements/*.{txt,in}"])
        paths |= {path for path in line.checkout.paths(["tracked"]) if matches(others, path)}
    known = set(_TOOLCHAINS)
    for path in paths:
        with suppress(Unchecked):
            known |= declared(path, line.checkout.read(path) or "")
    return known


def _modules_of(name: str) -> list[str]:
    """Itself, and the Go modules that it may be a part of."""
    parts = name.split("/", 10)
    return [name, *("/".join(parts[:count]) for count in range(2, len(parts)))]


def _first_lines(document: Document) -> dict[str, int]:
    """Where each word that may be a package's name first stands."""
    lines: dict[str, int] = {}
    for number, text in enumerate(document.lines, 1):
        for word in re.findall(r"@?[\w./:-]+", normal_name(text)):
            parts = word.split(":", 3)  # As in Gradle's group:name:version.
            for name in word, ":".join(parts[:2]), *parts:
                lines.setdefault(name, number)
    return lines
