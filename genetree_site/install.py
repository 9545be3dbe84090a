"""Checking an install, and bringing its database to the state that the code expects."""

import fcntl
import itertools
import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import Error, connection
from django.db.backends.utils import CursorWrapper
from django.db.migrations.executor import MigrationExecutor

from learning.accounts import links
from learning.accounts.notices import notify
from learning.errors import GeneTreeError, NotFound

logger = logging.getLogger(__name__)

FIRST_ADMIN = "admin"
MIGRATION_LOCK = 0x47656E66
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
    finally:
        connection.close()


@contextmanager
def _alone() -> Iterator[None]:
    """Servers that start together, on one machine or several, migrate one after another."""
    if connection.vendor == "sqlite":
        with (settings.SERVER_HOME / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    else:
        # PgBouncer keeps a server's connection for one transaction only, so the lock is held by
        # one. Migrations commit as they go, so it is on a connection of its own.
        with closing(connection.copy()) as holder, holder.cursor() as cursor:
            _await_lock(cursor)
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


def _await_lock(cursor: CursorWrapper) -> None:
    """Those who wait hold no transaction open, or they could use up a pooler's connections."""
    for attempt in itertools.count(1):
        cursor.execute("BEGIN")
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        if cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [MIGRATION_LOCK]).fetchone()[0]:
            return
        cursor.execute("ROLLBACK")
        if attempt % 100 == 20:
            logger.warning("Waiting for another GeneTree to finish migrating the database.")
        time.sleep(0.1)


def checked_executor() -> MigrationExecutor:
    """Refuses a database that this code must not touch."""
    executor = MigrationExecutor(connection)
    applied = set(executor.loader.applied_migrations)
    if not any(app == "learning" for app, _ in applied):
        # Developers often have another project's DATABASE_URL exported.
        ours = {"django_migrations", *connection.introspection.django_table_names()}
        if foreign := sorted(set(connection.introspection.table_names()) - ours):
            raise GeneTreeError(
                f"DATABASE_URL names another application's database (it has the table "
                f"{foreign[0]}). Unset it, or name an empty database."
            )
    if unknown := sorted(applied - set(executor.loader.disk_migrations)):
        raise GeneTreeError(
            f"The database is newer than this GeneTree (it has {'.'.join(unknown[0])}). "
            "Upgrade GeneTree, or restore a backup from before the upgrade."
        )
    return executor


def _create_tables(executor: MigrationExecutor) -> None:
    """Goes straight to where the migrations lead, because replaying them takes many seconds."""
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        editor.create_model(executor.recorder.Migration)
        executor.recorder.migration_qs.bulk_create(
            executor.recorder.Migration(app=app, name=name)
            for app, name in executor.loader.disk_migrations
        )


def migrate(*, upgrade: bool) -> None:
    """Creates the tables of a new install. Those of an older one change only with `upgrade`."""
    with _alone():
        executor = checked_executor()
        if not connection.introspection.table_names():
            _create_tables(executor)
        elif not upgrade:
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                raise GeneTreeError(
                    "The database is older than this GeneTree. Run genetree serve to upgrade it."
                )
            return
        # Even with nothing to apply, this lays the permissions and the triggers.
        call_command("migrate", verbosity=0, interactive=False)


def create_first_admin() -> None:
    with _alone():
        if not User.objects.exists():
            User.objects.create_superuser(FIRST_ADMIN, password=None)


def first_admin() -> User | None:
    return User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()


@contextmanager
def installed() -> Iterator[None]:
    """For commands that may run before the first `genetree serve`."""
    with database():
        migrate(upgrade=False)
        create_first_admin()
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
