import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "genetree_site.settings")

app = Celery("genetree")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
