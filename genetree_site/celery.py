import os

from celery import Celery
from celery.signals import setup_logging

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "genetree_site.settings")

app = Celery("genetree")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@setup_logging.connect
def keep_djangos_logging(**_: object) -> None:
    """Celery replaces the log handlers unless something listens to this signal."""
