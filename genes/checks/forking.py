"""Shares out work among forked processes. Importing `multiprocessing` would take longer than a
scan of a small repository does."""

import _thread
import gc
import marshal
import os
import select
from collections.abc import Callable
from io import BytesIO
from typing import Any

MAX_PROCESSES = 12
# A job's number is one byte in a pipe that all processes read from.
MAX_JOBS = 256


def run_forked(job: Callable[[int], Any], count: int) -> dict[int, Any]:
    """The plain data that each job returned, by its number.

    A job that raised or ended its process is missing. So are all, where forking is not safe.
    """
    if not hasattr(os, "fork") or _thread._count():
        return {}
    jobs, queue = os.pipe()
    os.write(queue, bytes(range(count)))
    os.close(queue)
    gc.freeze()  # Or a collection in each process would copy all of the memory.
    children = dict(_fork(job, jobs) for _ in range(min(os.cpu_count() or 1, MAX_PROCESSES, count)))
    gc.unfreeze()
    os.close(jobs)
    outputs = _read_all(list(children))
    for pid in children.values():
        os.waitpid(pid, 0)
    return {number: result for output in outputs for number, result in _decoded(output)}


def _fork(job: Callable[[int], Any], jobs: int) -> tuple[int, int]:
    """The pipe that its results come from, and its id."""
    reads, writes = os.pipe()
    if pid := os.fork():
        os.close(writes)
        return reads, pid
    try:
        os.close(reads)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        with open(writes, "wb") as results:
            while number := os.read(jobs, 1):
                results.write(marshal.dumps((number[0], job(number[0]))))
                results.flush()
    finally:
        os._exit(0)


def _read_all(pipes: list[int]) -> list[bytearray]:
    outputs = {pipe: bytearray() for pipe in pipes}
    while pipes:
        for pipe in select.select(pipes, [], [])[0]:
            if data := os.read(pipe, 1 << 16):
                outputs[pipe] += data
            else:
                pipes.remove(pipe)
                os.close(pipe)
    return list(outputs.values())


def _decoded(output: bytearray) -> list[tuple[int, Any]]:
    results, stream = [], BytesIO(output)
    try:
        while True:
            results.append(marshal.load(stream))
    except EOFError:
        return results
