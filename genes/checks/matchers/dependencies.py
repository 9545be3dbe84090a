"""`new_dependencies`: a package added to a manifest, by an edit or by a package manager."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from genes.checks import fields
from genes.checks.actions import Write
from genes.checks.document import Check, Document, Outcome, Subject, Unchecked
from genes.checks.globs import expand_braces, listed_in, name_matches
from genes.checks.haystack import Needs
from genes.checks.matchers.base import Matcher, Part, Problem, describe_files, describe_listed
from genes.checks.shell.line import Line
from genes.checks.shell.matching import operands_after, spec_needs
from genes.checks.shell.parser import Invocation
from genes.checks.shell.spec import read_spec
from genes.checks.trigger import selects

_PYTHON = ("pyproject.toml", "requirements.txt", "Pipfile")
# The commands that add a package, and the manifests that may have it already.
_ADDING = {
    "npm|pnpm|yarn|bun add|install|i": ("package.json",),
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
# Manifests that are read line by line, each with a regex that captures a package's name.
_BY_REGEX = {
    "requirements*.{txt,in}": r"^([A-Za-z0-9][\w.-]*)(?![\w.+-]*:)",
    "go.mod": r"^\s*(?:require\s+)?([\w-]+\.[\w./~-]+) v\S+\s*$",
    "Gemfile": r"""^\s*gem[ (]+["']([^"']+)""",
    "*.gemspec": r"""add_\w*dependency[ (]+["']([^"']+)""",
    "pom.xml": r"<dependency>\s*(?:<groupId>[^<]*</groupId>\s*)?<artifactId>([^<]+)",
    "build.gradle{,.kts}": r"""(?:mplementation|\bapi|Only)[ (]+["']?([\w.-]+(?::[\w.-]+)?)""",
    "*.{csproj,props}": r'<Package(?:Reference|Version)\s+Include="([^"]+)',
    "mix.exs": r'^\s*\{:(\w+),\s*(?:"|git|path)',
    "Package.swift": r'\.package\([^)]*?url:\s*"([^"]+)',
    "Podfile": r"""^\s*pod\s+["']([^"']+)""",
}
_STRUCTURED = ("package.json", "composer.json", "pyproject.toml", "Cargo.toml", "Pipfile")
_MANIFESTS = [*_BY_REGEX, *_STRUCTURED, "pubspec.yaml", "**/requirements/*.{txt,in}"]
_SECTION = re.compile(r"(?i).*dependencies|require(?:-dev)?|(?:dev-)?packages")


class NewDependencies(Matcher):
    reference = """new_dependencies: true, or package names (* and "!exception" work). Hits a
  package added to a manifest (package.json, pyproject.toml, go.mod, Cargo.toml...) by an edit or
  by npm install X, uv add X and the like; upgrades pass. paths picks manifests.
{"new_dependencies":true,"strength":"ask"}"""
    options = ("paths", "exclude")
    parses_commands = True

    def read(self, value: object) -> list[str]:
        return ["*"] if value is True else sorted(set(map(_normal, fields.strings(value))))

    def describe(self, part: Part) -> str:
        return f"adding {describe_listed(part[self.key], 'any package')} as a dependency"

    def describe_place(self, part: Part) -> str:
        return f" in {describe_files(part)}" if part.keys() & {"paths", "exclude"} else ""

    def action_types(self, part: Part) -> list[str]:
        return ["write", "command"]

    def paths(self, part: Part) -> list[str]:
        return list(part.get("paths", _MANIFESTS))

    def languages(self, part: Part) -> set[str]:
        return set()

    def compile(self, part: Part) -> Check:
        return super().compile(part) | {"history": True}

    def needs(self, action_type: str, check: Check) -> Needs:
        return [spec_needs(read_spec(run)) for run in _ADDING] if action_type == "command" else [[]]

    def evaluate(self, check: Check, subject: Subject) -> Outcome:
        write, now = subject.action, subject.now
        assert isinstance(write, Write)
        added = set() if write.existing else _declared(now.path, now.text)
        if added and subject.before:
            added -= _declared(now.path, subject.before.text)
        # A command that added it was checked then, and let through.
        events = [] if write.by_hand else write.context.given.get("history", [])
        ran = {_package(word) for event in events for word in event.get("ran", "").split()}
        names = [name for name in sorted(added - ran) if listed_in(check[self.key], name)]
        return [now.report((_line_of(name, now), name, f"adds {name}")) for name in names], 0

    def in_program(self, check: Check, invocation: Invocation, line: Line) -> Iterator[Problem]:
        folder = line.place(".", invocation.cwd)
        if folder is None or invocation.arguments.has("-g", "--global", "--dry-run"):
            return
        for run, manifests in _ADDING.items():
            operands = operands_after(read_spec(run), invocation) or []
            paths = [f"{folder}/{manifest}".lstrip("/") for manifest in manifests]
            if not operands or not any(selects(check["files"], path) for path in paths):
                continue
            known = {"", "pip"}
            for path in {*paths, *manifests}:
                with suppress(Unchecked):
                    known |= _declared(path, line.checkout.read(path) or "")
            added = [name for name in map(_package, operands) if name not in known]
            if names := [name for name in added if listed_in(check[self.key], name)]:
                yield "", f"adds {', '.join(names)}"


MATCHERS = [NewDependencies("new_dependencies")]


def _normal(name: str) -> str:
    return name.lower().replace("_", "-")


def _package(requirement: str) -> str:
    """Its name, without a version or extras. Empty for a path."""
    name = re.match(r"@?\w[\w./-]*", requirement.strip("\"'"))
    return _normal(name[0]) if name and not name[0].endswith((".txt", ".whl", "/...")) else ""


def _declared(path: str, text: str) -> set[str]:
    name = path.rpartition("/")[2]
    if name in _STRUCTURED and text.strip():
        try:
            manifest = json.loads(text) if name.endswith(".json") else tomllib.loads(text)
        except ValueError:
            raise Unchecked(f"it is not a valid {name}") from None
        return set(map(_package, _in_sections(manifest))) - {"", "python", "php"}
    if name == "pubspec.yaml":
        sections = re.findall(r"(?m)^(?:dev_)?dependencies:.*\n((?:[ #].*\n?|\n)*)", text)
        return set(map(_normal, re.findall(r"(?m)^  (\w+):", "".join(sections))))
    if "/requirements/" in f"/{path}":
        name = f"requirements-{name}"
    for glob, regex in _BY_REGEX.items():
        if any(name_matches(each, name) for each in expand_braces(glob)):
            return set(map(_normal, re.findall(regex, text, re.M)))
    return set()


def _in_sections(table: Any) -> Iterator[str]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if key == "packages" and isinstance(value, list):  # Folders of the project's own.
            continue
        if key in ("optional-dependencies", "dependency-groups") and isinstance(value, dict):
            value = [each for group in value.values() if isinstance(group, list) for each in group]
        elif not _SECTION.fullmatch(key):
            yield from () if key == "setuptools" else _in_sections(value)
            continue
        for each in value if isinstance(value, dict | list) else ():
            version = value[each] if isinstance(value, dict) else ""
            if isinstance(each, str) and not str(version).startswith("workspace:"):
                yield each


def _line_of(name: str, document: Document) -> int:
    mention = re.compile(rf"(?<![\w./-]){re.escape(name)}(?![\w./-])")
    return next((n for n, line in enumerate(document.lines, 1) if mention.search(_normal(line))), 0)
