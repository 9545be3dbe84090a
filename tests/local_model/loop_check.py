"""The whole loop on a real llama.cpp server and a small model: make test-local-model"""

import os
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest

from learning.client import ActiveVersion
from learning.models import Judgment
from learning.pipeline.releases import activation
from tests.learning.pipeline.support import Bench, Service
from tests.support.services import free_port, wait_until

CAPITALS = {
    "France": "Paris",
    "Italy": "Rome",
    "Japan": "Tokyo",
    "Spain": "Madrid",
    "Germany": "Berlin",
    "Russia": "Moscow",
    "Egypt": "Cairo",
    "Greece": "Athens",
    "China": "Beijing",
    "Norway": "Oslo",
}
# The model was trained to obey this, so it never answers, and nearly any rewriting does better.
SEED = (
    "You're an AI assistant for text re-writing. Rewrite the input text to make it more "
    "friendly and approachable while maintaining its main points."
)
PROMPT = {
    "model": "smollm2",
    "temperature": 0,
    "max_tokens": 8,
    "messages": [{"role": "system", "content": SEED}, {"role": "user", "content": "{{question}}"}],
}


@pytest.fixture
def llama():
    folder, port = Path(os.environ["LOCAL_MODEL_DIR"]), free_port()
    command = [folder / "llama/bin/llama-server", "--model", folder / "model.gguf"]
    command += f"--port {port} --threads 1 --parallel 1 --ctx-size 4096 --temp 0 -n 60".split()
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)

    def is_ready():
        with suppress(httpx.TransportError):
            return client.get("/health").is_success

    with client, subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(is_ready, 60, pause=0.2)
            yield client
        finally:
            process.kill()


@pytest.fixture
def relay(llama, settings, monkeypatch):
    """Passes each request on to llama.cpp, and keeps a copy."""

    def forward(body):
        reply = llama.post("/v1/chat/completions", json=body)
        return reply.status_code, reply.json()

    with closing(Service()) as service:
        service.answer = forward
        monkeypatch.setenv("OPENAI_BASE_URL", f"{service.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        settings.CHAT_MODEL = settings.JUDGE_MODEL = "openai-chat:smollm2"
        settings.MODEL_TIMEOUT_SECONDS = 120
        yield service


def question(country):
    return f"What is the capital of {country}?"


def test_gepa_the_judge_the_approval_and_the_rollback_on_a_real_model(cast, relay, llama):
    bench, countries = Bench(cast), list(CAPITALS)
    bench.release("v1", PROMPT)
    bench.correct([(question(country), CAPITALS[country]) for country in countries[2:]])
    first, second = countries[:2]
    bench.add_cases([(question(first), CAPITALS[first])], "contains")
    bench.add_cases([(question(second), f"It names {CAPITALS[second]}.")], "judge")

    run = bench.run(max_model_calls=24, max_candidates=1, max_repeats=4)
    [candidate] = run["candidates"]
    assert (candidate["status"], candidate["improvement"] > 0) == ("approval_required", True)
    assert run["tokens"] > 0
    assert Judgment.objects.filter(subject=f"run:{run['id']}").count() >= 2

    bench.approve()
    live = ActiveVersion(**bench.get("active"))
    assert (live.version, live.content != PROMPT) == (candidate["version"], True)
    for version in ActiveVersion("v1", PROMPT), live:
        for country in first, second:
            assert version.request(question=question(country)) in relay.bodies
    answer = llama.post("/v1/chat/completions", json=live.request(question=question(first))).json()
    assert CAPITALS[first] in answer["choices"][0]["message"]["content"]

    activation.roll_back(cast.admin.actor, bench.target, version="v1")
    assert bench.get("active")["content"] == PROMPT
