"""Reading and writing skills in the Agent Skills format."""

import hashlib
import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import yaml

from learning.errors import InvalidInput, TooLarge

MAX_BYTES = 1_000_000
MAX_FILES = 100
MANIFEST = "SKILL.md"
# Each way of compressing has errors of its own.
_ZIP_FAULTS = (
    *(zipfile.BadZipFile, RuntimeError, ValueError, EOFError),
    *(zlib.error, lzma.LZMAError, OSError),
)
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)\r?\n---", re.DOTALL)


@dataclass(frozen=True)
class SkillPackage:
    name: str
    description: str
    files: dict[str, str]


def hash_of(files: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()


def write_manifest(name: str, title: str, description: str, rules: Sequence[str]) -> str:
    front = yaml.safe_dump({"name": name, "description": description}, sort_keys=False, width=2000)
    items = "\n".join("- " + rule.replace("\n", "\n  ") for rule in rules)
    return f"---\n{front}---\n\n# {title}\n\n{items}\n"


def read_skill(upload: bytes) -> SkillPackage:
    """Takes a SKILL.md, or a zip of the skill's folder."""
    if len(upload) > MAX_BYTES:
        raise TooLarge(f"A skill is at most {MAX_BYTES:,} bytes.")
    raw = _unzip(upload) if upload.startswith(b"PK") else {MANIFEST: upload}
    files = {path: _text(path, content) for path, content in raw.items()}
    front = _FRONT_MATTER.match(files[MANIFEST])
    try:
        # This loader makes only text, so no other field's date or number can be at fault.
        fields = yaml.load(front[1], yaml.BaseLoader) if front else None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise InvalidInput(f"The front matter of {MANIFEST} is not valid YAML: {error}") from None
    if not isinstance(fields, dict):
        raise InvalidInput(
            f"{MANIFEST} must start with a name and a description between --- lines."
        )
    name, description = fields.get("name"), fields.get("description")
    if not (isinstance(name, str) and len(name) <= 64 and _NAME.fullmatch(name)):
        raise InvalidInput(
            "A skill's name is up to 64 lower-case letters, digits and single hyphens."
        )
    if not (isinstance(description, str) and 0 < len(description) <= 1024):
        raise InvalidInput("A skill's description is 1 to 1,024 characters.")
    # YAML's escapes can spell what no database stores.
    stored = _text(MANIFEST, description.encode(errors="surrogatepass"))
    return SkillPackage(name, stored, files)


def _text(path: str, content: bytes) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InvalidInput(f"{path} is not UTF-8 text. An imported skill holds text files only.")
    return text


def _unzip(upload: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(upload)) as archive:
            members = {
                PurePosixPath(member.filename): member
                for member in archive.infolist()
                if not member.is_dir() and not re.search(r"__MACOSX/|\.DS_Store$", member.filename)
            }
            if len(members) > MAX_FILES or sum(m.file_size for m in members.values()) > MAX_BYTES:
                raise TooLarge(f"A skill is at most {MAX_FILES} files and {MAX_BYTES:,} bytes.")
            folder = _skill_folder(list(members))
            return {str(p.relative_to(folder)): archive.read(m) for p, m in members.items()}
    except _ZIP_FAULTS as error:
        raise InvalidInput(f"The zip file cannot be read: {error}") from None


def _skill_folder(paths: list[PurePosixPath]) -> PurePosixPath:
    folders = [path.parent for path in paths if path.name == MANIFEST]
    if len(folders) != 1:
        raise InvalidInput(f"The zip file must hold exactly one {MANIFEST}.")
    for path in paths:
        escapes = path.is_absolute() or ".." in path.parts or re.search(r"[\\:]", str(path))
        if escapes or not path.is_relative_to(folders[0]):
            raise InvalidInput(f"{path} lies outside the skill's folder.")
    return folders[0]
