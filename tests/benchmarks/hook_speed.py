"""Whole-process time of the per-tool hooks, beside two peers.

    python -m tests.benchmarks.hook_speed --hookify PATH/TO/claude-plugins-official/plugins/hookify
    python -m tests.benchmarks.hook_speed --safety-net PATH/TO/node_modules/cc-safety-net

All run through a shell, as hosts run them, with warm bytecode. hookify has the same interpreter and
the same rules, all of which apply to the action in hand. cc-safety-net has its built-in rules, and
GeneTree then has 200 guards of every kind. No command is ever run.
Processor time leaves out the guard engine's worker, which runs only for a possible hit.
"""

import argparse
import json
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.genes.client.checkout import Checkout, gene

SOURCE = "".join(
    f"def total_{n}(items):\n    result = sum(item.price for item in items)\n    return result\n\n"
    for n in range(125)
)
SHORT_SOURCE = "".join(SOURCE.splitlines(keepends=True)[:60])
COMMAND = "cd app && git status --short && python -m pytest -q tests/test_price.py"
HOOKIFY_RULE = """---
name: rule-{n}
enabled: true
event: {event}
action: warn
conditions:
  - field: {field}
    operator: regex_match
    pattern: {pattern}
---
Rule number {n}.
"""
# Work, guards, and how many times faster GeneTree has to be.
CASES = [
    ("write, no hit", 200, 2),
    ("command, no hit", 200, 2),
    ("write, no hit", 1000, 4),
    ("command, no hit", 1000, 4),
    ("write, structural hit", 200, 2.5),
    ("write of a short file, structural hit", 200, 2.5),
]
SAFETY_NET_CASES = [
    ("command, no hit", COMMAND, 4),
    ("command, no hit, but only parsing it shows that", "git checkout -b fix/price", 4),
    ("commit, no hit after asking git", "git add -A && git commit -m 'Fix the price'", 4),
    ("command, denied", "git stash clear", 2),
    ("command, denied after asking git about protected files", "git reset --hard", 2),
]


def mixed_guards(count=200):
    def kinds(n):
        return [
            {"commands": [f"tool{n} deploy"]},
            {"commands": [f"tool{n} publish"], "strength": "ask"},
            {"commands": ["git commit"], "branch": [f"release-{n}"]},
            {"commands": [{"run": "git push", "to": [f"release-{n}"]}]},
            {"run_first": [f"check{n}"], "before": ["commit"], "paths": [f"service{n}/**"]},
            {"languages": ["python"], "calls": [f"legacy_call_{n}"]},
            {"paths": [f"service{n}/**"], "regex": [rf"old_{n}\b"]},
            {"protect": [f"vault{n}/"], "against": ["read", "edit", "delete", "commit"]},
            {"paths": [f"schema{n}.sql"], "changes_with": [f"migrations{n}/**"]},
            {"on": ["commit_message"], "words": [f"wip{n}"]},
            {"on": ["reply"], "words": [f"jargon{n}"]},
            {"mcp": [f"server{n}/drop_table"]},
            {"fetch": [f"host{n}.example"]},
        ]

    definitions = [kinds(n)[n % len(kinds(n))] for n in range(count - 1)]
    definitions.append({"commands": ["git reset --hard", "git stash clear"]})
    return [gene(n + 1, f"Rule number {n}.", each) for n, each in enumerate(definitions)]


def run_timed(command, data=b"", **options):
    """Milliseconds on the clock and of processor time, and the output."""

    def processor_time():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    used, start = processor_time(), time.perf_counter()
    done = subprocess.run(
        command, shell=True, input=data, capture_output=True, check=True, **options
    )
    return (time.perf_counter() - start) * 1000, (processor_time() - used) * 1000, done.stdout


def medians(samples):
    return [statistics.median(sample[column] for sample in samples) for column in (0, 1)]


def write_rules(shop, count, on_write):
    rules = []
    for n in range(count):
        if on_write:
            definition = {"languages": ["python"], "calls": [f"legacy_call_{n}"]}
            peer = {"event": "file", "field": "content", "pattern": rf"\blegacy_call_{n}\("}
        else:
            definition = {"commands": [f"tool{n} deploy"]}
            peer = {"event": "bash", "field": "command", "pattern": rf"\btool{n}\s+deploy"}
        rules.append(gene(n + 1, f"Rule number {n}.", definition))
        shop.write(f".claude/hookify.rule-{n}.local.md", HOOKIFY_RULE.format(n=n, **peer))
    shop.install("http://127.0.0.1", rules, hosts=["claude"])


def payload_for(shop, on_write, hit, source=SOURCE):
    if not on_write:
        command = f"{COMMAND} && tool7 deploy" if hit else COMMAND
        return shop.payload("claude", "PreToolUse.Bash", tool_input={"command": command})
    payload = shop.payload("claude", "PostToolUse.Write.overwrite")
    content = source + ("legacy_call_7(1)\n" if hit else "x = 1\n")
    payload["tool_input"]["content"] = content
    payload["tool_response"] |= {"content": content, "originalFile": source}
    return payload


def measure(folder, hookify, work, count, runs):
    on_write, hit = work.startswith("write"), "no hit" not in work
    shop = Checkout(folder / "shop", folder / "home").create()
    write_rules(shop, count, on_write)
    script = hookify / "hooks" / ("posttooluse.py" if on_write else "pretooluse.py")
    commands = [shop.command("claude"), shlex.join([sys.executable, str(script)])]
    options = {"cwd": shop.root, "env": {"CLAUDE_PLUGIN_ROOT": str(hookify), "PATH": os.defpath}}
    for hits in True, False:  # Both must give the right answers, which also warms their bytecode.
        data = json.dumps(payload_for(shop, on_write, hits)).encode()
        for command in commands:
            output = run_timed(command, data, **options)[2]
            assert b"Rule number 7." in output if hits else output.strip() == b"{}", output
    source = SHORT_SOURCE if "short" in work else SOURCE
    data = json.dumps(payload_for(shop, on_write, hit, source)).encode()
    return side_by_side(commands, data, runs, options)


def beside_safety_net(folder, package):
    """Both hooks, the options to run them with, and a function from a command to their input."""
    shop = Checkout(folder / "shop", folder / "home").create()
    shop.install("http://127.0.0.1", mixed_guards(), hosts=["claude"])
    peer = [shutil.which("node"), f"{package}/dist/bin/cc-safety-net.js", "hook", "--claude-code"]
    options = {"cwd": shop.root, "env": {"HOME": str(folder), "PATH": os.defpath}}

    def data_for(line):
        payload = shop.payload("claude", "PreToolUse.Bash", tool_input={"command": line})
        return json.dumps(payload).encode()

    return [shop.command("claude"), shlex.join(peer)], options, data_for


def measure_safety_net(folder, package, line, is_denied, runs):
    commands, options, data_for = beside_safety_net(folder, package)
    for command in commands:
        output = run_timed(command, data_for(line), **options)[2]
        assert (b'"deny"' in output) == is_denied, output
    return side_by_side(commands, data_for(line), runs, options)


def report_own_commands(package, file):
    """Each is timed once, and counts if both let it pass."""
    lines = [json.loads(row) for row in file.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        commands, options, data_for = beside_safety_net(Path(folder).resolve(), package)
        rounds = [[run_timed(c, data_for(line), **options) for c in commands] for line in lines]
    passed = [pair for pair in rounds if not any(b'"deny"' in output for *_, output in pair)]
    ours, theirs = ([sample[0] for sample in samples] for samples in zip(*passed, strict=True))
    print(f"Both passed {len(passed)} of {len(lines)} commands.")
    for name, summary in ("Median", statistics.median), ("Mean", statistics.mean):
        ratio = summary(theirs) / summary(ours)
        print(f"{name}: {summary(ours):.0f} ms against {summary(theirs):.0f} ms, {ratio:.1f} times")


def side_by_side(commands, data, runs, options):
    rounds = [[run_timed(command, data, **options) for command in commands] for _ in range(runs)]
    return [medians(samples) for samples in zip(*rounds, strict=True)]


def report(work, count, peer, goal, how, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = how(Path(folder).resolve(), *arguments)
    cells = " | ".join(f"{clock:.0f} ({processor:.0f})" for clock, processor in (ours, theirs))
    print(f"| {work} | {count} | {peer} | {cells} | {theirs[0] / ours[0]:.1f} | {goal} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--hookify", type=os.path.abspath)
    parser.add_argument("--safety-net", type=os.path.abspath)
    parser.add_argument("--commands", type=Path, help="for cc-safety-net; a JSON string a line")
    parser.add_argument("--runs", type=int, default=40)
    options = parser.parse_args()
    print("| Work | Guards | Peer | GeneTree, ms (CPU) | Peer, ms (CPU) | Times faster | Goal |")
    print("|---|---|---|---|---|---|---|")
    for work, count, goal in CASES if options.hookify else ():
        arguments = Path(options.hookify), work, count, options.runs
        report(work, count, "hookify", goal, measure, *arguments)
    for work, line, goal in SAFETY_NET_CASES if options.safety_net else ():
        arguments = Path(options.safety_net), line, "denied" in work, options.runs
        report(work, 200, "cc-safety-net", goal, measure_safety_net, *arguments)
    if options.safety_net and options.commands:
        report_own_commands(options.safety_net, options.commands)


if __name__ == "__main__":
    main()
