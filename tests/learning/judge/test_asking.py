import logging
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from learning.jobs import RetryLater
from learning.judge import asking, chat, providers
from learning.judge.asking import ask
from learning.judge.questions import Answer, Question
from learning.models import Judgment, ModelUse, Project
from tests.support.model_server import KEY, completion

SKY = Question("sky", "Is `text` about the sky?")
STATE = {"text": "CANARY clouds"}


@pytest.fixture(params=["jev", "chat"])
def judge(request, model_server):
    model_server.use_judge(lambda name, state: 0.95, chat=request.param == "chat")
    return model_server


def ask_sky(cast, state=STATE):
    return ask(cast.project, "message:1", state, [SKY])


def delay_of(cast):
    with pytest.raises(RetryLater) as outage:
        ask_sky(cast)
    assert not Judgment.objects.exists()
    assert "CANARY" not in str(outage.value)
    return outage.value


def calls_today():
    return sum(ModelUse.objects.values_list("calls", flat=True))


def test_the_built_in_judge_is_unsure_of_what_no_program_can_tell(cast):
    known = Question("known", "Is it?", lambda state: 0.1)
    assert ask(cast.project, "gene:1", STATE, [SKY, known]) == [Answer.UNSURE, Answer.NO]
    assert {judgment.model for judgment in Judgment.objects.all()} == {"built-in"}


def test_questions_share_one_request_and_have_an_unsure_band(cast, judge):
    judge.judge = lambda name, state: {"high": 0.9, "middle": 0.5, "low": 0.1}[name]
    questions = [Question(name, "Is it?") for name in ["high", "middle", "low", "high"]]
    assert ask(cast.project, "gene:1", STATE, questions) == ["yes", "unsure", "no", "yes"]
    [request] = judge.requests
    assert request.headers["authorization"] == f"Bearer {KEY}"


def test_a_long_list_of_questions_is_split_and_an_empty_one_costs_nothing(cast, judge):
    assert ask(cast.project, "gene:1", STATE, []) == []
    assert ask(cast.project, "gene:1", STATE, [SKY] * 65) == [Answer.YES] * 65
    assert len(judge.requests) == calls_today() == 2


def test_a_judgment_records_the_model_that_answered_its_time_and_its_cost(cast, model_server):
    model_server.use_judge(lambda name, state: 0.95)
    ask(cast.project, "gene:7", STATE, [SKY, SKY])
    first, second = Judgment.objects.all()
    assert (first.subject, first.model, first.probability) == ("gene:7", "jev-scripted-1", 0.95)
    assert first.milliseconds > 0
    assert first.cost + second.cost == pytest.approx(0.000042) == ModelUse.objects.get().cost


def test_a_compatible_server_needs_no_key_and_has_no_price(
    cast, model_server, settings, monkeypatch
):
    model_server.use_judge(lambda name, state: 0.95)
    settings.JUDGE_MODEL = "system-one:local"
    monkeypatch.delenv("SYSTEM_ONE_API_KEY")
    assert ask_sky(cast) == [Answer.YES]
    assert "authorization" not in model_server.requests[0].headers
    assert Judgment.objects.get().cost is None


def test_the_state_is_redacted_and_trimmed(cast, judge):
    text = "START the password is FAKE-pw-123 " + "log line\n" * 9000 + "END"
    ask_sky(cast, {"text": text, "rule": "A short part stays whole."})
    sent = judge.requests[0].text
    assert "FAKE-pw-123" not in sent
    assert all(part in sent for part in ["START", "END", "A short part stays whole."])
    assert sent.count("log line") < asking.STATE_CHARACTERS / 9


@given(st.lists(st.integers(0, 40_000), min_size=1, max_size=5))
def test_a_state_always_fits_and_is_cut_only_when_it_must_be(lengths):
    state = {str(part): ("a b " * length)[:length] for part, length in enumerate(lengths)}
    fitted = asking.fit_state(state)
    assert sum(map(len, fitted.values())) <= asking.STATE_CHARACTERS
    assert (fitted == state) == (sum(lengths) <= asking.STATE_CHARACTERS)


@pytest.mark.parametrize("fault", [{"status": 429}, {"status": 500}, {"body": "<html>"}])
def test_a_passing_fault_is_retried(cast, judge, fault):
    judge.fail(**fault, times=2)
    assert ask_sky(cast) == [Answer.YES]


def test_a_short_retry_after_is_waited_out(cast, judge):
    ask_sky(cast)
    judge.fail(status=429, retry_after=1, times=1)
    started = time.monotonic()
    assert ask_sky(cast) == [Answer.YES]
    assert time.monotonic() - started >= 1


def test_a_long_retry_after_postpones_all_work_for_that_long(cast, judge):
    judge.fail(status=429, retry_after=90, times=1)
    assert delay_of(cast).seconds == 90
    assert 60 < delay_of(cast).seconds <= 90
    assert len(judge.requests) == 1
    with time_machine.travel(timezone.now() + timedelta(seconds=91)):
        assert ask_sky(cast) == [Answer.YES]


@pytest.mark.parametrize(
    ("status", "cause"),
    [(500, "HTTP 500"), (529, "HTTP 529"), (401, "API key"), (404, "name"), (400, "rejects")],
)
def test_an_outage_names_its_cause_and_spends_no_budget(cast, judge, caplog, status, cause):
    caplog.set_level(logging.DEBUG)
    judge.fail(status=status, body={"error": {"message": "You sent CANARY clouds"}})
    assert cause in str(delay_of(cast))
    assert calls_today() == 0
    assert "CANARY" not in caplog.text
    assert KEY not in caplog.text


def test_a_model_that_hangs_times_out(cast, judge, settings):
    settings.MODEL_TIMEOUT_SECONDS = 0.2
    judge.fail(hang=True)
    assert "did not answer within 0.2 s" in str(delay_of(cast))


def test_a_model_that_is_down_cannot_be_reached(cast, judge):
    judge.close()
    assert "could not be reached" in str(delay_of(cast))


def decision(answers):
    return {"model": "jev", "usage": {}, "answers": answers}


@pytest.mark.parametrize(
    "body",
    [
        "",
        "CANARY",
        {},
        [],
        decision({}),
        decision({"1_sky": {"type": "noul", "noul": 7}}),
        decision({"1_sky": {"type": "noul", "noul": float("nan")}}),
        completion(None),
        completion("Yes, CANARY."),
        completion('{"1_sky": "perhaps"}'),
        completion('{"another": "yes"}'),
        completion("yes") | {"choices": []},
    ],
)
def test_a_malformed_answer_decides_nothing(cast, judge, body):
    judge.fail(body=body)
    assert "malformed" in str(delay_of(cast))


@pytest.mark.parametrize(
    "fault", [{"status": 400, "body": "Nope.", "times": 1}, {"body": "<html>", "times": 3}]
)
def test_input_that_alone_fails_is_unsure_however_the_failure_is_worded(cast, judge, fault):
    judge.fail(**fault)
    assert ask_sky(cast) == [Answer.UNSURE]


@pytest.mark.parametrize(("tokens_read", "answer"), [(2050, Answer.UNSURE), (3100, Answer.YES)])
def test_an_answer_to_a_silently_shortened_request_is_not_believed(
    cast, model_server, tokens_read, answer
):
    model_server.use_judge(None, chat=True)
    usage = {"prompt_tokens": tokens_read, "completion_tokens": 9, "total_tokens": tokens_read + 9}
    model_server.fail(body=completion('{"1_sky": "yes"}') | {"usage": usage})
    assert ask_sky(cast, {"text": "blue sky " * 2000}) == [answer]


def test_a_chat_answer_may_come_in_a_code_fence(cast, model_server):
    model_server.use_judge(None, chat=True)
    model_server.fail(body=completion('Here:\n```json\n{"1_sky": "No"}\n```'))
    assert ask_sky(cast) == [Answer.NO]


@pytest.mark.parametrize(
    "fault",
    [
        {"body": completion("", finish_reason="content_filter")},
        {"status": 400, "body": {"error": {"code": "context_length_exceeded", "message": ""}}},
        {"status": 400, "body": {"error": {"message": "exceeds the available context size"}}},
        {"status": 400, "body": {"error": {"code": "content_filter", "message": ""}}},
    ],
)
def test_input_that_a_model_will_never_take_is_unsure(cast, model_server, fault):
    model_server.use_judge(None, chat=True)
    model_server.fail(**fault)
    assert ask_sky(cast) == [Answer.UNSURE]
    assert Judgment.objects.get().model.endswith("(declined)")


@pytest.mark.parametrize(("status", "code"), [(400, "max_tokens_exceeded"), (413, "")])
def test_input_that_is_too_long_for_jev_is_unsure(cast, model_server, status, code):
    model_server.use_judge(None)
    model_server.fail(status=status, body={"error": {"code": code}})
    assert ask_sky(cast) == [Answer.UNSURE]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("jev", "provider:model"), ("nobody:model", "Unknown"), ("typesafe:jev", "TYPESAFE_API_KEY")],
)
def test_a_wrong_name_or_a_missing_key_says_so(
    cast, model_server, settings, monkeypatch, name, cause
):
    settings.JUDGE_MODEL = name
    monkeypatch.delenv("TYPESAFE_API_KEY")
    assert cause in str(delay_of(cast))
    assert model_server.requests == []


def test_a_spent_budget_delays_work_until_the_next_day(cast, judge):
    Project.objects.update(daily_model_calls=0)
    assert "budget is spent: shop may make 0 model calls" in str(delay_of(cast))
    Project.objects.update(daily_model_calls=1)
    ask_sky(cast)
    with pytest.raises(RetryLater):
        ask_sky(cast)
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        assert ask_sky(cast) == [Answer.YES]


def test_simultaneous_calls_never_exceed_the_budget(cast, judge):
    Project.objects.update(daily_model_calls=5)

    def try_asking(_):
        try:
            return bool(ask_sky(cast))
        except RetryLater:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(try_asking, range(16))) == 5
    assert len(judge.requests) == calls_today() == 5


HELLO = {"messages": [{"role": "user", "content": "Hello"}]}


def test_a_chat_request_is_budgeted_and_its_outage_names_the_model(cast, model_server, settings):
    model_server.use_chat(lambda prompt, system: f"{prompt} to you")
    answer = chat.send(cast.project, HELLO)
    assert (answer.content, answer.tokens, calls_today()) == ("Hello to you", 120, 1)
    model_server.fail(body={"choices": []})
    with pytest.raises(RetryLater, match=f"{settings.CHAT_MODEL} gave a malformed answer"):
        chat.send(cast.project, HELLO)


def test_a_model_that_only_judges_writes_no_text(model_server):
    with pytest.raises(RetryLater, match="can only judge"):
        providers.chat("typesafe:jev", "Hello", "")


def test_the_web_process_does_not_load_model_libraries():
    code = (
        "import sys, genetree_site.wsgi, genetree_site.urls;"
        "import learning.judge.chat, learning.judge.asking;"
        "sys.exit('pydantic_ai' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
