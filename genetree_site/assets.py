"""Static files, versioned and compressed without a build step."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.gzip import gzip_page
from whitenoise.middleware import WhiteNoiseMiddleware


@cache
def _version(name: str) -> str:
    path = finders.find(name)
    if not path or not Path(path).is_file():
        return ""
    return f"?v={hashlib.sha256(Path(path).read_bytes()).hexdigest()[:12]}"


class VersionedStorage(StaticFilesStorage):
    def url(self, name: str | None) -> str:
        return super().url(name) + _version(name or "")


@gzip_page
def _compressed(request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
    return response


class StaticFiles(WhiteNoiseMiddleware):  # type: ignore[misc]
    def serve(self, static_file: Any, request: HttpRequest) -> HttpResponseBase:
        # Compression marks the tag as weak, and WhiteNoise compares tags letter by letter.
        if tag := request.META.get("HTTP_IF_NONE_MATCH"):
            request.META["HTTP_IF_NONE_MATCH"] = tag.removeprefix("W/")
        response: HttpResponseBase = super().serve(static_file, request)
        if "v" in request.GET:
            response["Cache-Control"] = "public, max-age=31536000, immutable"
        is_whole_text = response.status_code == 200 and request.path.endswith((".css", ".js"))
        return _compressed(request, response) if is_whole_text else response
