"""Halts a server's process at a chosen write of a request, a job or a migration, to be killed.

Run as a script, this is the `genetree` command with those points laid in. A moment is named
"POST /path", "job NAME PROJECT" or "migration". An order is a file in the server's home.
"""

import json
import os
import re
import signal
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

COMMAND = [sys.executable, "-P", __file__]
ORDER, REPORT = "crash-order", "crash-report"
WRITE = re.compile(r"\s*(INSERT|UPDATE|DELETE|CREATE|ALTER|DROP)\b")

_current, _halting = threading.local(), threading.Lock()


def _publish(path, content):
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(content))
    draft.rename(path)


def order_halt(home, moment, writes):
    """In the next moment that matches: after that many writes, or at its end if it has fewer."""
    (home / REPORT).unlink(missing_ok=True)
    _publish(home / ORDER, {"moment": moment, "writes": writes})


def halted(home):
    """The `pid` that has halted, the `stage` of its work and its `writes` so far; or None."""
    with suppress(FileNotFoundError):
        return json.loads((home / REPORT).read_text())
    return None


def _home():
    return Path(os.environ["GENETREE_HOME"])


def _standing_order():
    with suppress(FileNotFoundError):
        return json.loads((_home() / ORDER).read_text())
    return None


def _halt(stage):
    order, _current.order = _current.order, None
    with _halting:
        if order != _standing_order():  # Another thread has carried it out.
            return
        (_home() / ORDER).unlink()
        _publish(_home() / REPORT, {"pid": os.getpid(), "stage": stage, "writes": _current.writes})
        os.kill(os.getpid(), signal.SIGSTOP)


def _count_write(execute, sql, parameters, many, context):
    if _current.order and WRITE.match(str(sql)):
        if _current.writes == _current.order["writes"]:
            _halt(_stage(context["connection"]))
        _current.writes += 1
        if context["connection"].in_atomic_block and not _current.uncommitted:
            _current.uncommitted = True
            context["connection"].on_commit(lambda: setattr(_current, "uncommitted", False))
    return execute(sql, parameters, many, context)


def _stage(connection):
    if not _current.writes:
        return "before its first write"
    is_open = connection.in_atomic_block and _current.uncommitted
    return "with writes not committed" if is_open else "between two commits"


@contextmanager
def _moment(describe):
    from django.db import connection

    order = _standing_order()
    if not (order and re.fullmatch(order["moment"], describe())):
        yield
        return
    vars(_current).update(order=order, writes=0, uncommitted=False)
    with connection.execute_wrapper(_count_write):
        yield
    if _current.order and _current.writes:
        _halt("after its last commit")


def request_points(get_response):
    def middleware(request):
        with _moment(lambda: f"{request.method} {request.path}"):
            return get_response(request)

    return middleware


def _with_job_points(name, work):
    from learning.models import Job

    def run(subject_id):
        slugs = Job.objects.filter(name=name, subject_id=subject_id).values_list("project__slug")
        with _moment(lambda: f"job {name} {(slugs.first() or [''])[0]}"):
            work(subject_id)

    return run


def main():
    from genetree_site import cli

    cli.set_up_django()
    from django.conf import settings

    from genetree_site import schema
    from learning.jobs.registry import KINDS

    settings.MIDDLEWARE.insert(0, f"{__name__}.request_points")
    for name, kind in KINDS.items():
        KINDS[name] = replace(kind, work=_with_job_points(name, kind.work))
    schema.migrate = _moment(lambda: "migration")(schema.migrate)
    return cli.main()


if __name__ == "__main__":
    sys.exit(main())
