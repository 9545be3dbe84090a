"""The packages that a project's manifests declare."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from genes.checks.document import Unchecked, clean_text
from genes.checks.globs import expand_braces, name_matches

# Manifests that are read line by line, each with a regex that captures a package's name.
_BY_REGEX = {
    "requirements*.{txt,in}": r"^([A-Za-z0-9][\w.-]*+)(?![\w.+-]*+:)",
    "go.mod": r"^[ \t]*+(?:require +)?([\w-]+\.[\w./~-]+) v\S+[ \t]*$",
    "Gemfile": r"""^[ \t]*+gem[ (]+["']([^"']+)""",
    "*.gemspec": r"""\badd_\w{0,20}dependency[ (]+["']([^"']+)""",
    "pom.xml": r"<dependency>\s*+(?:<groupId>[^<]*</groupId>\s*)?<artifactId>([^<]+)",
    "build.gradle{,.kts}": r"""(?:mplementation|\bapi|Only)[ (]+["']?([\w.-]+(?::[\w.-]+)?)""",
    "*.{csproj,props}": r'<Package(?:Reference|Version)\s+Include="([^"]+)',
    "mix.exs": r'^[ \t]*+\{:(\w+),\s*(?:"|git|path)',
    "Package.swift": r'\.package\([^)]{0,200}?url:\s*"([^"]+)',
    "Podfile": r"""^[ \t]*+pod\s+["']([^"']+)""",
}
_STRUCTURED = ("package.json", "composer.json", "pyproject.toml", "Cargo.toml", "Pipfile")
MANIFESTS = [*_BY_REGEX, *_STRUCTURED, "pubspec.yaml", "**/requirements/*.{txt,in}"]
_SECTIONS = (
    *("dependencies", "devDependencies", "peerDependencies", "optionalDependencies"),
    *("dev-dependencies", "build-dependencies", "pypi-dependencies", "extra-dependencies"),
    *("optional-dependencies", "dependency-groups", "require", "require-dev"),
    *("packages", "dev-packages"),
)
_FILE_ENDINGS = (".txt", ".in", ".whl", ".gz", ".tgz", ".zip", "/...")


def normal_name(name: str) -> str:
    return name.lower().replace("_", "-")


def package_of(requirement: str) -> str:
    """Its name, without a version or extras. Empty for a path or a number."""
    found = re.match(r"@?\w[\w./-]*", requirement.strip("\"'"))
    name = found[0] if found else ""
    return "" if name.endswith(_FILE_ENDINGS) or name.isdigit() else normal_name(name)


def declared(path: str, text: str) -> set[str]:
    name, text = path.rpartition("/")[2], clean_text(text)
    if name in _STRUCTURED and text.strip():
        return set(map(package_of, _in_sections(_parsed(name, text)))) - {"", "python", "php"}
    if name == "pubspec.yaml":
        sections = re.findall(r"(?m)^(?:dev_)?dependencies:.*\n((?:[ #].*\n?|\n)*+)", text)
        return set(map(normal_name, re.findall(r"(?m)^  (\w+):", "".join(sections))))
    if "/requirements/" in f"/{path}":
        name = f"requirements-{name}"
    for glob, regex in _BY_REGEX.items():
        if any(name_matches(each, name) for each in expand_braces(glob)):
            return set(map(normal_name, re.findall(regex, text, re.M)))
    return set()


def _parsed(name: str, text: str) -> Any:
    try:
        if name.endswith(".json"):
            return json.loads(text)
        import tomllib

        return tomllib.loads(text)
    except ValueError:
        raise Unchecked(f"it is not a valid {name}") from None


def _in_sections(table: Any) -> Iterator[str]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if key not in _SECTIONS:
            yield from () if key == "setuptools" else _in_sections(value)
        elif isinstance(value, dict):
            yield from _in_table(value)
        elif isinstance(value, list) and key != "packages":  # Those are the project's own folders.
            yield from (each for each in value if isinstance(each, str))


def _in_table(section: dict[str, Any]) -> Iterator[str]:
    """Leaves out the workspace's own packages, and those that it has declared already."""
    for name, value in section.items():
        if isinstance(value, list) and all(
            isinstance(each, str) or "include-group" in str(each) for each in value
        ):
            yield from (each for each in value if isinstance(each, str))  # A named group.
        elif isinstance(value, dict):
            yield from [name] * value.keys().isdisjoint(("path", "workspace"))
        elif not str(value).startswith(("workspace:", "link:")):
            yield name
