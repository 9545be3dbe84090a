"""Importing large ledgers into a running server: python -m tests.benchmarks.imports"""

import argparse
import csv
import os
import random
import subprocess
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import psutil

from tests.benchmarks.banking77 import signed_in
from tests.support.server import GENETREE, Server

WORDS = ["card", "refund", "transfer", "late", "blocked", "where", "my", "is", "fee", "account"]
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


def write_file(path, rows):
    chance, first = random.Random(1), datetime(2026, 1, 1, tzinfo=UTC)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        file.write("id,time,input,output,expected,source,metadata,reward,objective\r\n")
        for n in range(rows):
            when = first + timedelta(days=360) * (n / rows)
            texts = [" ".join(chance.choices(WORDS, k=14)), *chance.choices(WORDS, k=2)]
            origin = [chance.choice(["chat", "mail"]), '{"plan": "pro"}']
            reward = [round(chance.uniform(-1, 1), 2), "csat"]
            writer.writerow([f"e{n}", when.isoformat(), *texts, *origin, *reward])


def timed(call):
    started = time.perf_counter()
    call().raise_for_status()
    return time.perf_counter() - started


def measure_import(server, file):
    """Another project writes all the while, as corrections would."""
    command = [*GENETREE, "import", "big", "t", "experiences", file]
    watched, waits, peak = server.processes(), [], 0
    started, cpu_before = time.perf_counter(), cpu_of(watched)
    importer = psutil.Popen(command, env=server.env, stdout=subprocess.DEVNULL)
    while not (ended := os.wait4(importer.pid, os.WNOHANG))[0]:
        peak = max(peak, *(process.memory_info().rss for process in [*watched, importer]))
        waits.append(
            timed(lambda: server.api.post("/projects/other/targets/t/rewards", json={"value": 1}))
        )
        time.sleep(0.25)
    assert ended[1] == 0
    cpu = cpu_of(watched) - cpu_before + ended[2].ru_utime + ended[2].ru_stime
    seconds, usual, worst = time.perf_counter() - started, median(waits), max(waits)
    print(f"  {seconds:.1f} s ({cpu:.1f} s of CPU); largest process {peak >> 20} MB")
    print(f"  another project's write: median {usual * 1000:.0f} ms, worst {worst * 1000:.0f} ms")


def cpu_of(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def measure_pages(server):
    browser = signed_in(server)
    for page in PAGES:
        times = [timed(lambda page=page: browser.get(f"/p/big/targets/t/{page}")) for _ in range(7)]
        print(f"  {median(times) * 1000:5.0f} ms  /{page}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument(
        "--database-url", default="", help="an empty PostgreSQL database; give one size"
    )
    given = parser.parse_args()
    for rows in given.rows:
        with (
            tempfile.TemporaryDirectory() as home,
            Server(home, DATABASE_URL=given.database_url) as server,
        ):
            for slug in "big", "other":
                server.add_project(slug)
                server.api.post(f"/projects/{slug}/targets", json={"name": "t", "kind": "prompt"})
            file = Path(home, "ledger.csv")
            write_file(file, rows)
            print(f"{rows:,} experiences with rewards, {file.stat().st_size >> 20} MB", flush=True)
            measure_import(server, file)
            measure_pages(server)


if __name__ == "__main__":
    main()
