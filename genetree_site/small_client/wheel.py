import base64
import csv
import hashlib
import io
import zipfile
from collections.abc import Iterator
from functools import cache
from importlib.metadata import metadata, version
from pathlib import Path

SOURCE = Path(__file__).parents[2]
PARTS = (
    "genetree_site/__main__.py",
    "genetree_site/cli.py",
    "genes/py.typed",
    "genes/checks",
    "genes/client",
    "genes/language",
    "genes/protocol",
    "learning/py.typed",
    "learning/client",
    "learning/errors.py",
    "learning/git_remotes.py",
    "learning/home.py",
    "learning/proof.py",
    "learning/privacy",
    "learning/pipeline/content",
    "learning/pipeline/releases/shares.py",
)
LEFT_OUT = {"__pycache__", "training", ".npz"}
# Pinned to the server's versions, so that a guard means the same on both sides.
REQUIREMENTS = (
    "ast-grep-py",
    "bracex",
    "google-re2",
    "httpx",
    "mcp",
    "pydantic-monty",
    "python-dateutil",
    "pyyaml",
    "tomlkit",
)


def _release() -> str:
    return f"genetree-{version('genetree')}+client"


def wheel_name() -> str:
    return f"{_release()}-py3-none-any.whl"


def _paths() -> Iterator[Path]:
    for part in map(Path, PARTS):
        yield from (package / "__init__.py" for package in part.parents[:-1])
        inside = (path.relative_to(SOURCE) for path in (SOURCE / part).rglob("*"))
        yield from (path for path in (part, *inside) if not LEFT_OUT & {*path.parts, path.suffix})


def _metadata() -> dict[str, bytes]:
    lines = [
        "Metadata-Version: 2.1",
        "Name: genetree",
        f"Version: {version('genetree')}+client",
        "Summary: GeneTree's hooks, commands and Python client, without the server.",
        "License: MIT",
        f"Requires-Python: {metadata('genetree')['Requires-Python']}",
        *(f"Requires-Dist: {name}=={version(name)}" for name in REQUIREMENTS),
    ]
    texts = {
        "METADATA": "\n".join(lines),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
        "entry_points.txt": "[console_scripts]\ngenetree = genetree_site.cli:main",
    }
    return {f"{_release()}.dist-info/{name}": f"{text}\n".encode() for name, text in texts.items()}


def _record(contents: dict[str, bytes]) -> dict[str, bytes]:
    name, table = f"{_release()}.dist-info/RECORD", io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    for path, content in contents.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        writer.writerow([path, f"sha256={digest}", len(content)])
    writer.writerow([name, "", ""])
    return {name: table.getvalue().encode()}


@cache
def build_wheel() -> bytes:
    """Packed by hand, since an installed server has neither pyproject.toml nor a build tool."""
    paths = sorted({path for path in _paths() if (SOURCE / path).is_file()})
    contents = {path.as_posix(): (SOURCE / path).read_bytes() for path in paths} | _metadata()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in (contents | _record(contents)).items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
