"""The scripts in package.json that a package manager's command runs."""

from __future__ import annotations

from genes.checks.actions import tidy_path
from genes.checks.checkout import Checkout
from genes.checks.document import Unchecked, clean_text
from genes.checks.globs import name_matches
from genes.checks.lazy import json, shlex
from genes.checks.shell.parser import Invocation
from genes.checks.shell.programs import PACKAGE_MANAGERS
from genes.checks.shell.words import UNKNOWN
from genes.checks.shell.wrappers import script_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

MAX_PACKAGES = 2000


def scripts_run_by(
    invocation: Invocation, folder: str, checkout: Checkout
) -> Iterator[tuple[str, str]]:
    """Each script's folder and text, with its `pre` and `post` scripts around it."""
    if invocation.program in PACKAGE_MANAGERS:
        call = script_call(invocation.program, invocation.words)
        names, globs, extra = call[:1], [], [word for word in call[1:] if word != "--"]
    else:
        names, globs, extra = [], invocation.arguments.operands, []
    for package, manifest in packages_of(invocation, folder, checkout) if names or globs else []:
        scripts = manifest["scripts"] if isinstance(manifest.get("scripts"), dict) else {}
        for name in names or [key for glob in globs for key in scripts if name_matches(glob, key)]:
            for key, words in (f"pre{name}", []), (name, extra), (f"post{name}", []):
                if name in scripts and isinstance(scripts.get(key), str):
                    text = clean_text(f"{scripts[key]} {shlex.join(words)}".strip())
                    yield package, text.replace(UNKNOWN, "…")


def packages_of(
    invocation: Invocation, folder: str, checkout: Checkout
) -> list[tuple[str, dict[str, Any]]]:
    """The folder and manifest of each package that the command works on."""
    arguments = invocation.arguments
    wanted = arguments.values(
        "--filter", "-F", "--workspace", *["-w"] * (arguments.program == "npm")
    )
    wanted += arguments.operands[1:2] if arguments.subcommand == "workspace" else []
    if wanted or arguments.has("-r", "--recursive", "--workspaces") or arguments.program == "turbo":
        tracked = checkout.paths(["tracked"]) if checkout.knows_files else []
        paths = [path for path in tracked if path.endswith("/package.json")]
        if len(paths) > MAX_PACKAGES:
            raise Unchecked(f"the workspace has more than {MAX_PACKAGES:,} packages")
        folders = [path.rpartition("/")[0] for path in paths]
        packages = [(each, _manifest(each, checkout) or {}) for each in folders]
        return [package for package in packages if _is_selected(*package, wanted or ["*"])]
    for each in arguments.values("--prefix", "-C", "--dir", "--cwd"):
        folder = tidy_path(f"{folder or '.'}/{each}")
    while (manifest := _manifest(folder, checkout)) is None and folder:
        folder = folder.rpartition("/")[0]
    return [(folder, manifest or {})]


def _is_selected(folder: str, manifest: dict[str, Any], filters: list[str]) -> bool:
    name = str(manifest.get("name"))
    names = folder, name, name.rpartition("/")[2]
    patterns = [each.strip(".^{}/") for each in filters]
    return any(name_matches(pattern, each) for pattern in patterns for each in names)


def _manifest(folder: str, checkout: Checkout) -> dict[str, Any] | None:
    text = checkout.read(f"{folder}/package.json".lstrip("/"))
    try:
        manifest = None if text is None else json.loads(clean_text(text))
    except ValueError:  # The package manager will refuse it too.
        return {}
    return manifest if isinstance(manifest, dict | None) else {}
