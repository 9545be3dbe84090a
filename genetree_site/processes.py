"""What each process of `genetree serve` runs."""

import os
import signal
import socket
import threading
import warnings
from datetime import timedelta
from importlib import import_module
from typing import Any

from celery.beat import Scheduler, Service
from celery.exceptions import SecurityWarning
from django.conf import settings

from genes.language.triage import triage
from genetree_site.celery import app
from genetree_site.supervisor import START_METHOD, die_with_parent


def _load_site() -> Any:
    die_with_parent()
    from genetree_site.wsgi import application

    # Django would load every view during the first request.
    import_module(settings.ROOT_URLCONF)
    # The first message would otherwise wait for the detector to load.
    triage("never use print")
    return application


def run_web(host: str, port: int, processes: int) -> None:
    from granian.constants import HTTPModes, Interfaces
    from granian.log import LogLevels
    from granian.server import Server, mp

    mp.WorkerProcess._spawn_method = START_METHOD
    Server(
        "genetree_site.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=processes,
        blocking_threads=settings.WEB_THREADS,
        blocking_threads_idle_timeout=600,
        backpressure=1024,
        respawn_failed_workers=True,
        respawn_interval=0,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
        log_dictconfig={"loggers": {"_granian": {"propagate": True}}},
    ).serve(target_loader=_load_site, wrap_loader=False)


def _run_beat() -> None:
    """Sweeping twice is harmless, so each quick worker has its own beat and none is special."""
    for entry in app.conf.beat_schedule.values():
        # Whatever was lost while the server was down is due at once.
        entry["last_run_at"] = app.now() - timedelta(days=1)
    try:
        Service(app, scheduler_cls=Scheduler).start()
    finally:
        # Without beat nothing lost is found again, so the supervisor must restart this worker.
        os.kill(os.getpid(), signal.SIGTERM)


def run_worker(queue: str) -> None:
    # The system checks would load every page's code into the workers.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    # Its warning about root concerns pickled messages, which are refused, and names a flag we lack.
    warnings.simplefilter("ignore", SecurityWarning)
    # It announces its own shutdown there, even when told to be quiet.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    worker = app.Worker(
        hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
        queues=[queue],
        pool_cls="threads",
        concurrency=settings.WORKER_THREADS,
        quiet=True,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    if queue == "quick":
        threading.Thread(target=_run_beat, name="beat", daemon=True).start()
    worker.start()
