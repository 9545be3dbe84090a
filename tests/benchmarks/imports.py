"""Importing ledgers into a running server: python -m tests.benchmarks.imports [--peer CHECKOUT]"""

import argparse
import csv
import json
import os
import random
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import count, product
from pathlib import Path
from statistics import median

import psutil

from tests.benchmarks.banking77 import signed_in
from tests.support.server import PYTHON, Server
from tests.support.services import Postgres, create_database

WORDS = ["card", "refund", "transfer", "late", "blocked", "where", "my", "is", "fee", "account"]
FORMATS = ["csv", "jsonl"]
PAGES = [
    "",
    "experiences/",
    "experiences/?kind=negative",
    "experiences/?source=chat&until=2026-02-01",
    "experiences/?source=chat&kind=negative",
    "experiences/?metadata=plan=none",
    "rewards/",
    "rewards/?objective=rare",
    "rewards/?objective=rare&source=chat",
    "rewards/?experience=e7",
    "imports/",
]


def records(rows, has_ids):
    chance, first = random.Random(1), datetime(2026, 1, 1, tzinfo=UTC)
    for n in range(rows):
        yield {
            **({"id": f"e{n}"} if has_ids else {}),
            "time": (first + timedelta(days=360) * (n / rows)).isoformat(),
            "input": " ".join(chance.choices(WORDS, k=14)),
            **dict(zip(["output", "expected"], chance.choices(WORDS, k=2), strict=True)),
            "source": chance.choice(["chat", "mail"]),
            "metadata": {"plan": "pro"},
            "reward": round(chance.uniform(-1, 1), 2),
            "objective": "csat",
        }


def write_file(path, rows, has_ids=True):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        for n, row in enumerate(records(rows, has_ids)):
            if path.suffix == ".jsonl":
                file.write(f"{json.dumps(row)}\n")
            else:
                cells = (row | {"metadata": json.dumps(row["metadata"])}).values()
                writer.writerows([cells] if n else [row, cells])


def timed(call):
    started = time.perf_counter()
    call().raise_for_status()
    return time.perf_counter() - started


def measure_import(server, file):
    """Another project writes all the while, as corrections would."""
    command = [*server.program, "import", "big", "t", "experiences", file]
    watched, waits, peaks = server.processes(), [], Counter()
    started, cpu_before = time.perf_counter(), cpu_of(watched)
    importer = psutil.Popen(command, env=server.env, cwd=server.home, stdout=subprocess.DEVNULL)
    for tick in count():
        if (ended := os.wait4(importer.pid, os.WNOHANG))[0]:
            break
        if tick % 10 == 0:
            peaks |= {process: process.memory_info().rss >> 20 for process in [*watched, importer]}
            path = "/projects/other/targets/t/rewards"
            waits.append(timed(lambda path=path: server.api.post(path, json={"value": 1})))
        time.sleep(0.025)
    seconds, (_, status, usage) = time.perf_counter() - started, ended
    assert status == 0
    cpu = cpu_of(watched) - cpu_before + Counter({importer: usage.ru_utime + usage.ru_stime})
    # The command does the work itself, unless a worker claims it first.
    [(busiest, _)] = cpu.most_common(1)
    print(
        f"{seconds:.2f} s ({cpu.total():.2f} s of GeneTree's CPU); the importing process "
        f"{peaks[busiest]} MB, the largest {max(peaks.values())} MB; another project's write: "
        f"median {median(waits) * 1000:.0f} ms, worst {max(waits) * 1000:.0f} ms",
        flush=True,
    )
    return seconds


def cpu_of(processes):
    return Counter({process: sum(process.cpu_times()[:2]) for process in processes})


def measure_pages(server):
    browser = signed_in(server)
    for page in PAGES:
        times = [timed(lambda page=page: browser.get(f"/p/big/targets/t/{page}")) for _ in range(7)]
        print(f"  {median(times) * 1000:5.0f} ms  /{page}")


def on_fresh_server(interpreter, postgres, file, with_pages=False):
    url = create_database(postgres.url) if postgres else ""
    with (
        tempfile.TemporaryDirectory() as home,
        Server(home, interpreter=interpreter, DATABASE_URL=url) as server,
    ):
        for slug in "big", "other":
            server.add_project(slug)
            server.api.post(f"/projects/{slug}/targets", json={"name": "t", "kind": "prompt"})
        seconds = measure_import(server, file)
        if with_pages:
            measure_pages(server)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="a checkout of version 0.1.0, with its .venv")
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000])
    parser.add_argument("--formats", choices=FORMATS, nargs="+", default=FORMATS)
    parser.add_argument("--no-ids", action="store_true", help="leave out the id column")
    parser.add_argument("--postgres", action="store_true", help="on a scratch PostgreSQL")
    parser.add_argument("--pages", action="store_true", help="then time the ledgers' pages")
    given = parser.parse_args()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        postgres = stack.enter_context(Postgres()) if given.postgres else None
        for rows, suffix in product(given.rows, given.formats):
            write_file(file := Path(folder, f"ledger.{suffix}"), rows, not given.no_ids)
            print(f"{rows:,} experiences with rewards, {file.stat().st_size >> 20} MB of {suffix}")
            print("  GeneTree: ", end="")
            ours = on_fresh_server(PYTHON, postgres, file, given.pages)
            if given.peer:
                print("  The peer: ", end="")
                theirs = on_fresh_server(given.peer.absolute() / ".venv/bin/python", postgres, file)
                print(f"  {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
