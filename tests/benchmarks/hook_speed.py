"""Whole-process time of the per-tool hooks, beside the hookify plugin with the same rules.

    python -m tests.benchmarks.hook_speed PATH/TO/claude-plugins-official/plugins/hookify

Both run through a shell, as hosts run them, with the same interpreter and warm bytecode.
Every rule applies to the action in hand, so neither side can skip any by its event.
Processor time leaves out the guard engine's worker, which runs only on a hit; the clock has it.
"""

import argparse
import json
import os
import resource
import shlex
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
    ("write, structural hit", 200, 1),
]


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


def payload_for(shop, on_write, hit):
    if not on_write:
        command = f"{COMMAND} && tool7 deploy" if hit else COMMAND
        return shop.payload("claude", "PreToolUse.Bash", tool_input={"command": command})
    payload = shop.payload("claude", "PostToolUse.Write.overwrite")
    content = SOURCE + ("legacy_call_7(1)\n" if hit else "x = 1\n")
    payload["tool_input"]["content"] = content
    payload["tool_response"] |= {"content": content, "originalFile": SOURCE}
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
    data = json.dumps(payload_for(shop, on_write, hit)).encode()
    rounds = [[run_timed(command, data, **options) for command in commands] for _ in range(runs)]
    return [medians(samples) for samples in zip(*rounds, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("hookify", type=Path)
    parser.add_argument("--runs", type=int, default=40)
    options = parser.parse_args()
    print("| Work | Guards | GeneTree, ms (CPU) | hookify, ms (CPU) | Times faster | Goal |")
    print("|---|---|---|---|---|---|")
    for work, count, goal in CASES:
        with tempfile.TemporaryDirectory() as folder:
            peer = options.hookify.resolve()
            ours, theirs = measure(Path(folder).resolve(), peer, work, count, options.runs)
        cells = [f"{clock:.0f} ({processor:.0f})" for clock, processor in (ours, theirs)]
        print(f"| {work} | {count} | {' | '.join(cells)} | {theirs[0] / ours[0]:.1f} | {goal} |")


if __name__ == "__main__":
    main()
