"""Checks around tool calls."""

import json
import py_compile
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from genes.client import hook
from tests.benchmarks.hook_speed import mixed_guards
from tests.genes.client.checkout import NO_FORCE, NO_PRINT, gene

DENIED_LINES = [
    "git push -f",
    "git reset --hard",
    'cd "app" && rm -rf build/* && grep -rn "a|b" . | head; git push --force origin HEAD',
]


@pytest.mark.parametrize(
    ("command", "denied"),
    [
        ('echo "git push --force"', False),
        ("git -C app push -f", True),
        ("cd app && git push origin main --force", True),
    ],
)
def test_the_model_gets_the_reason_for_a_denied_command(shop, command, denied):
    answer = shop.agent().announce(command)
    assert (NO_FORCE["sentence"] in answer.objection) == denied
    assert answer.specific.get("permissionDecision") == ("deny" if denied else None)


def test_older_problems_are_only_counted(agent):
    context = agent.write("old.py", "import os\nprint('old')\nprint('new')\n").context
    assert "old.py:3: print('new')" in context
    assert "print('old')" not in context
    assert "Older problems in the same files: 1." in context
    assert agent.write("old.py", "print('old')\nprint('new')\nx = 2\n") == {}


def test_a_subfolder_gets_the_same_verdict_as_the_root(shop):
    shop.cache([gene(1, "Leave src/a/gen alone.", {"protect": ["src/a/gen/**"]})])
    shop.write("src/a/keep", "")
    inside = shop.agent(cwd=str(shop.root / "src" / "a"))
    assert inside.announce("rm gen/x.py").objection
    assert shop.agent().announce("rm src/a/gen/x.py").objection
    assert not shop.agent().announce("rm gen/x.py").objection
    assert "src/a/gen/x.py" in inside.write("gen/x.py", "x = 1\n").context


def test_commands_are_still_checked_after_the_agent_leaves_the_checkout(shop, tmp_path):
    assert shop.agent(cwd=str(tmp_path)).announce("git push -f").objection


def test_a_file_outside_the_checkout_is_none_of_our_business(agent, tmp_path):
    assert agent.write(tmp_path / "scratch.py", "print(1)\n") == {}


def test_crlf_files_spaces_in_paths_and_arrows_in_rules_work(shop):
    shop.cache([gene(1, "print → logging", {"paths": ["src/**"], "calls": ["print"]})])
    shop.write("src/Some One/x.py", "print('old')\r\n")
    agent = shop.agent()
    assert "print → logging" in agent.prompt("Fix src/a.py.").context
    context = agent.write("src/Some One/x.py", "print('old')\r\nprint('né')\r\n").context
    assert "Rule G1: print → logging\n  - src/Some One/x.py:2: print('né')" in context
    assert not agent.stop().objection


def test_a_turn_keeps_its_generation_until_its_final_check(shop, agent):
    shop.cache([gene(7, "No eval.", {"calls": ["eval"]})], generation=2)
    context = agent.write("a.py", "print(eval('1'))\n").context
    assert NO_PRINT["sentence"] in context
    assert "No eval." not in context
    assert "No eval." in agent.stop().objection
    assert shop.events("turn")[0]["generation"] == 1
    assert NO_PRINT["sentence"].encode() not in shop.stored()


def test_a_held_hit_is_reported_but_not_handed_over(shop):
    shop.cache([NO_PRINT | {"held": True}, NO_FORCE | {"held": True}])
    agent = shop.agent()
    agent.prompt()
    assert agent.write("a.py", "print(1)\n") == agent.announce("git push -f") == {}
    assert not agent.stop().objection
    assert [hit["held"] for hit in shop.events("turn")[0]["hits"]] == [True, True]


def test_a_check_tool_runs_in_a_hook(shop):
    code = "def check(action):\n    return [(1, 'too short')] if len(action['text']) < 9 else []"
    shop.cache([gene(1, "Write more.", {"paths": ["*.txt"], "code": code})])
    assert "too short" in shop.agent().write("a.txt", "hi\n").context


def test_a_file_that_a_guard_cannot_read_is_unchecked_and_the_person_hears_once(shop, agent):
    first, second = agent.write("a.py", "print(1)\0"), agent.write("b.py", "print(1)\0")
    assert first == {"systemMessage": "[GeneTree] Not every guard could check a.py: it is binary"}
    assert second == {}
    agent.stop()
    report = shop.events("turn")[0]
    assert (report["unchecked"], report["ran"], report["hits"]) == ([1], [], [])


def test_a_flood_of_hits_fits_the_hosts_limit_and_hides_no_rule(shop):
    shop.cache([NO_PRINT, gene(7, "No eval.", {"calls": ["eval"]})])
    agent = shop.agent()
    flood = "".join(f"print('规{n}')\n" for n in range(900)) + "eval('1')\n"
    context = agent.write("a.py", flood).context
    assert len(context.encode()) < 10_000
    assert "a.py:901" in context
    agent.stop()
    assert {hit["gene"] for hit in shop.events("turn")[0]["hits"]} == {1, 7}


def test_parallel_hooks_lose_no_hit(shop, agent):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: agent.write(f"f{n}.py", f"print({n})\n"), range(16)))
    assert not agent.stop().objection
    assert len(shop.events("turn")[0]["hits"]) == 16


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((f"{when}ToolUse.{tool}", {}) for when in ("Pre", "Post") for tool in ("Bash", "Write")),
        ("PreToolUse.Read", {}),
        ("PostToolUse.Write", {"tool_response": {"type": "create", "content": "legacy_call_5(1)"}}),
        *(("PreToolUse.Bash", {"tool_input": {"command": line}}) for line in DENIED_LINES),
    ],
)
def test_a_tool_call_imports_nothing_slow_even_to_deny_it(shop, name, arguments):
    shop.cache([*mixed_guards(26), NO_FORCE | {"id": 99}])
    log = shop.home / "imported"  # The worker's imports count too, and it has no standard error.
    spy = f'lambda e, a: e == "import" and print(a[0], file=open("{log}", "a"))'
    command = shop.command("claude").replace("import sys;", f"import sys; sys.addaudithook({spy});")
    payload = json.dumps(shop.payload("claude", name, **arguments))
    done = subprocess.run(command, shell=True, input=payload, capture_output=True, text=True)
    imported = set(log.read_text().split())
    assert "genes.checks.engine" in imported
    assert ("Rule G" in done.stdout) == bool(arguments)
    slow = {"django", "socket", "subprocess", "re", "json", "typing", "enum", "collections"}
    assert not imported & slow


def test_a_hook_never_runs_bytecode_that_is_out_of_date_or_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr(hook, "ROOT", str(tmp_path))
    source = tmp_path / "genes" / "sample.py"
    source.parent.mkdir()
    source.write_text("x = 1")
    assert hook.BytecodeLoader.find_spec("genes.sample") is None
    mode = py_compile.PycInvalidationMode.TIMESTAMP
    bytecode = Path(py_compile.compile(source, invalidation_mode=mode))
    assert hook.BytecodeLoader.find_spec("genes.sample").origin == str(source)
    bytecode.write_bytes(bytecode.read_bytes()[:20])
    assert hook.BytecodeLoader.find_spec("genes.sample") is None
    py_compile.compile(source, invalidation_mode=mode)
    source.write_text("x = 22")
    assert hook.BytecodeLoader.find_spec("genes.sample") is None
