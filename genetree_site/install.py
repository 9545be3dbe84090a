"""What the server's commands need of an install: sound settings, its database, and an admin."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.contrib.auth.models import User
from django.db import Error, connection

from genetree_site import schema
from learning.accounts import links
from learning.accounts.notices import notify
from learning.errors import GeneTreeError, InvalidInput, NotFound
from learning.outbound import is_web_address

FIRST_ADMIN = "admin"
PLACEHOLDER_WORDS = ("changeme", "change-me", "change_me", "insecure", "placeholder", "example")


def require_sound_settings() -> None:
    if settings.PUBLIC_URL.startswith("https") and not settings.TRUSTED_PROXIES:
        raise GeneTreeError(
            "GENETREE_PUBLIC_URL is https, so set GENETREE_TRUSTED_PROXIES to the address of the "
            "proxy that ends TLS, such as 127.0.0.1."
        )
    if settings.OIDC_ISSUER and not settings.OIDC_CLIENT_ID:
        raise GeneTreeError("GENETREE_OIDC_ISSUER is set, so set GENETREE_OIDC_CLIENT_ID too.")
    if settings.OIDC_ISSUER and not (settings.OIDC_ALLOWED_GROUPS or settings.OIDC_ALLOWED_DOMAINS):
        raise GeneTreeError(
            "Say whom single sign-on admits: set GENETREE_OIDC_ALLOWED_GROUPS or "
            "GENETREE_OIDC_ALLOWED_DOMAINS."
        )
    if settings.NOTIFICATION_WEBHOOK and not is_web_address(settings.NOTIFICATION_WEBHOOK):
        raise GeneTreeError("GENETREE_NOTIFICATION_WEBHOOK must be an http:// or https:// URL.")
    secret = settings.SECRET_KEY
    if (
        len(secret) < 50
        or len(set(secret)) < 10
        or any(word in secret.lower() for word in PLACEHOLDER_WORDS)
    ):
        raise GeneTreeError(
            "GENETREE_SECRET_KEY is a placeholder or shorter than 50 characters. Unset it to have "
            "one generated, or set it to the output of: openssl rand -hex 32"
        )


@contextmanager
def sole_use_of_home() -> Iterator[None]:
    with (settings.SERVER_HOME / "serve.lock").open("w") as lock:
        # The children of a server that was just killed hold the lock for a moment longer.
        for _ in range(20):
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.1)
        else:
            raise GeneTreeError(
                f"{settings.SERVER_HOME.parent} is already being served, at "
                f"{links.absolute_url('/')}. Stop that server, or set another GENETREE_HOME."
            )
        yield


@contextmanager
def database() -> Iterator[None]:
    """Lets a command report the database's failures in one line."""
    try:
        yield
    except Error as error:
        cause = str(error).strip().partition("\n")[0]
        name = connection.settings_dict["NAME"]
        raise GeneTreeError(f"Cannot use the database {name}: {cause}") from error
    except UnicodeEncodeError:
        raise InvalidInput("An argument is not valid UTF-8.") from None
    finally:
        connection.close()


def prepare_database(*, upgrade: bool) -> None:
    schema.migrate(upgrade=upgrade)
    if not User.objects.exists():
        with schema.exclusive_transaction():
            if not User.objects.exists():
                User.objects.create_superuser(FIRST_ADMIN, password=None)


def first_admin() -> User | None:
    return User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()


@contextmanager
def installed() -> Iterator[None]:
    """For commands that may run before the first `genetree serve`."""
    with database():
        prepare_database(upgrade=False)
        yield


def find_account(username: str | None) -> User:
    """The first admin, unless another is named."""
    if username is None:
        if admin := first_admin():
            return admin
        raise NotFound("No admin is active. Make one with: genetree manage createsuperuser")
    if person := User.objects.filter(username=username, is_active=True).first():
        return person
    raise NotFound(f"There is no active account named {username!r}.")


def borrow_account(username: str | None, made: str) -> User:
    """The first admin is the operator's own. Anyone else is told what was made in their name."""
    person = find_account(username)
    if person != first_admin():
        notify([person], f"The server's operator made {made} for your account.")
    return person
