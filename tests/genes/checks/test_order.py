"""Commands here are data for the parser. None is ever run."""

import pytest

from genes.checks.actions import Command
from genes.checks.context import Context
from tests.genes.checks.support import commit, denies, hits, sample, write_files

TESTS_FIRST = {"run_first": ["pytest", "make test"], "before": "commit", "paths": "*.py"}
EDIT = {"edited": "a.py"}


def ran(command, passed=True):
    return {"ran": command, "passed": passed}


@pytest.mark.parametrize(
    ("history", "command", "detail"),
    [
        ([EDIT], "git commit", "since a.py was edited"),
        ([ran("pytest"), EDIT], "git commit", "since a.py was edited"),
        ([EDIT, ran("pytest"), ran("pytest -x", False)], "git commit", "failed"),
        ([EDIT, ran("pytest"), ran("sed -i s/a/b/ b.py")], "git commit", "since b.py"),
        ([EDIT, ran("pytest --version"), ran("echo pytest")], "git commit", "since a.py"),
        ([EDIT, ran("uv run pytest --collect-only -q"), ran("pytest -h")], "git commit", "a.py"),
        ([EDIT], "pytest --co && make -n test && git commit", "since a.py"),
        ([EDIT, ran("pytest", False), ran("make test --dry-run")], "git commit", "failed"),
        ([EDIT, ran("pytest")], "echo a >> c.py && git commit", "since c.py"),
        ([EDIT], "git commit && pytest", "since a.py"),
        ([EDIT], "pytest; git commit", "may fail unnoticed"),
        ([EDIT], "pytest | tail && git commit", "may fail unnoticed"),
        ([EDIT], "pytest || true && git commit", "may fail unnoticed"),
    ],
)
def test_a_commit_is_denied_until_the_tests_have_passed(history, command, detail):
    (hit,) = hits(TESTS_FIRST, sample("command", {"history": history}, command=command))
    assert detail in hit.detail


@pytest.mark.parametrize(
    ("history", "command"),
    [
        ([EDIT, ran("cd app && uv run python -m pytest -q | tail")], "git commit"),
        ([EDIT, ran("make lint test", None)], "git commit"),
        ([EDIT, ran("pytest -n 2")], "git commit"),
        ([EDIT, ran("pytest"), {"edited": "README.md"}, ran("ls", False)], "git commit"),
        ([EDIT, ran("pytest")], "pytest; git commit"),
        ([EDIT], "pytest && git add -A && git commit"),
        ([EDIT], "pytest > log 2>&1 && (cd app; git commit)"),
        ([EDIT], "set -eo pipefail\npytest | tail\ngit commit"),
        ([EDIT], "pytest || exit 1\ngit commit"),
        ([EDIT], "if pytest; then git commit; fi"),
        ([EDIT], "git commit --dry-run; git push"),
        ([{"edited": "README.md"}], "git commit"),
    ],
)
def test_a_commit_after_the_tests_passes(history, command):
    assert not denies(TESTS_FIRST, command, history=history)


def test_work_that_was_there_before_also_needs_its_tests(tmp_path):
    commit(tmp_path, {"package.json": '{"scripts": {"check": "pytest"}}'})
    write_files(tmp_path, {"a.py": "", "a.md": ""})
    assert denies(TESTS_FIRST, "git add . && git commit", root=tmp_path, history=[])
    assert not denies(TESTS_FIRST, "git add a.md && git commit", root=tmp_path, history=[])
    for history, first in ([ran("npm run check")], ""), ([], "npm run check && "):
        command = f"{first}git add . && git commit"
        assert not denies(TESTS_FIRST, command, root=tmp_path, history=history)


def test_only_a_turn_that_changed_such_files_must_end_with_the_command():
    guard = TESTS_FIRST | {"before": "turn_end"}
    assert hits(guard, sample("change", {"history": [EDIT]}))
    assert not hits(guard, sample("change", {"history": [EDIT, ran("pytest")]}))
    assert not hits(guard, sample("change", {"history": [EDIT]}, files=["README.md"]))


def test_any_command_can_be_the_moment():
    guard = {"run_first": "terraform plan", "before": "terraform apply"}
    assert denies(guard, "terraform apply", history=[])
    assert not denies(guard, "terraform apply", history=[ran("terraform plan -out a")])


def test_a_dry_run_counts_where_the_guard_asks_for_one():
    guard = {"run_first": "helm upgrade --dry-run", "before": "helm upgrade"}
    assert denies(guard, "helm upgrade a", history=[])
    assert not denies(guard, "helm upgrade a", history=[ran("helm upgrade a --dry-run=server")])


def test_the_history_is_fetched_only_when_a_guard_needs_it():
    asked = []
    context = Context(history=lambda: asked.append(1) or [])
    hits(TESTS_FIRST | {"commands": "ls"}, Command("ls", context=context))
    assert asked == []
