"""Whether an effect reaches any of some files, also through a folder, a wildcard or a search."""

from __future__ import annotations

from itertools import takewhile

from genes.checks.branches import lacking
from genes.checks.checkout import Checkout
from genes.checks.globs import has_wildcard, name_matches
from genes.checks.shell.effects import Effect
from genes.checks.shell.selection import Filter
from genes.checks.trigger import Trigger, selects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

# Tools leave these in any folder, and sweeping them away is no change to it.
_BY_PRODUCTS = (
    "__pycache__",
    ".DS_Store",
    "node_modules",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
)


def reached(effect: Effect, files: Trigger, checkout: Checkout) -> Iterator[str]:
    only = effect.below
    # For git's sweeps, a path may be a branch, or a folder with nothing to lose.
    depends_on_git = only is not None and "tracked" not in only.kinds
    is_named = bool(effect.path) and selects(files, effect.path)
    if is_named and not depends_on_git:
        yield effect.path
    elif only is None and not has_wildcard(effect.path):
        return
    elif checkout.knows_files and not effect.path.startswith("~"):
        yield from files_reached(effect, files, checkout, (only or Filter()).kinds)
    elif found := [effect.path] * is_named or _assumed_files(effect, files):
        is_unsure = only and (only.containing or (depends_on_git and "ignored" not in only.kinds))
        if is_unsure and not effect.path.startswith("~"):  # The home folder is never searched.
            raise lacking("the checkout's files")
        yield from found


def files_reached(
    effect: Effect, files: Trigger, checkout: Checkout, kinds: Sequence[str]
) -> Iterator[str]:
    """Those that are there, of these kinds."""
    only = effect.below or Filter()
    folder = "/".join(takewhile(lambda name: not has_wildcard(name), effect.path.split("/")))
    literals = " ".join(name for _, segments in files[0] for name in segments)
    by_products = [name for name in _BY_PRODUCTS if name not in literals]
    for entry in checkout.paths(kinds, folder):
        for path in _opened(entry, files, checkout):
            if not selects(files, path) or not _is_covered(effect, path):
                continue
            is_by_product = any(name in by_products for name in path.split("/"))
            if not is_by_product and _holds(only.containing, path, checkout):
                yield path


def _opened(entry: str, files: Trigger, checkout: Checkout) -> list[str]:
    """An ignored folder is searched only if a glob names it: it may hold a million files."""
    if not entry.endswith("/"):
        return [entry]
    is_named = any("/".join(segments).startswith(entry) for _, segments in files[0])
    return checkout.walk(entry) if is_named or selects(files, f"{entry}…") else []


def _assumed_files(effect: Effect, files: Trigger) -> list[str]:
    """With no checkout to look at, each glob is taken to have one file."""
    paths = [
        "/".join(name for name in segments if name != "**").replace("*", "") or "…"
        for _, segments in files[0]
    ]
    paths += [f"{path}/…" for path in paths]
    paths += [f"{effect.path}/{name}".lstrip("/") for name in (effect.below or Filter()).names]
    return [path for path in paths if selects(files, path) and _is_covered(effect, path)]


def _is_covered(effect: Effect, path: str) -> bool:
    wanted, names = effect.path.split("/") if effect.path else [], path.split("/")
    if "**" in wanted:
        position = wanted.index("**")
        wanted[position : position + 1] = ["*"] * max(0, len(names) - len(wanted) + 1)
    if len(names) < len(wanted) or (len(names) > len(wanted) and effect.below is None):
        return False
    if not all(map(_shell_matches, wanted, names)) or (names[0] == "~" and not wanted):
        return False
    return effect.below is None or effect.below.accepts(path, "/".join(names[: len(wanted)]))


def _shell_matches(pattern: str, name: str) -> bool:
    return name_matches(pattern, name) and (pattern.startswith(".") or not name.startswith("."))


def _holds(regex: str, path: str, checkout: Checkout) -> bool:
    if not regex:
        return True
    from genes.checks.regexes import may_match

    return may_match(regex, checkout.read(path) or "")
