"""Checking an install, and bringing its database to the state that the code expects."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor

from learning.errors import GeneTreeError

FIRST_ADMIN = "admin"
MIGRATION_LOCK = 0x47656E65
PLACEHOLDER_WORDS = ("changeme", "change-me", "change_me", "insecure", "placeholder", "example")


def require_real_secret() -> None:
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
def database() -> Iterator[None]:
    """Lets a command report the database's failures in one line."""
    # A pool would hide the cause behind a timeout, and its threads would not survive a fork.
    options = connection.settings_dict["OPTIONS"]
    pool = options.pop("pool", None)
    try:
        yield
    except Error as error:
        cause = str(error).strip().partition("\n")[0]
        name = connection.settings_dict["NAME"]
        raise GeneTreeError(f"Cannot use the database {name}: {cause}") from error
    finally:
        connection.close()
        if pool:
            options["pool"] = pool


@contextmanager
def _alone() -> Iterator[None]:
    """Servers that start together, on one machine or several, migrate one after another."""
    if connection.vendor == "sqlite":
        with (settings.SERVER_HOME / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    else:
        with connection.cursor() as cursor:
            # Held until `database` closes the connection.
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        yield


def applied_migrations() -> list[str]:
    applied = MigrationExecutor(connection).loader.applied_migrations
    return sorted(f"{app}.{name}" for app, name in applied)


def migrate(*, upgrade: bool) -> None:
    """Creates the tables of a new install. Those of an older one change only with `upgrade`."""
    with _alone():
        executor = MigrationExecutor(connection)
        applied, graph = executor.loader.applied_migrations, executor.loader.graph
        if unknown := sorted(set(applied) - set(executor.loader.disk_migrations)):
            raise GeneTreeError(
                f"The database is newer than this GeneTree (it has {'.'.join(unknown[0])}). "
                "Upgrade GeneTree, or restore a backup from before the upgrade."
            )
        if upgrade or not applied:
            call_command("migrate", verbosity=0, interactive=False)
        elif executor.migration_plan(graph.leaf_nodes()):
            raise GeneTreeError(
                "The database is older than this GeneTree. Run genetree serve to upgrade it."
            )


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
