"""What a load balancer, a monitor or a client asks before it relies on the server."""

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare

from genetree_site.failures import DATABASE_DOWN, outage, refusal
from learning.devices.proof import prove
from learning.jobs import queue_health
from learning.proof import PROOF_PATH


def alive(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def ready(request: HttpRequest) -> HttpResponse:
    """Silent workers leave it ready: work that arrives meanwhile is stored and waits for them."""
    try:
        queues = queue_health()
    except Error as error:
        detail = outage(error) or DATABASE_DOWN
        return JsonResponse({"status": "unavailable", "detail": detail}, status=503)
    workers = {name: "ok" if queue.has_worker else "silent" for name, queue in queues.items()}
    return JsonResponse({"status": "ok", "workers": workers})


def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return refusal(request, 404, "Metrics are off. GENETREE_METRICS_TOKEN turns them on.")
    offered = request.headers.get("Authorization", "")
    if not constant_time_compare(offered, f"Bearer {settings.METRICS_TOKEN}"):
        return refusal(request, 401, "Send GENETREE_METRICS_TOKEN as a bearer token.")
    from genetree_site.metrics import exposition

    return HttpResponse(exposition(), "text/plain; version=0.0.4; charset=utf-8")


PROBES = {"/healthz": alive, "/readyz": ready, "/metrics": metrics, PROOF_PATH: prove}
