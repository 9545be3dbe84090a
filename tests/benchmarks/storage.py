"""Bytes stored for an empty turn, on both databases: python -m tests.benchmarks.storage"""

import os
import subprocess
import sys
import tempfile
from datetime import timedelta

import time_machine

from genetree_site.cli import set_up_django
from tests.support.services import Postgres, create_database

TURNS = 2000


def measure(rule_count, prompt):
    """In a process of its own, since Django cannot change its database."""
    set_up_django()
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection
    from django.utils import timezone

    from genes.actions.expiry import expire
    from learning.accounts.access import Actor, Via
    from learning.projects import create_project
    from tests.support.storage import add_rules, report_turns, stored_bytes

    call_command("migrate", verbosity=0)
    actor = Actor(User.objects.create_superuser("admin"), Via.PAGE)
    project = create_project(actor, "shop")
    rules = add_rules(project, rule_count)
    before = stored_bytes(compact=True)
    report_turns(actor, project, rules, TURNS, prompt=prompt)
    sizes = {"on disk": stored_bytes(), "compacted": stored_bytes(compact=True)}
    for days in 31, 91:
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            expire(project)
        sizes[f"after {days} days"] = stored_bytes(compact=True)
    figures = ", ".join(f"{(size - before) / TURNS:.0f} {name}" for name, size in sizes.items())
    print(f"{connection.vendor}, {rule_count} rules{', with a prompt' * bool(prompt)}: {figures}")


def main():
    with Postgres() as postgres:
        for is_team in False, True:
            for case in ("20", ""), ("2000", ""), ("2000", "Why does the checkout test fail?"):
                with tempfile.TemporaryDirectory() as home:
                    url = create_database(postgres.url) if is_team else ""
                    env = os.environ | {"GENETREE_HOME": home, "DATABASE_URL": url}
                    subprocess.check_call([sys.executable, "-m", __spec__.name, *case], env=env)


if __name__ == "__main__":
    measure(int(sys.argv[1]), sys.argv[2]) if sys.argv[1:] else main()
