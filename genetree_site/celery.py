import os

from celery import Celery
from celery.signals import setup_logging, task_prerun
from django.db import close_old_connections

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "genetree_site.settings")

app = Celery("genetree")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
# Otherwise Celery reconnects to the database for every task.
app.conf["CELERY_DB_REUSE_MAX"] = 10_000


@setup_logging.connect
def keep_djangos_logging(**_: object) -> None:
    """Celery replaces the log handlers unless something listens to this signal."""


@task_prerun.connect
def replace_broken_connections(**_: object) -> None:
    close_old_connections()
