import subprocess

from genes.checks.action_json import parse_action
from genes.checks.actions import Command, Reply, Write
from genes.checks.compiled import compile_checks
from genes.checks.context import Context
from genes.checks.definition import validate_definition
from genes.checks.engine import run_checks


def verdict(definition, action):
    return run_checks(compile_checks({1: validate_definition(definition)}), action)


def hits(definition, action):
    result = verdict(definition, action)
    assert result.unchecked == {}
    return result.hits


def lines(definition, path, content, before=None):
    return [hit.line for hit in hits(definition, Write(path, content, before))]


def denies(definition, command, cwd="", root=None, history=None, shell="bash"):
    context = Context(root and str(root), None if history is None else lambda: history)
    return bool(hits(definition, Command(command, cwd, shell=shell, context=context)))


def sample(kind, context=None, **fields):
    return parse_action({"type": kind, "context": context, **fields})


def git(root, *arguments):
    identity = ["-c", "user.name=Teacher", "-c", "user.email=teacher@example.com"]
    command = ["git", "-C", root, *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def write_files(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def commit(root, files, message="Work"):
    """Starts a repository on main if there is none."""
    write_files(root, files)
    if not (root / ".git").exists():
        git(root, "init", "-b", "main")
    git(root, "add", "-A")
    git(root, "commit", "-m", message)
    return git(root, "rev-parse", "HEAD")


def objects_to(definition, text):
    return bool(hits({"on": "reply", **definition}, Reply(text)))
