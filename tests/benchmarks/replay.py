"""Times the third gate's scan and replay on a made-up bare repository.

    python -m tests.benchmarks.replay [--files 5000] [--commits 200]

Files are copies of the installed Django's Python source. Each commit edits eight of them.
"""

import argparse
import random
import subprocess
import tempfile
import time
from itertools import cycle
from pathlib import Path

import django

from genes.checks.compiled import compile_checks
from genes.checks.repository import replay_commits, scan_committed

GUARDS = {
    "calls": {"languages": "python", "calls": "print"},
    "a common pattern": {"languages": "python", "pattern": "$A == None"},
    "line length": {"max_line_length": 100},
    "changes together": {"paths": "p1/", "changes_with": "p2/"},
}


def make_repository(root, file_count, commit_count):
    sources = cycle(sorted(Path(django.__file__).parent.rglob("*.py")))
    files = {f"p{n % 50}/m{n}.py": next(sources).read_bytes() for n in range(file_count)}
    chance, stream = random.Random(1), []
    for number in range(commit_count + 1):
        stream.append(
            b"commit refs/heads/main\ncommitter A <a@example.com> 1 +0000\ndata 4\nWork\n"
        )
        for path in chance.sample(list(files), 8) if number else files:
            files[path] += b"print(%d)\n" % number if chance.random() < 0.02 else b"a = 1\n"
            stream.append(b"M 644 inline %b\ndata %d\n" % (path.encode(), len(files[path])))
            stream.append(files[path])
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", root], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=b"".join(stream), check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--commits", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        make_repository(root, options.files, options.commits)
        for name, guard in GUARDS.items():
            compiled, start = compile_checks({1: guard}), time.perf_counter()
            replay = replay_commits(root, compiled, options.commits)
            middle = time.perf_counter()
            scan = scan_committed(root, compiled)
            print(
                f"{name:17} replay {middle - start:5.2f} s ({len(replay.hits)} of {replay.commits} "
                f"commits hit), scan {time.perf_counter() - middle:5.2f} s ({len(scan.hits)} hits)"
            )


if __name__ == "__main__":
    main()
