"""Grows one input at a time, to find one that costs more than its size, or is slow to refuse."""

import math
import time

SIZES = 3000, 30_000, 300_000, 3_000_000
# Ten times the input may cost this many times as much before it counts as worse than linear.
MOST_GROWTH = 20
# Below this, differences are noise.
NEGLIGIBLE_SECONDS = 0.15
SLOW_REFUSAL_SECONDS = 1
UNITS = "use a/b, not c.d: e@f=g {{h}}\n", "a", "a@"


def _shapes(each):
    """Functions from a size in bytes, roughly, to a value."""
    usual, in_body = each.usual, each.place[0] == "body"
    if isinstance(usual, list):
        yield "items", lambda size: usual[:1] * (size // (len(str(usual[:1])) + 1))
    elif isinstance(usual, dict):
        yield "keys", lambda size: usual | {f"k{n}": 1 for n in range(size // 10)}
    elif isinstance(usual, str) or usual is None or not in_body:
        for unit in UNITS if each.place[0] in ("body", "form", "file") else UNITS[:1]:
            yield repr(unit[:5]), lambda size, unit=unit: unit * (size // len(unit)) + "!"


def _cost(each, value):
    encoded, started = each.encoded(value), time.process_time()
    status = each.request.send(encoded).status_code
    return status, time.process_time() - started


def _fault(each, make):
    bound = math.inf
    for size in SIZES:
        status, seconds = _cost(each, make(size))
        if seconds > bound:  # The first use of anything is slow, so it is measured again.
            seconds = _cost(each, make(size))[1]
        if seconds > bound:
            return f"{size:,} bytes cost {seconds:.2f} s, over {bound:.2f} s"
        if status >= 400:
            return _slow_refusal(each, make)
        bound = max(MOST_GROWTH * seconds, NEGLIGIBLE_SECONDS)
    return ""


def _slow_refusal(each, make):
    if each.place[0] in ("query", "ids"):  # The URL's own limit refuses those.
        return ""
    seconds = _cost(each, make(SIZES[-1]))[1]
    return f"a refusal takes {seconds:.2f} s" * (seconds > SLOW_REFUSAL_SECONDS)


def size_faults(inputs):
    for each in inputs:
        for shape, make in _shapes(each):
            if fault := _fault(each, make):
                yield f"{each} ({shape}): {fault}"
