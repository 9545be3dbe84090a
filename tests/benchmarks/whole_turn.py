"""What all hooks of one Claude Code turn cost, in starts of a bare Python.

    python -m tests.benchmarks.whole_turn

The turn has 20 reads, 5 edits and 5 commands, under 200 guards of every kind, none of which hits.
Each hook that the installed matchers select is run, and the prompt and the end reach a real server.
The unit is `python -c pass` through a shell, with the hooks' interpreter, timed between the turns.
"""

import argparse
import json
import re
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

from genes.client.hosts.base import load_host
from genes.client.storage import cache
from tests.benchmarks.hook_speed import COMMAND, SOURCE, mixed_guards, run_timed
from tests.genes.client.team import Member
from tests.support.server import Server

GOALS = {"Read": 2, "Whole turn": 120}


def payloads(shop, number):
    """A turn's hook inputs. Each edit is made when its time has come."""
    yield shop.payload("claude", "UserPromptSubmit", prompt=f"Add a total for order {number}.")
    for n in range(20):
        read = {"file_path": str(shop.root / f"app/module_{n}.py")}
        for event in "PreToolUse", "PostToolUse":
            yield shop.payload("claude", f"{event}.Read", tool_input=read)
    for n in range(5):
        file = shop.root / f"app/module_{n}.py"
        before, line = file.read_text(), f"turn_{number} = 0\ndef total_0("
        edit = {"file_path": str(file), "old_string": "def total_0(", "new_string": line}
        yield shop.payload("claude", "PreToolUse.Edit", tool_input=edit)
        file.write_text(before.replace("def total_0(", line))
        result = {"originalFile": before}
        yield shop.payload("claude", "PostToolUse.Edit", tool_input=edit, tool_response=result)
        for event in "PreToolUse", "PostToolUse":
            yield shop.payload("claude", f"{event}.Bash", tool_input={"command": COMMAND})
    yield shop.payload("claude", "Stop")


def one_turn(shop, number):
    """Milliseconds for each tool call, the prompt, the end and all of them."""
    command, matchers, times = shop.command("claude"), load_host("claude").events, {}
    for payload in payloads(shop, number):
        event, tool = payload["hook_event_name"], payload.get("tool_name")
        if not tool or re.search(matchers[event], tool):
            clock, _, output = run_timed(command, json.dumps(payload).encode(), cwd=shop.root)
            assert output == b"{}" or not number, output
            times[tool or event] = times.get(tool or event, 0) + clock
    calls = {"Read": 20, "Edit": 5, "Bash": 5}
    bare = [run_timed(shlex.join([sys.executable, "-c", "pass"]))[0] for _ in range(10)]
    each = {name: total / calls.get(name, 1) for name, total in times.items()}
    return each | {"Whole turn": sum(times.values()), "Bare Python": statistics.median(bare)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=10)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder) / "server") as server:
        shop = Member(server, Path(folder).resolve() / "bench" / "shop", server.token)
        shop.create({f"app/module_{n}.py": SOURCE for n in range(20)}).connect()
        shop.cache(mixed_guards(), etag=cache.load_view(shop.connection)["etag"])
        turns = [one_turn(shop, number) for number in range(runs + 1)][1:]
    times = {name: statistics.median(turn[name] for turn in turns) for name in turns[0]}
    print("| Hooks of | ms | Bare starts | Goal |\n|---|---|---|---|")
    for name, clock in times.items():
        starts = clock / times["Bare Python"]
        print(f"| {name} | {clock:.0f} | {starts:.1f} | {GOALS.get(name, '')} |")


if __name__ == "__main__":
    main()
