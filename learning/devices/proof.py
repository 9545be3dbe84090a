"""The server's side of `learning.proof`."""

import re

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.request import split_domain_port, validate_host

from learning.devices.models import DeletedToken
from learning.models import Token
from learning.proof import ID_LENGTH, sign


def remember_deleted_token(instance: Token, **_: object) -> None:
    DeletedToken.objects.get_or_create(digest=instance.digest)


def _digest_starting(start: str) -> str | None:
    if not re.fullmatch(f"[0-9a-f]{{{ID_LENGTH}}}", start):
        return None
    bounds = start.ljust(64, "0"), start.ljust(64, "f")
    for tokens in Token.objects, DeletedToken.objects:
        if digest := tokens.filter(digest__range=bounds).values_list("digest", flat=True).first():
            return digest
    return None


def prove(request: HttpRequest) -> HttpResponse:
    """Answers for a revoked token too, so that its client believes the refusal that follows."""
    start, host, challenge = (request.GET.get(name, "") for name in ("id", "host", "challenge"))
    # Otherwise a server under another name could pass the challenge on to this one.
    named_us = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    if named_us and (digest := _digest_starting(start)):
        return HttpResponse(sign(digest, host, challenge), "text/plain")
    return JsonResponse({"detail": "No such token was issued under that host name."}, status=404)
