"""The gate sends what production sends, and what it cannot run is refused at staging."""

import json

import pytest
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel

from learning.client import ActiveVersion
from learning.errors import InvalidInput
from learning.judge import providers
from learning.judge.outages import ModelUnavailable
from learning.pipeline.content.prompts import build_request
from learning.pipeline.content.templating import render
from learning.pipeline.models import Artifact
from tests.learning.pipeline.support import Bench, needs_gepa, ok
from tests.support.model_server import completion


def turn(role, content):
    return {"role": role, "content": content}


TURNS = [turn("system", "Be brief."), turn("user", "2+2"), turn("assistant", "4")]
TOOL = {"type": "function", "function": {"name": "refund", "parameters": {"type": "object"}}}
FULL = {
    "model": "second",
    "temperature": 0.3,
    "max_tokens": 50,
    "stop": ["\n"],
    "tools": [TOOL],
    "response_format": {"type": "json_object"},
    "messages": [*TURNS, turn("user", "{{ q | trim }} in {{language}}")],
    "description": "Not sent",
}


@pytest.fixture
def chat(bench, model_server, settings):
    model_server.use_chat(lambda prompt, system: "yes")
    settings.PROMPT_MODELS = ["openai-chat:second"]
    bench.add_cases([({"q": " password: hunter2x ", "language": "French"}, "yes")])
    return bench


@pytest.mark.parametrize(
    "content",
    [
        FULL,
        FULL["messages"],
        {"prompt": FULL["messages"], "config": {"model": "second", "top_p": 0.5}},
        {"system": "RULE password -> login", "template": "{{q}} {{language}}", "seed": 1},
        "Answer politely.",
    ],
)
def test_the_gate_sends_the_request_that_the_client_builds(chat, model_server, content):
    assert chat.offer(content)["counts"] == {"approval_required": 1}
    [case] = chat.items("suite")
    built = ActiveVersion("v", content).request(case["input"])
    assert [sent.body for sent in model_server.requests] == [{"model": "chat-scripted", **built}]
    assert "hunter2x" in model_server.requests[0].text


def test_a_request_holds_every_setting_and_turn():
    request = ActiveVersion("v", FULL).request(q=" Hi ", language="French")
    sent = {key: value for key, value in FULL.items() if key != "description"}
    assert request == sent | {"messages": [*TURNS, turn("user", "Hi in French")]}


def test_a_live_chat_prompt_is_a_baseline_and_a_setting_alone_can_regress(chat, model_server):
    chat.release("v1", FULL)
    model_server.chat = lambda *_: (
        "no" if model_server.requests[-1].body["temperature"] > 1 else "yes"
    )
    [candidate] = chat.offer(FULL | {"temperature": 2})["candidates"]
    assert (candidate["status"], candidate["regressions"]) == ("rejected", 1)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (FULL | {"model": "no-such-model", "temperature": 2}, "GENETREE_PROMPT_MODELS"),
        (FULL | {"maxTokens": 5}, '"maxTokens" would not be sent'),
        (FULL | {"temperature": "hot"}, "temperature cannot be"),
        ({"steps": ["a"]}, "evaluation endpoint"),
        ([turn("user", "a"), turn("robot", "b")], "Message 2"),
        ("Answer {question}", "{{question}}"),
        ("Answer {{ question | title }}", "cannot be filled"),
        ("{% if vip %}Hello{% endif %} {{q}}", "cannot be filled"),
        ("{{#each items}}{{q}}{{/each}}", "cannot be filled"),
        ("Call with ghp_" + "a1B2" * 9 + " {{q}}", "secret"),
        ({"template": "{{q}}", "metadata": {"api_key": "9fK2mQ7xLp4z"}}, "secret"),
        ("Log in with DB_PASSWORD=swordfish {{q}}", "secret"),
    ],
)
def test_what_cannot_be_run_filled_or_kept_is_refused_at_staging(chat, content, words):
    refusal = ok(chat.stage("v1", content), 422)["detail"]
    assert words in refusal
    assert not Artifact.objects.exists()
    assert not any(secret in refusal for secret in ("a1B2", "9fK2mQ", "swordfish"))


@pytest.mark.parametrize(
    "text",
    [
        "RULE password -> login",
        "The token is {{token}}. Never ask for a password.",
        'Reply as {"a": {"b": 1}}, for /users/{id}, with \\frac{a}{b}',
        "Keep {{ '{name}' }} as it is",
    ],
)
def test_text_that_only_resembles_a_secret_or_a_variable_is_staged_unchanged(chat, text):
    ok(chat.stage("v1", text), 201)
    assert chat.get("versions/v1")["content"] == text


def test_a_value_is_never_read_as_a_template():
    values = {"a": r"{{b}} \1", "b": [1]}
    assert render([{"text": "{{a}} {{ b }}"}], values) == [{"text": r"{{b}} \1 [1]"}]
    with pytest.raises(InvalidInput, match=r"given for ..b"):
        render("{{a}} {{b}}", {"a": 1})


def test_no_variable_is_left_unfilled_in_silence():
    assert (
        render("{{ q | trim | upper }} {{user.name}}", {"q": " a ", "user": {"name": "b"}}) == "A b"
    )
    for template in "Answer {question}", "{{ question | title }}", "{{question[0]}}":
        with pytest.raises(InvalidInput, match="filled"):
            render(template, {"question": "x"})


def test_a_conversation_as_input_takes_its_place_among_the_turns():
    earlier, last = [turn("user", "Hi"), turn("assistant", "Hello")], turn("user", "Q: Why?")
    given = json.dumps([*earlier, turn("user", "Why?")])
    slot = {"type": "placeholder", "name": "history"}
    for middle in [slot], []:
        content = [TURNS[0], *middle, turn("user", "Q: {{q}}")]
        assert build_request(content, given)["messages"] == [TURNS[0], *earlier, last]
    assert build_request("Be brief.", given)["messages"] == [TURNS[0], *json.loads(given)]


def test_a_tool_call_is_an_output_that_cases_can_check(bench, model_server):
    model_server.use_chat(None)
    answer = completion(None)
    call = {"name": "refund", "arguments": '{"order": 7}'}
    answer["choices"][0]["message"]["tool_calls"] = [
        {"id": "1", "type": "function", "function": call}
    ]
    model_server.fail(body=answer)
    wanted = ["calls-tool: refund", 'json-includes: [{"arguments": {"order": 7}}]']
    bench.post("suite", {"cases": [{"input": "a", "assertions": wanted}]})
    assert bench.offer({"template": "{{q}}", "tools": [TOOL]})["candidates"][0]["score"] == 1


def test_a_request_that_the_model_rejects_never_passes(chat, model_server):
    chat.release("v1", FULL)
    model_server.fail(status=400, body={"error": {"param": "temperature", "message": "echo"}})
    run = chat.offer(FULL | {"temperature": 9})
    assert run["counts"] == {"evaluation_failed": 1}
    assert "HTTP 400 temperature" in run["stop_reason"]


def test_another_protocol_gets_the_turns_and_settings_or_a_refusal(monkeypatch):
    def answer(messages, info):
        said = [part.content for message in messages for part in message.parts]
        return ModelResponse([TextPart(f"{said} {info.model_settings['stop_sequences']}")])

    monkeypatch.setattr(providers, "model_named", lambda _: FunctionModel(answer))
    request = {"messages": [*TURNS, turn("user", "3+3")], "stop": "."}
    assert (
        providers.send_request("x:y", request).content == "['Be brief.', '2+2', '4', '3+3'] ['.']"
    )
    with pytest.raises(ModelUnavailable, match="tools"):
        providers.send_request("x:y", request | {"tools": [TOOL]})


def test_a_routing_profile_that_cannot_route_is_refused_with_no_suite(cast):
    router = Bench(cast, "router", "routing_profile")
    assert "looks like" in ok(router.stage("v1", {"routes": {"login": "text"}}), 422)["detail"]


@needs_gepa
def test_gepa_sees_and_keeps_a_rule_about_passwords_as_it_is(bench, model_server):
    rule = "RULE password -> login"

    def model(prompt, system):
        if "```" in prompt:
            return f"```\n{prompt.split('```')[1].strip()}\nRULE invoice -> billing\n```"
        rules = [line.split() for line in system.splitlines() if line.startswith("RULE")]
        return next((words[3] for words in rules if words[1] in prompt), "none")

    model_server.use_chat(model)
    bench.release("v1", rule)
    bench.correct([(f"invoice {n}", "billing") for n in range(8)])
    bench.add_cases([("my password", "login"), ("my invoice", "billing")])
    [candidate] = bench.run(max_model_calls=20)["candidates"]
    assert (candidate["baseline_score"], candidate["score"]) == (0.5, 1)
    assert bench.get(f"versions/{candidate['version']}")["content"].startswith(rule)
    assert not any("REDACTED" in request.text for request in model_server.requests)


def test_a_version_keeps_its_message_and_an_unknown_field_is_refused(bench):
    staged = ok(bench.stage("v1", message="Shorter", commit="abc123"), 201)
    assert (staged["message"], staged["commit"]) == ("Shorter", "abc123")
    assert "Shorter" in bench.cast.viewer.pages.get(f"{bench.page}versions/v1/").text
    assert bench.stage("v2", label="production").status_code == 422


@pytest.mark.parametrize("given", ["Hi", '{"q": "Hi"}', '{"q": "Hi", "answer": "unseen"}'])
def test_an_input_that_fills_a_system_message_is_not_sent_again(given):
    content = [turn("system", "Answer {{q}}")]
    assert build_request(content, given) == ActiveVersion("v", content).request(q="Hi")
