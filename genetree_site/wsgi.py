import os
from collections.abc import Iterable
from io import BytesIO
from wsgiref.types import InputStream, StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "genetree_site.settings")

_django = get_wsgi_application()


class _WholeBody:
    """Granian ends a body quietly when its sender goes away, and half a file must not pass as one.

    Django never asks for more than the stated length, so a short answer means that it broke off.
    """

    def __init__(self, stream: InputStream) -> None:
        self.stream = stream

    def read(self, size: int) -> bytes:
        parts = []
        while size > 0:
            parts.append(self.stream.read(size))
            if not parts[-1]:
                raise ConnectionResetError("The upload broke off before its end.")
            size -= len(parts[-1])
        return b"".join(parts)

    def readline(self, size: int) -> bytes:
        line = b""
        while len(line) < size and not line.endswith(b"\n"):
            line += self.read(1)
        return line


def _may_come_in_chunks(environ: WSGIEnvironment) -> bool:
    """Nothing shows that chunks broke off, except that half a JSON document does not parse."""
    is_json = environ.get("CONTENT_TYPE", "").startswith("application/json")
    return bool(is_json) and not environ["PATH_INFO"].endswith("/imports")


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    if environ.get("CONTENT_LENGTH"):
        environ["wsgi.input"] = _WholeBody(environ["wsgi.input"])
    elif "HTTP_TRANSFER_ENCODING" in environ and _may_come_in_chunks(environ):
        # Node.js sends bodies this way by default, and Django would take them for empty.
        body = environ["wsgi.input"].read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        environ |= {"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
    return _django(environ, start_response)
