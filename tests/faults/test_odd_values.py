"""A seeded sample of what `python -m tests.benchmarks.faults_fuzzing` tries."""

import random
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.test import Client

from learning.proof import PROOF_PATH, make_challenge
from tests.faults import inputs
from tests.faults.odd_values import faults_in, trials
from tests.pages.world import build_world

SAMPLE = 150


@pytest.fixture(autouse=True)
def _no_rate_limit(settings):
    settings.ANONYMOUS_REQUESTS_PER_MINUTE = 10**6


def faults_in_sample(found):
    return faults_in(random.Random(0).sample(trials(found), SAMPLE))


def test_each_operation_has_an_example_that_succeeds_and_no_odd_value_meets_a_bug(cast):
    requests = list(inputs.api_requests(cast))
    assert {r.name for r in requests} == inputs.operations().keys(), "Add it to api_examples.py."
    answers = {request.name: request.send() for request in requests}
    assert {name: a.text for name, a in answers.items() if a.status_code >= 300} == {}
    assert faults_in_sample(inputs.api_inputs(requests)) == []


def test_no_odd_value_in_a_form_or_a_query_string_meets_a_bug(cast):
    found = inputs.page_inputs(inputs.page_requests(cast, build_world(cast)))
    assert len(found) > 200
    assert faults_in_sample(found) == []


def test_no_odd_value_breaks_the_proof_which_the_description_leaves_out(cast):
    url, _ = make_challenge("http://testserver", cast.admin.api.token)
    query = dict(parse_qsl(urlsplit(url).query))
    request = inputs.Request(Client(), "GET", PROOF_PATH, {"query": query}, "proof")
    assert request.send().status_code == 200
    assert faults_in(trials(inputs.Input(request, ("query", name), None) for name in query)) == []


def test_a_refusal_that_quotes_half_a_surrogate_pair_is_still_a_refusal(cast):
    for assertion in "\ud800", {"type": "\ud800"}, {"type": "equals", "\ud800": 1}:
        case = {"input": "a", "assertions": [assertion]}
        assert cast.admin.api.post("targets/t/suite", {"cases": [case]}).status_code == 422
    assert cast.admin.api.post("/projects", {"\ud800": 1}).status_code == 422
