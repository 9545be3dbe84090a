"""Limits on how fast requests come, on their size, and on the shape of their JSON."""

import json
import math
import threading
import time
from collections import OrderedDict
from itertools import accumulate
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from ninja.parser import Parser

from learning.errors import GeneTreeError, InvalidInput, TooLarge

MAX_CALLERS = 10_000
MAX_URL = 16_000
_DEPTH_STEP = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_NOT_PUNCTUATION = bytes(set(range(256)) - set(b'"[]{},:'))


class LengthRequired(GeneTreeError):
    status = 411


class TooManyRequests(GeneTreeError):
    status = 429

    def __init__(self, per_minute: float, seconds: int) -> None:
        super().__init__(f"Over {per_minute:,.0f} requests a minute. Try again in {seconds} s.")
        self.seconds = seconds


class RateLimit:
    """A bucket for each caller, which holds a minute's requests and refills evenly.

    It lives in this process's memory, so it costs no query and works while the database is down.
    """

    def __init__(self, per_minute: float) -> None:
        self.per_minute = per_minute
        self._full_at: OrderedDict[object, float] = OrderedDict()
        self._lock = threading.Lock()

    def spend(self, caller: object, requests: int = 1) -> None:
        with self._lock:
            now = time.monotonic()
            full_at = max(self._full_at.get(caller, now), now) + requests * 60 / self.per_minute
            if full_at > now + 60.001:
                raise TooManyRequests(self.per_minute / requests, math.ceil(full_at - now - 60))
            self._full_at[caller] = full_at
            self._full_at.move_to_end(caller)
            if len(self._full_at) > MAX_CALLERS:
                self._full_at.popitem(last=False)


def too_large(limit: int) -> TooLarge:
    size = f"{limit >> 20:,} MiB" if limit >> 20 else f"{limit >> 10} KiB"
    return TooLarge(f"This request is larger than the limit of {size}.")


def require_body_within(request: HttpRequest, limit: int) -> None:
    length = request.META.get("CONTENT_LENGTH") or ""
    if length.isdecimal() and int(length) > limit:
        raise too_large(limit)
    if not length and "HTTP_TRANSFER_ENCODING" in request.META:
        raise LengthRequired("Send a Content-Length header. Only JSON requests can do without.")


def require_modest_json(body: bytes) -> None:
    """Measures JSON without building it, since a few megabytes of it can fill a gigabyte."""
    too_many = f"JSON can hold at most {settings.MAX_JSON_VALUES:,} keys and values."
    punctuation = body.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_PUNCTUATION)
    if punctuation.count(b'"') > 2 * settings.MAX_JSON_VALUES:
        raise TooLarge(too_many)
    # Most strings are empty by now, and dropping those spares an object for each.
    structure = b"".join(punctuation.replace(b'""', b"").split(b'"')[::2])
    if sum(map(structure.count, (b",", b":", b"[", b"{"))) > settings.MAX_JSON_VALUES:
        raise TooLarge(too_many)
    brackets = structure.translate(None, b",:")[: 2 * settings.MAX_JSON_VALUES]
    if max(accumulate(map(_DEPTH_STEP.__getitem__, brackets)), default=0) > settings.MAX_JSON_DEPTH:
        raise InvalidInput(f"JSON can be nested at most {settings.MAX_JSON_DEPTH} levels deep.")


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise InvalidInput(f"Every number must be finite, and {text[:30]} is not.")
    return number


class LimitedJsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        require_modest_json(request.body)
        try:
            return json.loads(
                request.body.decode("utf-8-sig"), parse_constant=_finite, parse_float=_finite
            )
        except ValueError as error:
            raise GeneTreeError(f"The body is not JSON in UTF-8: {error}") from None
