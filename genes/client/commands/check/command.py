"""`genetree check`: the guards, for people and for CI."""

import argparse
import os

from genes.checks.actions import relative_path
from genes.checks.compiled import CompiledChecks, compile_checks
from genes.checks.scan import Scan, verdicts
from genes.checks.work_tree import list_files, scan_files
from genes.client.commands.check import report, sarif
from genes.client.commands.check.guards import add_server_options, guards_for
from genes.client.worktree.git import checkout_root
from learning.errors import GeneTreeError

FORMATS = {"text": report.as_text, "json": report.as_json, "sarif": sarif.as_sarif}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="genetree check",
        description="Run the guards on the uncommitted change, untracked files included.",
        epilog="Exit status: 1 if a guard denies, 0 if none does, 2 if no check could be made.",
    )
    parser.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--staged", action="store_true", help="check what the next commit holds")
    which.add_argument("--since", metavar="REF", help="check what changed since branching from REF")
    which.add_argument("--all", action="store_true", help="check whole files, changed or not")
    parser.add_argument("--format", choices=FORMATS, default="text")
    parser.add_argument("--generation", metavar="FILE", help="use a file from `genetree export`")
    add_server_options(parser)
    return parser


def main(argv: list[str]) -> int:
    options = _parser().parse_intermixed_args(argv)
    root = checkout_root(os.getcwd())
    if root is None:
        raise GeneTreeError(f"{os.getcwd()} is not inside a git checkout.")
    guards = guards_for(options)
    compiled = compile_checks({gene["id"]: gene["definition"] for gene in guards["genes"]})
    for gene, why in compiled["broken"].items():
        raise GeneTreeError(f"Guard {gene} cannot be read. Is this GeneTree up to date? {why}")
    scan, files = _scan(root, compiled, options)
    report.write_out(FORMATS[options.format](report.build(guards, scan, files, whole=options.all)))
    return 1 if any(hit.strength == "deny" for hit in scan.hits) else 0


def _scan(root: str, compiled: CompiledChecks, options: argparse.Namespace) -> tuple[Scan, int]:
    """The result, and how many files were in view."""
    if options.all:
        files = list_files(root)
        files = {path: files[path] for path in _narrowed(list(files), options.paths, root)}
        return scan_files(root, compiled, files), len(files)
    from genes.client.commands.check.changes import Diff

    diff = Diff(root, options.since, staged=options.staged)
    scan, paths = Scan(), _narrowed(list(diff.files), options.paths, root)
    scan.record(verdicts(compiled, diff.actions(paths, compiled, scan)))
    return scan, len(paths)


def _narrowed(paths: list[str], arguments: list[str], root: str) -> list[str]:
    """The paths at or below one of the arguments."""
    if not arguments:
        return paths
    wanted = {_in_checkout(argument, root, paths) for argument in arguments}
    folders = tuple(f"{place}/" if place else "" for place in wanted)
    return [path for path in paths if path in wanted or path.startswith(folders)]


def _in_checkout(argument: str, root: str, known: list[str]) -> str:
    folder, name = os.path.split(os.path.abspath(argument))
    path = relative_path(os.path.join(os.path.realpath(folder), name), root)
    if path is None:
        raise GeneTreeError(f"{argument} is outside the checkout {root}.")
    if not os.path.lexists(argument) and path not in known:
        raise GeneTreeError(f"There is no file or folder {argument}.")
    return path
