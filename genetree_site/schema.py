"""Bringing the database's tables to the state that the code expects."""

import fcntl
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.commands import migrate as django_migrate
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from learning import immutability
from learning.errors import GeneTreeError

logger = logging.getLogger(__name__)

MIGRATION_LOCK = 0x47656E66

Migration = tuple[str, str]


@contextmanager
def exclusive_transaction() -> Iterator[None]:
    """Servers that start together, on one machine or several, go through it one after another.

    Django commits each migration apart, and may record one only after that. A crash in between
    would leave a database that neither the old code nor the new can use.
    """
    if connection.vendor == "sqlite":
        # A transaction alone would give up on a migration that outlasts its time-out.
        with (settings.SERVER_HOME / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # Altering a table needs foreign keys off, which no transaction can switch.
            with connection.constraint_checks_disabled(), transaction.atomic():
                yield
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [MIGRATION_LOCK])
            if not cursor.fetchone()[0]:
                logger.warning("Waiting for another GeneTree to finish migrating the database.")
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [MIGRATION_LOCK])
            yield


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


def create_tables(models: Iterable[type[Model]], migrations: Iterable[Migration]) -> None:
    """Goes straight to where the migrations lead, because replaying them takes many seconds."""
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in models:
            if model._meta.can_migrate(connection) and not model._meta.auto_created:
                editor.create_model(model)
    recorder.migration_qs.bulk_create(
        recorder.Migration(app=app, name=name) for app, name in migrations
    )


class _Migrate(django_migrate.Command):
    def migration_progress_callback(self, action: str, *_: Any, **__: Any) -> None:
        # PostgreSQL alters no table whose changed rows still await their checks.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()


def apply_migrations() -> None:
    """Even with nothing to apply, this lays the permissions and the triggers."""
    call_command(_Migrate(), verbosity=0, interactive=False)


def _is_behind(executor: MigrationExecutor) -> bool:
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate(*, upgrade: bool) -> None:
    """Creates the tables of a new install. Those of an older one change only with `upgrade`."""
    if not _is_behind(checked_executor()):
        immutability.create_triggers(connection.alias)
        return
    with exclusive_transaction():
        executor = checked_executor()
        if not connection.introspection.table_names():
            create_tables(apps.get_models(), executor.loader.disk_migrations)
        elif not _is_behind(executor):
            return
        elif upgrade:
            logger.warning("Upgrading the database. If this is cut short, it stays as it was.")
        else:
            raise GeneTreeError(
                "The database is older than this GeneTree. Run genetree serve to upgrade it."
            )
        apply_migrations()
