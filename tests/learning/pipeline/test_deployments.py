import base64
import hmac

import pytest

from learning import outbound
from learning.errors import InvalidInput
from learning.pipeline.models import Activation, Candidate, Deployment
from learning.pipeline.releases import activation
from learning.pipeline.releases.deployments import deploy_version
from tests.learning.pipeline.support import ok, retry_now
from tests.support.cast import settle


@pytest.fixture
def hooked(bench, cast, service):
    cast.set_mode("trusted_automatic")
    bench.configure(deployment_url=f"{service.url}/deploy")
    bench.release("v1")
    bench.stage("v2")
    return bench


def told(service):
    return [(body["type"], body["version"]) for body in service.bodies]


def test_a_version_goes_live_once_its_signed_webhook_has_taken_it(hooked, service):
    assert ok(hooked.activate("v2"), 202)["reason"] == "It is being deployed."
    assert hooked.active() == "v1"
    settle()
    headers, payload = service.requests[-1]
    key = base64.b64decode(hooked.target.signing_secret.removeprefix("whsec_"))
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + payload
    signature = base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    assert headers["webhook-signature"] == f"v1,{signature}"
    assert (hooked.active(), service.bodies[-1]["content"]) == ("v2", "v2 {{q}}")
    deploy_version(Deployment.objects.latest("pk").pk)
    assert (Activation.objects.count(), len(service.requests)) == (2, 2)


def test_a_retry_carries_the_same_id(hooked, service):
    service.answer = lambda body: (503 if len(service.requests) == 2 else 200, {})
    hooked.activate("v2")
    settle()
    retry_now()
    first, second, third = (headers["webhook-id"] for headers, _ in service.requests)
    assert first != second == third
    assert hooked.active() == "v2"


def test_after_a_failed_deployment_the_webhook_is_put_back(hooked, service):
    service.answer = lambda body: (500, {})
    hooked.activate("v2")
    for _ in range(5):
        retry_now()
    candidate = Candidate.objects.latest("pk")
    assert (candidate.status, hooked.active()) == ("activation_failed", "v1")
    assert "answered 500" in candidate.reason
    assert b"not yet confirmed" in hooked.cast.viewer.pages.get(hooked.page).content
    service.answer = lambda body: (200, {})
    retry_now()
    assert told(service)[-1] == ("restore", "v1")
    assert not ok(hooked.api.get(hooked.path))["deployment_pending"]


def test_a_rollback_does_not_wait_for_a_webhook_that_is_down(hooked, service):
    hooked.activate("v2")
    settle()
    service.answer = lambda body: (503, {})
    ok(hooked.post("rollback", {"version": "v1"}))
    settle()
    assert hooked.active() == "v1"
    service.answer = lambda body: (200, {})
    retry_now()
    assert told(service)[-2:] == [("restore", "v1")] * 2


@pytest.mark.parametrize("interruption", ["rollback", "stricter mode", "stricter policy"])
def test_a_deployment_that_is_overtaken_in_flight_is_undone(hooked, service, cast, interruption):
    def interrupt(body):
        if body["version"] == "v2" and interruption == "rollback":
            activation.roll_back(cast.admin.actor, hooked.target, version="v1")
        elif body["version"] == "v2" and interruption == "stricter policy":
            hooked.configure(policy={"min_score": 0.9})
        elif body["version"] == "v2":
            cast.set_mode("require_approval")
        return 200, {}

    service.answer = interrupt
    hooked.activate("v2")
    settle()
    assert (hooked.active(), told(service)[-1]) == ("v1", ("restore", "v1"))
    sequence = [body["sequence"] for body in service.bodies]
    assert sequence == sorted(set(sequence))


def test_one_version_is_deployed_at_a_time(hooked):
    hooked.stage("v3")
    assert [hooked.activate(version).status_code for version in ("v2", "v2", "v3")] == [
        202,
        202,
        409,
    ]


def test_an_approved_deployment_is_recorded_as_the_approvers(hooked, cast):
    cast.set_mode("require_approval")
    hooked.activate("v2", cast.teacher.api)
    hooked.approve()
    assert [hooked.items("activations")[0][key] for key in ("version", "person")] == ["v2", "admin"]


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://hooks.example/team/deploy?x=1", True),
        ("https://HOOKS.example:443/team", True),
        ("http://eval.example:8080/run", True),
        ("https://hooks.example/teammate", False),
        ("https://hooks.example/team/../other", False),
        ("https://hooks.example/team/%2e%2e/other", False),
        ("http://hooks.example/team", False),
        ("https://hooks.example.other.example/team", False),
        ("https://hooks.example@other.example/team", False),
        ("http://eval.example/run", False),
        ("ftp://eval.example:8080/", False),
        ("not a URL\x00", False),
    ],
)
def test_only_the_allow_list_is_accepted(settings, url, allowed):
    settings.OUTBOUND_ALLOW_LIST = ["https://hooks.example/team/", "eval.example:8080"]
    if allowed:
        outbound.require_allowed(url)
    else:
        with pytest.raises(InvalidInput):
            outbound.require_allowed(url)


def test_nothing_is_sent_off_the_list_and_no_redirect_or_cookie_is_followed(service, settings):
    service.answer = lambda body: (307, {})
    for _ in range(2):
        with pytest.raises(outbound.OutboundFailure, match="307"):
            outbound.post_json(service.url, {})
    settings.OUTBOUND_ALLOW_LIST = []
    with pytest.raises(InvalidInput, match="GENETREE_OUTBOUND_ALLOW_LIST"):
        outbound.post_json(service.url, {})
    assert [headers["Cookie"] for headers, _ in service.requests] == [None, None]
