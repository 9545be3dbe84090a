"""Writes the project's skills where each host looks, and never over a file that is not ours."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from genes.client.storage import fastjson, files
from genes.client.storage.notes import Notes
from genes.client.worktree.exclude import update_excludes

if TYPE_CHECKING:
    from genes.protocol.answers import ViewSkill

CLAUDE_FOLDER, SHARED_FOLDER = ".claude/skills", ".agents/skills"
# Marks a skill's folder as ours, and lists the files in it that we wrote.
MANIFEST = ".genetree"


def write_skills(
    root: str, hosts: Iterable[str], skills: Sequence[ViewSkill], notes: Notes
) -> None:
    wanted = {CLAUDE_FOLDER if host == "claude" else SHARED_FOLDER for host in hosts}
    for base in CLAUDE_FOLDER, SHARED_FOLDER:
        for name in set(files.names_in(os.path.join(root, base))) - {s["name"] for s in skills}:
            _remove(root, f"{base}/{name}")
        for skill in skills if base in wanted else ():
            place = f"{base}/{skill['name']}"
            if obstacle := _write(root, place, skill):
                notes.tell_once(
                    f"skill {root} {place}", f"The skill {place} was not written: {obstacle}."
                )


def _inside(folder: str, path: str) -> bool:
    return os.path.realpath(os.path.join(folder, path)).startswith(os.path.join(folder, ""))


def _pattern(root: str, folder: str) -> str:
    return os.path.relpath(folder, root).replace(os.sep, "/") + "/"


def _our_files(folder: str) -> list[str] | None:
    listing = files.read_bytes(os.path.join(folder, MANIFEST))
    if listing is None:
        return None
    return [path for path in os.fsdecode(listing).splitlines()[1:] if _inside(folder, path)]


def _obstacle(root: str, folder: str, skill: ViewSkill) -> str:
    if not skill["name"].replace("-", "").isalnum():
        return "its name is not a folder's name"
    if not _inside(root, folder) or not all(_inside(folder, path) for path in skill["files"]):
        return "it would lie outside this checkout"
    ours = _our_files(folder)
    if ours is None:
        taken = os.path.isfile(folder) or bool(files.names_in(folder))
    else:
        taken = any(os.path.lexists(os.path.join(folder, p)) for p in {*skill["files"]} - {*ours})
    return "files that are not GeneTree's are in its place" if taken else ""


def _write(root: str, place: str, skill: ViewSkill) -> str:
    folder = os.path.realpath(os.path.join(root, place))
    manifest = os.fsencode("\n".join([files.digest(fastjson.dumps(skill)), *skill["files"]]))
    present = all(os.path.exists(os.path.join(folder, path)) for path in skill["files"])
    if present and files.read_bytes(os.path.join(folder, MANIFEST)) == manifest:
        return ""
    if obstacle := _obstacle(root, folder, skill):
        return obstacle
    update_excludes(root, add=[_pattern(root, folder)])
    for path in set(_our_files(folder) or ()) - set(skill["files"]):
        _remove_file(root, os.path.join(folder, path))
    # Claimed before, and sealed after: a write that is cut short is finished next time.
    os.makedirs(folder, exist_ok=True)
    files.replace_keeping_mode(os.path.join(folder, MANIFEST), b"-" + manifest)
    for path, text in skill["files"].items():
        files.replace_keeping_mode(os.path.join(folder, path), text.encode())
    files.replace_keeping_mode(os.path.join(folder, MANIFEST), manifest)
    return ""


def _remove_file(root: str, path: str) -> None:
    files.remove(path)
    with contextlib.suppress(OSError):  # It stops at the first folder that holds anything.
        while _inside(root, path := os.path.dirname(path)):
            os.rmdir(path)


def _remove(root: str, place: str) -> None:
    folder = os.path.realpath(os.path.join(root, place))
    ours = _our_files(folder)
    if ours is None or not _inside(root, folder):
        return
    for path in *ours, MANIFEST:
        _remove_file(root, os.path.join(folder, path))
    update_excludes(root, drop=[_pattern(root, folder)])
