"""What the prompt and end-of-turn hooks add to `git status`, in a large checkout.

    python -m tests.benchmarks.turn_speed

A real server holds the guards. Each turn changes ten Python files behind the hooks' back, as a
shell command would. They have 500 lines each. In the worst case each already breaks a guard, so
that both of its versions have to be parsed; otherwise none mentions what a guard looks for.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from tests.benchmarks.hook_speed import SOURCE, medians, run_timed
from tests.genes.client.team import PRINT_RULE, Member
from tests.support.server import Server

CHANGED = 10


def path_of(number):
    return f"package_{number // 100}/module_{number % 100}.py"


def build(server, root, count):
    files = {path_of(n): f"value = {n % 100}\n" for n in range(count)}
    files |= {path_of(n): SOURCE for n in range(CHANGED)}
    shop = Member(server, root, server.token).create(files)
    shop.connect()
    for rule in PRINT_RULE, "never run git push --force":
        shop.run("teach", rule)
    time.sleep(2)  # git rereads files that are as new as its index.
    shop.git("status")
    return shop


def one_turn(shop, number, old):
    def hook(name, **changes):
        data = json.dumps(shop.payload("claude", name, **changes)).encode()
        return run_timed(shop.command("claude"), data, cwd=shop.root)

    prompt = hook("UserPromptSubmit", prompt=f"Add a total for order {number}.")
    assert b"failed" not in prompt[2], prompt
    for n in range(CHANGED):
        shop.write(path_of(n), f"{old}{SOURCE}turn = {number}\n")
    time.sleep(0.5)
    status = run_timed("git status", cwd=shop.root)
    end = hook("Stop")
    assert b"need a fix" not in end[2] or not number, end
    time.sleep(0.5)  # Lets the server finish its review of the turn.
    return status, prompt, end


def measure(shop, runs, old):
    turns = [one_turn(shop, number, old) for number in range(runs + 1)][1:]
    return [medians(samples) for samples in zip(*turns, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--runs", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder) / "server") as server:
        shop = build(server, Path(folder).resolve() / "bench" / "shop", options.files)
        status, prompt, end = measure(shop, options.runs, "")
        worst = measure(shop, options.runs, "print('old')\n")[2]
    hooks = {"Prompt hook": prompt, "End-of-turn hook": end, "The same, worst case": worst}
    print("| Work | ms (CPU) | Over `git status` | Goal |\n|---|---|---|---|")
    print(f"| `git status`, {options.files:,} files | {status[0]:.0f} ({status[1]:.0f}) | | |")
    for name, (clock, processor) in hooks.items():
        print(f"| {name} | {clock:.0f} ({processor:.0f}) | {clock - status[0]:.0f} | 150 |")


if __name__ == "__main__":
    main()
