"""Reading settings from the environment, with a plain message for each bad value."""

import os
import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import environ

from learning.errors import GeneTreeError

_variables = environ.FileAwareMapping()


def text(name: str, default: str = "") -> str:
    """Also read from the file that NAME_FILE names, which usually ends in a line break."""
    return str(_variables.get(name, "")).strip() or default


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def names(name: str) -> list[str]:
    """Separated by commas alone, since a name can hold spaces."""
    return [part.strip() for part in text(name).split(",") if part.strip()]


def number(name: str, default: float) -> float:
    with suppress(ValueError):
        if 0 < (value := float(text(name, str(default)))) <= 10**9:
            return value
    raise GeneTreeError(f"{name} must be a number above 0, up to a billion, not {text(name)!r}.")


def choice(name: str, options: tuple[str, ...], default: str) -> str:
    if (value := text(name, default).lower()) in options:
        return value
    raise GeneTreeError(f"{name} must be one of {', '.join(options)}, not {value!r}.")


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(word, strict=False) for word in words(name)]
    except ValueError as error:
        raise GeneTreeError(f"{name} lists addresses or networks: {error}.") from None


def origin(name: str) -> SplitResult:
    with suppress(ValueError):
        url = urlsplit(text(name).rstrip("/").lower())
        is_web = url.scheme in ("http", "https") and url.hostname and url.port != 0
        if not text(name) or (is_web and not (url.path or url.query or url.fragment)):
            return url
    raise GeneTreeError(f"{name} is a scheme and a host, such as https://genetree.example.com.")


def secure_url(name: str) -> str:
    with suppress(ValueError):
        url = urlsplit(text(name))
        is_local = url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1")
        if not text(name) or is_local or (url.scheme == "https" and url.hostname):
            return text(name)
    raise GeneTreeError(f"{name} must be an https URL.")


def _parsed(name: str, url: str, parse: Callable[[str], Any]) -> Any:
    try:
        return parse(url)
    except ValueError:
        # The parser's own message would quote part of the password.
        raise GeneTreeError(
            f"{name} is not a valid URL. In a password, write / as %2F, ? as %3F and @ as %40."
        ) from None


def email(name: str) -> dict[str, Any]:
    if not text(name).startswith(("smtp://", "smtp+tls://", "smtp+ssl://", "smtps://")):
        raise GeneTreeError(f"{name} must start with smtp://, smtp+tls:// or smtp+ssl://.")
    return dict(_parsed(name, text(name), environ.Env.email_url_config))


def broker(name: str) -> str:
    url = text(name)
    if url and not url.startswith(("redis://", "rediss://", "redis+socket://")):
        raise GeneTreeError(f"{name} must start with redis:// or rediss://. Unset it to use files.")
    _parsed(name, url, lambda url: urlsplit(url).port)
    return url


def stored_secret(path: Path) -> str:
    if not path.exists():
        # Linking a finished file lets processes that start together agree on one secret.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_hex(48))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text()


def database(url: str, default_file: Path) -> dict[str, Any]:
    if url and not url.startswith(("postgres://", "postgresql://", "sqlite:///")):
        raise GeneTreeError(
            "DATABASE_URL must start with postgres:// or sqlite:///. Unset it to use SQLite."
        )
    sqlite = "django.db.backends.sqlite3"
    config: dict[str, Any] = {"ENGINE": sqlite, "NAME": str(default_file)}
    if url:
        config = _parsed("DATABASE_URL", url, environ.Env.db_url_config)
    # Each thread keeps its connection. Unlike a pool, that fails at once while PostgreSQL is down,
    # and works again as soon as it is back.
    config |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
    if config["ENGINE"] == sqlite:
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
        config["OPTIONS"] = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": pragmas,
        }
    else:
        config.setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
        # Behind PgBouncer, a cursor does not outlast its transaction.
        config["DISABLE_SERVER_SIDE_CURSORS"] = True
    return config
