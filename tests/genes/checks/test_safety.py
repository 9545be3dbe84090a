"""No guard and no input can crash, hang or slow down whoever runs the checks."""

import marshal
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from genes.checks import isolation
from genes.checks.actions import Write
from genes.checks.compiled import compile_checks
from genes.checks.context import Context
from genes.checks.document import MAX_CHARACTERS
from genes.checks.engine import run_checks
from genes.checks.git import MAX_READ_BYTES
from tests.genes.checks.support import hits, lines, verdict


def slow_rule():
    rule = {"kind": "string"}
    for _ in range(6):
        rule = {"kind": "list", "has": rule | {"stopBy": "end"}}
    return {"languages": "python", "rule": rule}


DEEP = Write("a.py", "print(1)\n" + "[" * 150 + "]" * 150)
SLOW_THEN_QUICK = {1: slow_rule(), 2: {"calls": "print"}}


def test_a_slow_rule_is_unchecked_while_other_guards_and_threads_carry_on(monkeypatch):
    monkeypatch.setattr(isolation, "CHECK_CPU_SECONDS", 1)
    ticks, done = [], threading.Event()

    def tick():
        while not done.wait(0.01):
            ticks.append(time.process_time())

    threading.Thread(target=tick).start()
    result = run_checks(compile_checks(SLOW_THEN_QUICK), DEEP)
    done.set()
    assert "too slow" in result.unchecked[1]
    assert (result.ran, [hit.gene for hit in result.hits]) == ({2}, [2])
    assert max(later - earlier for earlier, later in pairwise(ticks)) < 0.25


def test_many_slow_rules_share_one_deadline(monkeypatch):
    monkeypatch.setattr(isolation, "ACTION_SECONDS", 0.5)
    result = run_checks(compile_checks({gene: slow_rule() for gene in range(500)}), DEEP)
    assert len(result.unchecked) == 500
    assert "together" in result.unchecked[499]


def test_a_backtracking_regex_takes_linear_time():
    assert lines({"regex": "(a+)+$"}, "a.txt", "a" * 200_000 + "!") == []


@pytest.mark.parametrize(
    "broken", [{"regex": "("}, {"languages": "cobol", "pattern": "a"}, {"from_the_future": 1}, None]
)
def test_a_definition_that_cannot_be_read_spoils_no_other(broken):
    result = run_checks(compile_checks({1: broken, 2: {"words": "a"}}), Write("a.py", "a"))
    assert (list(result.unchecked), result.ran, len(result.hits)) == ([1], {2}, 1)


def test_a_rule_that_the_grammar_refuses_is_unchecked():
    compiled = compile_checks({1: {"languages": "python", "rule": {"kind": "nonsense"}}})
    assert "nonsense" in run_checks(compiled, Write("a.py", "a")).unchecked[1]


def test_binary_and_huge_files_are_unchecked_and_count_as_no_run():
    for content in "zap\0", "zap".ljust(MAX_CHARACTERS + 1):
        result = verdict({"words": "zap"}, Write("a", content))
        assert (result.hits, result.ran, list(result.unchecked)) == ([], set(), [1])
    assert lines({"max_bytes": 10**6}, "a", "\0" * (MAX_CHARACTERS + 1)) == [0]
    assert lines({"words": "zap"}, "a", "zap".rjust(MAX_CHARACTERS)) == [1]


def test_a_file_that_was_read_only_in_part_is_measured_whole(tmp_path):
    with open(tmp_path / "a.bin", "wb") as file:
        file.truncate(10_000_001)
    write = Write("a.bin", "\0" * MAX_READ_BYTES)
    assert "first" in verdict({"max_bytes": 10**7}, write).unchecked[1]
    write.context = Context(str(tmp_path))
    assert hits({"max_bytes": 10**7}, write)[0].detail.startswith("10,000,001 bytes")


def test_a_deeply_nested_regex_works():
    assert lines({"regex": "(a|" * 240 + "b" + ")+" * 240}, "a", "b") == [1]


def test_a_large_file_with_many_old_problems_is_checked():
    before = "".join(f"print('é', {number})\n" for number in range(5000))
    assert lines({"calls": "print"}, "a.py", before + "print(x)\n", before) == [5001]


def test_threads_get_their_own_answers():
    compiled = compile_checks({1: {"calls": "print"}})

    def line_found(blank_lines):
        return run_checks(compiled, Write("a.py", "\n" * blank_lines + "print(1)")).hits[0].line

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(line_found, range(60))) == list(range(1, 61))


def test_a_worker_that_died_while_idle_is_replaced():
    assert lines({"words": "a"}, "a", "a") == [1]
    for worker in isolation._idle[os.getpid()]:
        worker.process.kill()
        worker.process.wait()
    assert lines({"words": "a"}, "a", "a") == [1]


HOOK = """
import sys
sys.path += sys.argv[1:]
import marshal, os
known = set(sys.modules)
from genes.checks.action_json import parse_action
from genes.checks.engine import run_checks
compiled, actions = marshal.loads(sys.stdin.buffer.read())
verdicts = [run_checks(compiled, parse_action(action)) for action in actions]
found = [([hit.gene for hit in v.hits], v.ran, v.unchecked) for v in verdicts]
sys.stdout.buffer.write(marshal.dumps((found, set(sys.modules) - known)))
"""


def as_a_hook(definitions, *actions):
    result = subprocess.run(
        [sys.executable, "-I", "-S", "-c", HOOK, *sys.path],
        input=marshal.dumps((compile_checks(definitions), actions)),
        capture_output=True,
        env={},
        check=True,
    )
    assert result.stderr == b""
    return marshal.loads(result.stdout)


def test_a_hook_with_no_candidate_imports_nothing_heavy_and_starts_no_process():
    definitions = [
        {"calls": "print", "paths": "src/**/*.{py,pyi}"},
        {"regex": r"(?i)\bdrop\s+table"},
        {"regex": r"[\x{1F300}-\x{1FAFF}]"},
        {"imports": "requests"},
        {"max_lines": 10},
        {"require": "pprint"},
        {"commands": "git push -f"},
        {"protect": ".env"},
    ]
    write = {"type": "write", "path": "src/a.py", "content": "pprint(table)"}
    command = {"type": "command", "command": "git status"}
    found, imported = as_a_hook(dict(enumerate(definitions)), write, command)
    assert found == [([], {0, 1, 2, 3, 4, 5}, {}), ([], {6, 7}, {})]
    assert {name.partition(".")[0] for name in imported} == {"genes", "learning", "__future__"}
    assert "genes.checks.isolation" not in imported


def test_a_hook_survives_a_slow_rule_and_runs_tools_with_an_empty_environment():
    tool = {"code": "def check(action):\n    return ['no']"}
    action = {"type": "write", "path": DEEP.path, "content": DEEP.content}
    [(genes, ran, unchecked)], _ = as_a_hook(SLOW_THEN_QUICK | {3: tool}, action)
    assert (sorted(genes), ran, list(unchecked)) == ([2, 3], {2, 3}, [1])


def tool(*body):
    return {"code": "def check(action):\n" + "".join(f"    {line}\n" for line in body)}


def test_a_check_tool_reports_only_new_problems():
    odd = tool("return [(n, 'odd') for n, x in enumerate(action['text'].split(), 1) if int(x) % 2]")
    result = verdict(odd, Write("a.txt", "2\n3\n1\n", before="1\n"))
    assert [(hit.line, hit.excerpt, hit.detail) for hit in result.hits] == [(2, "3", "odd")]
    assert result.old == {1: 1}


def test_a_tool_that_fails_on_the_old_text_still_checks_the_new():
    keys = tool("import json", "return list(json.loads(action['text']))")
    assert lines(keys, "a.json", '{"a": 1}', before="") == [0]


@pytest.mark.parametrize(
    "body",
    [
        ["while True: pass"],
        ["return ['a' * 10**9]"],
        ["while True: print('a' * 1000)"],
        ["import time", "time.sleep(60)"],
        ["return check(action)"],
        ["return ['a'] * 5000"],
        ["return True"],
        ["return [1]"],
        ["raise ValueError('no')"],
        ["import socket"],
        ["import subprocess"],
        ["import os", "return [os.environ['PATH']]"],
    ],
    ids=" ".join,
)
def test_a_failing_tool_leaves_the_file_unchecked_and_the_next_one_working(body):
    result = verdict(tool(*body), Write("a", "a"))
    assert (result.hits, result.ran) == ([], set())
    assert "check tool" in result.unchecked[1]
    assert hits(tool("return ['found']"), Write("a", "a"))


def test_a_tool_can_neither_read_nor_write_files(tmp_path):
    file = tmp_path / "file"
    file.write_text("kept")
    for line in f"return [open({str(file)!r}).read()]", f"open({str(file)!r}, 'w').write('x')":
        assert "PermissionError" in verdict(tool(line), Write("a", "a")).unchecked[1]
    assert file.read_text() == "kept"
