"""A scripted model on the loopback interface: OpenAI chat completions and Jev's /v1/systemone.

model_server.use_judge(lambda question, state: 0.95)      # as Jev; chat=True for a chat model
model_server.use_chat(lambda prompt, system: "an answer")  # learning.judge.chat.send
model_server.use_author(lambda task, given: {...})         # see genes/authoring/model.py
model_server.fail(status=429, retry_after=60)              # or hang=True, or body="not JSON"
model_server.requests                                      # each has .path .headers .body .text

For a real server: `make_server(**model_server.environment)`, after the `use_` calls.
"""

import json
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

JEV = "typesafe:jev-scripted"
CHAT = "openai-chat:chat-scripted"
CHAT_JUDGE = "openai-chat:judge-scripted"
AUTHOR = "openai-chat:author-scripted"
KEY = "dummy-key-for-tests"


@dataclass
class Request:
    path: str
    headers: dict
    text: str

    @property
    def body(self):
        return json.loads(self.text)


@dataclass
class Fault:
    status: int
    retry_after: object
    body: object
    hang: bool
    times: float


class ModelServer:
    def __init__(self, settings):
        self.settings = settings
        self.requests, self.errors = [], []
        self.judge = self.chat = self.author = None
        self._faults, self._lock, self._closing = [], threading.Lock(), threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.environment = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "TYPESAFE_BASE_URL": self.url,
            "SYSTEM_ONE_BASE_URL": self.url,
            "OPENAI_API_KEY": KEY,
            "TYPESAFE_API_KEY": KEY,
            "SYSTEM_ONE_API_KEY": KEY,
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()

    def use_judge(self, judge, *, chat=False):
        """`judge(question name, state)` gives the probability of yes."""
        self.judge = judge
        self._configure("JUDGE_MODEL", CHAT_JUDGE if chat else JEV)

    def use_chat(self, chat):
        """`chat(prompt, system)` gives the answer's text."""
        self.chat = chat
        self._configure("CHAT_MODEL", CHAT)

    def use_author(self, author):
        """`author(task, given)` gives the answer, as text or as an object to send as JSON."""
        self.author = author
        self._configure("AUTHOR_MODEL", AUTHOR)

    def fail(self, *, status=200, retry_after=None, body="", hang=False, times=float("inf")):
        """Spoils the next `times` requests; by default all of them, until `recover`."""
        self._faults.append(Fault(status, retry_after, body, hang, times))

    def recover(self):
        self._faults.clear()

    def close(self):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def _configure(self, setting, model):
        setattr(self.settings, setting, model)
        self.environment[f"GENETREE_{setting}"] = model

    def respond(self, request):
        """The status, headers and body for a request."""
        with self._lock:
            self.requests.append(request)
            if fault := next((fault for fault in self._faults if fault.times > 0), None):
                fault.times -= 1
        if fault:
            if fault.hang:
                self._closing.wait()
            wait = {} if fault.retry_after is None else {"Retry-After": fault.retry_after}
            return fault.status, wait, fault.body
        routes = {"/v1/systemone": self._decision, "/v1/chat/completions": self._completion}
        try:
            return 200, {}, routes[request.path](request.body)
        except Exception as error:
            self.errors.append(error)
            return 400, {}, {"error": {"message": "The script raised."}}

    def _probabilities(self, asked):
        return {key: self.judge(key.split("_", 1)[1], asked["state"]) for key in asked["questions"]}

    def _decision(self, body):
        answers = {key: {"type": "noul", "noul": p} for key, p in self._probabilities(body).items()}
        usage = {"input_tokens": 1000, "output_tokens": 10}
        return {"model": f"{body['model']}-1", "usage": usage, "answers": answers}

    def _completion(self, body):
        *instructions, prompt = (message["content"] for message in body["messages"])
        model = f"openai-chat:{body['model']}"
        if not prompt.startswith("{") and model in (CHAT_JUDGE, AUTHOR):
            answer = "ready"
        elif model == CHAT_JUDGE:
            answer = {key: _word(p) for key, p in self._probabilities(json.loads(prompt)).items()}
        elif model == AUTHOR:
            given = json.loads(prompt)
            answer = self.author(given["task"], given)
        else:
            answer = self.chat(prompt, "\n".join(instructions))
        return completion(_as_text(answer), body["model"])


def completion(text, model="scripted", finish_reason="stop"):
    message = {"role": "assistant", "content": text}
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": message}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }


def _word(probability):
    return "yes" if probability >= 0.8 else "no" if probability < 0.2 else "unsure"


def _as_text(value):
    return value if isinstance(value, str) else json.dumps(value)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        headers = {name.lower(): value for name, value in self.headers.items()}
        status, extra, body = self.server.script.respond(Request(self.path, headers, text))
        content = _as_text(body).encode()
        usual = {"Content-Type": "application/json", "Content-Length": len(content)}
        try:
            self.send_response(status)
            for name, value in (usual | extra).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *_):
        pass


@pytest.fixture
def model_server(settings, monkeypatch):
    """Every provider that the tests name points here. Nothing is configured until a `use_` call."""
    server = ModelServer(settings)
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("learning.judge.calls.PAUSES", (0, 0))
    monkeypatch.setattr("learning.judge.calls._quiet_until", {})
    yield server
    server.close()
    if providers := sys.modules.get("learning.judge.providers"):
        providers.model_named.cache_clear()
    if server.errors:
        raise server.errors[0]
