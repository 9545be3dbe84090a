"""Where a string still is."""

import subprocess
from pathlib import Path

from django.apps import apps
from django.db import connection


def tables_holding(text):
    return {
        model.__name__
        for model in apps.get_models()
        if text.lower() in str(list(model._base_manager.values_list())).lower()
    }


def database_files_hold(text):
    """Always false on PostgreSQL, whose files are its vacuum's business."""
    if connection.vendor != "sqlite":
        return False
    database = Path(connection.settings_dict["NAME"])
    # Read by another process: closing the file in this one would drop SQLite's locks on it.
    files = database.parent.glob(f"{database.name}*")
    return subprocess.run(["grep", "-qiF", text, *files]).returncode == 0
