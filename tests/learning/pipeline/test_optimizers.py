import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learning.pipeline.content import routing
from learning.pipeline.content.routing import Router
from learning.pipeline.context import Context
from learning.pipeline.gate.repeats import GAIN_TRIALS
from learning.pipeline.optimizers import routes as route_optimizer
from learning.pipeline.promotion import Version
from learning.pipeline.runner import ExperienceRecord, Request, RewardRecord
from tests.learning.pipeline.support import Bench, needs_gepa, ok

PROFILE = {"routes": {"billing": ["my invoice is wrong"], "login": ["I forgot my password"]}}
WORDS = ["amber", *(f"word{letter}" for letter in "bcdefghijkl")]


def test_a_text_takes_the_route_of_examples_like_it():
    router = Router({"routes": PROFILE["routes"] | {"refund": ["申请退款"]}, "fallback": "desk"})
    texts = ["Wrong invoices!", "pasword forgotten", "我要退款", "zzz", ""]
    assert [router.route(text) for text in texts] == ["billing", "login", "refund", "desk", "desk"]


@given(st.dictionaries(st.text(min_size=1), st.lists(st.text(), max_size=4)), st.text())
def test_any_profile_routes_any_text(routes, text):
    assert Router({"routes": routes}).route(text) in {"", *routes}


WEIGHTS = st.dictionaries(st.sampled_from("abcdef"), st.floats(0.001, 50))


@given(st.lists(WEIGHTS, max_size=4), WEIGHTS)
def test_packed_vectors_multiply_as_plain_ones_do(vectors, query):
    vectors, query = [*map(routing._unit, [*vectors, query])] * 70, routing._unit(query)
    plain = [sum(weight * each.get(f, 0) for f, weight in query.items()) for each in vectors]
    assert routing._Vectors(vectors).dot(query) == plain


def optimize(experiences, rewards=(), **options):
    rows = [ExperienceRecord("t", **fields) for fields in experiences]
    request = Request("t", Version(PROFILE, "v1"), rows, rewards, metadata=options)
    return next(route_optimizer.optimize_routing(request, Context()))["routes"]


def test_examples_come_from_corrections_and_rewards():
    newest_first = [
        {"input": "card was charged", "expected": "billing"},
        {"input": "Card was charged", "expected": "login"},
        {"input": "locked out", "output": "login", "id": "liked"},
        {"input": "no signal", "output": "login"},
        {"input": "I forgot my password", "output": "login", "id": "disliked"},
        {"input": "my invoice is wrong", "expected": "disputes"},
    ]
    rewards = [
        RewardRecord("t", 1, experience="liked"),
        RewardRecord("t", -1, experience="disliked"),
    ]
    assert optimize(newest_first, rewards) == {
        "billing": ["card was charged"],
        "login": ["locked out"],
        "disputes": ["my invoice is wrong"],
    }


def test_a_profile_stays_within_its_limits(monkeypatch):
    corrections = [{"input": f"{word} {n}", "expected": word} for word in WORDS for n in range(30)]
    assert max(map(len, optimize(corrections, examples_per_route=5).values())) == 5
    monkeypatch.setattr(route_optimizer, "MAX_ARTIFACT_BYTES", 1000)
    routes = optimize(corrections)
    assert 800 < len(str({"routes": routes})) <= 1000
    assert all(routes.values())


def test_a_routing_profile_improves_with_no_model(cast):
    bench = Bench(cast, "router", "routing_profile")
    bench.release("v1", PROFILE)
    bench.add_cases([("where is the parcel", "shipping"), ("forgot the password", "login")])
    assert "names a route" in bench.run()["stop_reason"]
    bench.correct([("my parcel is late", "shipping")])
    [candidate] = bench.run()["candidates"]
    assert (candidate["status"], candidate["improvement"]) == ("approval_required", 0.5)


def shouting_model(new_prompt):
    """It answers in capitals only if the prompt says so, and reflects by offering `new_prompt`."""

    def chat(prompt, system):
        if "```" in prompt:
            return f"```\n{new_prompt}\n```"
        word = prompt.split()[-1]
        return word.upper() if "capitals" in system + prompt else word

    return chat


@pytest.fixture
def shouter(bench):
    bench.release("v1", "Repeat {{word}}")
    bench.correct([(word, word.upper()) for word in WORDS])
    bench.add_cases([(word, word.upper()) for word in ("amber", "unseen", "hidden")])
    return bench


@needs_gepa
def test_gepa_improves_a_prompt_and_never_sees_the_suite(shouter, model_server):
    model_server.use_chat(shouting_model("Repeat in capitals {{word}}"))
    run = shouter.run(max_model_calls=24)
    [candidate] = run["candidates"]
    assert (candidate["status"], candidate["score"]) == ("approval_required", 1)
    gate_calls = 2 * 3 * GAIN_TRIALS
    assert run["model_calls"] == len(model_server.requests) <= 24 + gate_calls
    assert run["tokens"] > 0
    searched = " ".join(request.text for request in model_server.requests[:-gate_calls])
    assert not any(word in searched for word in ("amber", "unseen", "hidden"))
    shouter.approve()
    assert shouter.get("active")["content"] == "Repeat in capitals {{word}}"


@needs_gepa
def test_gepa_edits_the_instructions_of_a_chat_prompt(bench, model_server):
    model_server.use_chat(shouting_model("Repeat in capitals."))
    user = {"role": "user", "content": "{{tone}} {{word}}"}
    bench.release("v1", [{"role": "system", "content": "Repeat."}, user])
    bench.correct([({"tone": "now", "word": word}, word.upper()) for word in WORDS])
    bench.add_cases([({"tone": "now", "word": "unseen"}, "UNSEEN")])
    bench.run(max_model_calls=20)
    bench.approve()
    improved = {"role": "system", "content": "Repeat in capitals."}
    assert bench.get("active")["content"] == [improved, user]


@needs_gepa
def test_gepa_keeps_to_its_budget_when_it_finds_nothing(shouter, model_server):
    model_server.use_chat(shouting_model("Answer in capitals, and lose the variable"))
    run = shouter.run(max_model_calls=20)
    assert (run["state"], run["candidates"]) == ("finished", [])
    assert "nothing better" in run["stop_reason"]
    assert len(model_server.requests) <= 20


@needs_gepa
@pytest.mark.parametrize("calls_before", [0, 6], ids=["at once", "when it reflects"])
def test_a_run_whose_model_is_down_fails_with_that_cause(shouter, model_server, calls_before):
    chat = shouting_model("Repeat in capitals {{word}}")

    def failing(prompt, system):
        if len(model_server.requests) == calls_before:
            model_server.fail(status=503, retry_after=600)
        return chat(prompt, system)

    model_server.use_chat(failing)
    if not calls_before:
        model_server.fail(status=503, retry_after=600)
    run = shouter.run(max_model_calls=24)
    assert (run["state"], run["candidates"]) == ("failed", [])
    assert "503" in run["stop_reason"]


@needs_gepa
def test_gepa_fails_with_the_cause_when_no_example_can_be_run(shouter, model_server, service):
    model_server.use_chat(shouting_model("Repeat in capitals {{word}}"))
    service.answer = lambda body: (401, {})
    shouter.configure(evaluation_url=service.url)
    run = shouter.run(max_model_calls=24)
    assert run["state"] == "failed"
    assert "answered 401" in run["stop_reason"]


def test_without_gepa_a_run_is_refused_with_the_cause(shouter, model_server, monkeypatch):
    model_server.use_chat(shouting_model("Repeat in capitals {{word}}"))
    monkeypatch.setitem(sys.modules, "gepa", None)
    assert "Python 3.14 or older" in ok(shouter.post("runs", {}), 409)["detail"]


def test_an_output_with_praise_and_blame_is_no_right_answer():
    praised = ExperienceRecord("t", "question", "answer", kind="positive")
    assert [praised.right_answer(reward) for reward in (0, -1)] == ["answer", ""]
