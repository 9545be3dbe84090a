"""One spelling for the address of a git repository, shared by the server and the client."""

import os
import re

LONGEST_ADDRESS = 300
URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?([^/]*?)(?::\d+)?/([^?#]*)", re.IGNORECASE)
SCP_LIKE = re.compile(r"(?:[^/]*@)?([^/:]+):([^?#]*)")


def remote_address(location: str) -> str:
    """Such as `example.com/team/shop`, with no scheme, port or credentials. A path stays a path."""
    host, path = "", location
    if found := URL.match(location) or SCP_LIKE.match(location):
        host, path = found[1], f"/{found[2].lstrip('/')}"
    path = os.path.normpath(path).removesuffix(".git").rstrip("/")
    return path if path.startswith("/") and not host else f"{host}{path}".lower()
