"""Tests of the configured models. Workers run them, since workers make the real calls."""

import logging
import time

from celery.signals import worker_ready
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from learning.accounts.access import Actor, require_signed_in
from learning.errors import Conflict, NotAllowed
from learning.jobs import enqueue, job
from learning.judge.models import Probe
from learning.judge.outages import ModelUnavailable
from learning.judge.questions import Answer, Question

logger = logging.getLogger(__name__)

STATE = {"rule": "Always indent Python files with four spaces."}
EXPECTED = {
    Question("about_indentation", "Is `rule` about indentation?"): Answer.YES,
    Question("about_cooking", "Is `rule` about cooking?"): Answer.NO,
}


def configured_models() -> dict[str, str]:
    """The model in each role, or "" for none."""
    return {
        "judge": settings.JUDGE_MODEL,
        "author": settings.AUTHOR_MODEL,
        "chat": settings.CHAT_MODEL,
    }


def start_probes(actor: Actor) -> None:
    require_signed_in(actor, "test the models")
    if not actor.person.is_staff:
        raise NotAllowed("Only staff can test the models.")
    models = {role: model for role, model in configured_models().items() if model}
    if not models:
        raise Conflict("No model is configured, so there is nothing to test.")
    with transaction.atomic():
        for role, model in models.items():
            fields = {"model": model, "asked_at": timezone.now(), "works": None, "result": ""}
            probe, _ = Probe.objects.update_or_create(role=role, defaults=fields)
            enqueue("run_probe", probe.pk)


def _give_up(probe_id: int) -> None:
    Probe.objects.filter(pk=probe_id).update(works=False, result="See the server's log.")


@job("run_probe", on_failure=_give_up)
def run_probe(probe_id: int) -> None:
    """One request with no retry. It belongs to no project, so it is on no budget."""
    pending = Probe.objects.filter(pk=probe_id, works=None)
    if probe := pending.first():
        try:
            works, result = _try(probe)
        except ModelUnavailable as outage:
            works, result = False, str(outage)
        pending.update(works=works, result=result)


def _try(probe: Probe) -> tuple[bool, str]:
    from learning.judge import backends, providers

    if configured_models()[probe.role] != probe.model:
        return False, "The workers and the web server are configured with different models."
    providers.model_named(probe.model)
    started = time.perf_counter()
    if probe.role == "judge":
        reply = backends.verdicts(probe.model, STATE, list(EXPECTED))
        if [verdict.answer for verdict in reply.content] != list(EXPECTED.values()):
            return False, f"{reply.model} answered, but not rightly, on two easy questions."
        answered_by = reply.model
    else:
        answered_by = providers.chat(probe.model, "Reply with the word ready.", "").model
    return True, f"{answered_by} answered in {(time.perf_counter() - started) * 1000:,.0f} ms."


@worker_ready.connect
def load_models(**_: object) -> None:
    """Spares the first correction a slow import, and logs a wrong name or missing key at once."""
    for model in set(configured_models().values()) - {""}:
        from learning.judge import providers

        try:
            providers.model_named(model)
        except ModelUnavailable as fault:
            logger.error("%s Work that needs it will wait.", fault)
