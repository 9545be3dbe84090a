"""Finding the rule files of every host, and the part of the checkout that each is about."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from genes.checks.work_tree import list_files
from genes.client.commands.transcripts import claude_folders, claude_name
from genes.client.worktree.exclude import is_ignored
from genes.language.rule_files import front_matter_globs
from learning.errors import GeneTreeError
from learning.privacy.redaction import redact

LARGEST_FILE = 1_000_000
# As many as Claude Code follows.
IMPORT_HOPS = 4
PERSONAL_FILE = "CLAUDE.local.md"
TEXT_SUFFIXES = (".md", ".mdc", ".markdown", ".txt")
_LOCATIONS = (
    r"(?:AGENTS|AGENTS\.override|CLAUDE|CLAUDE\.local|GEMINI)\.md",
    r"\.claude/(?:CLAUDE|rules/.*)\.md",
    r"\.cursorrules|\.cursor/(?:BUGBOT\.md|rules/.*\.mdc?)",
    r"\.github/(?:copilot-instructions|instructions/.*)\.md",
    r"\.windsurfrules|\.(?:windsurf|devin)/rules/.*\.md",
    r"\.clinerules(?:/.*\.(?:md|txt))?",
    r"\.kiro/steering/.*\.md",
)
_RULE_FILE = re.compile(rf"(?P<folder>(?:.*?/)??)(?:{'|'.join(_LOCATIONS)})", re.IGNORECASE)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@(\S*[^\s.,;:)])")
_FEEDBACK = re.compile(r"\A---\n(?:.*\n)*?[ \t]*type: *feedback *\n")


@dataclass(frozen=True)
class RuleFile:
    name: str
    """Its path in the checkout, or the bare name of a file outside it."""
    markdown: str
    """Redacted."""
    paths: tuple[str, ...]
    personal: bool


def find_rule_files(root: Path, named: Sequence[Path], encoding: str) -> list[RuleFile]:
    """Those that are named or in a named folder; with no names, all that the hosts would read."""
    paths = [path for each in named or [root] for path in _files_at(each.resolve(), root)]
    found = [file for path in dict.fromkeys(paths) for file in _with_imports(path, root, encoding)]
    return list(dict.fromkeys(found + ([] if named else _feedback_memories(root))))


def _files_at(path: Path, root: Path) -> list[Path]:
    if not path.exists():
        raise GeneTreeError(f"{path} does not exist.")
    if not path.is_dir():
        return [path]
    if path.is_relative_to(root):
        listed = [root / name for name in list_files(str(root)) if _RULE_FILE.fullmatch(name)]
        # Git is meant to ignore this one.
        listed += [folder / PERSONAL_FILE for folder in {root, *(file.parent for file in listed)}]
        known = [
            file
            for file in sorted(set(listed))
            if file.is_relative_to(path) and _is_inside(file, root)
        ]
        if known or path == root:
            return known
    texts = (file for file in sorted(path.rglob("*")) if file.suffix.lower() in TEXT_SUFFIXES)
    return [file for file in texts if _is_inside(file, path)]


def _is_inside(file: Path, folder: Path) -> bool:
    """A link could lead out, to a file that nobody meant to send."""
    return os.path.isfile(file) and file.resolve().is_relative_to(folder)


def _with_imports(path: Path, root: Path, encoding: str) -> Iterator[RuleFile]:
    """A file that `@path` brings in is about the same folder, and for the same people.

    If git ignores it, teammates do not have it, so it is personal.
    """
    match = _RULE_FILE.fullmatch(_name(path, root))
    folder, personal = match["folder"] if match else "", path.name == PERSONAL_FILE
    seen, current = {path.resolve()}, [path]
    for _ in range(IMPORT_HOPS + 1):
        following = []
        for file in current:
            markdown = _read(file, encoding)
            private = personal or (file != path and is_ignored(str(root), str(file)))
            yield RuleFile(_name(file, root), markdown, _scope(folder, markdown), private)
            imported = (file.parent / name for name in _IMPORT.findall(_CODE.sub("", markdown)))
            following += [each.resolve() for each in imported if _is_text_in(each, root)]
        current = [file for file in dict.fromkeys(following) if file not in seen]
        seen.update(current)


def _is_text_in(file: Path, root: Path) -> bool:
    return file.suffix.lower() in TEXT_SUFFIXES and _is_inside(file, root)


def _name(path: Path, root: Path) -> str:
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name


def _scope(folder: str, markdown: str) -> tuple[str, ...]:
    globs = front_matter_globs(markdown)
    if not folder:
        return tuple(globs)
    below = (glob if "/" in glob else f"**/{glob}" for glob in globs)
    return tuple(glob if glob.startswith(folder) else folder + glob for glob in below) or (
        f"{folder}**",
    )


def _read(path: Path, encoding: str) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise GeneTreeError(f"{path} is too large: a rule file is at most 1 MB.")
        return redact(path.read_text(encoding=encoding))
    except UnicodeError:
        raise GeneTreeError(
            f"{path} is not {encoding.removesuffix('-sig').upper()} text. Nothing was sent. "
            "Name the file and its encoding, as in --encoding utf-16."
        ) from None
    except OSError as error:
        raise GeneTreeError(f"{path} cannot be read: {error.strerror}.") from None


def _feedback_memories(root: Path) -> list[RuleFile]:
    """Claude Code keeps the person's past corrections in its memory of a project."""
    files = sorted((claude_folders() / claude_name(str(root)) / "memory").glob("*.md"))
    read = ((file, _read(file, "utf-8")) for file in files)
    return [
        RuleFile(f"memory/{file.name}", text, (), personal=True)
        for file, text in read
        if _FEEDBACK.match(text)
    ]
