"""A loopback server that plays a script in the wire format of each client's model."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUBTASK = "SUBTASK for the subagent"


@dataclass
class Call:
    """A tool call. A step of a script is one of these, or the text that ends a turn."""

    tool: str
    arguments: dict | str
    # How full the model says that its context is; a high figure makes a client compact it.
    tokens: int = 100


def first_with(text, requests):
    return next((n for n, request in enumerate(requests) if text in request), None)


def _events(events):
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)


def anthropic(step, number):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        reason = "tool_use"
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
        reason = "end_turn"
    usage = {"input_tokens": getattr(step, "tokens", 100), "output_tokens": 1}
    message = {"id": f"msg_{number}", "role": "assistant", "model": "scripted", "content": []}
    return _events(
        [
            {"type": "message_start", "message": message | {"type": "message", "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
            {"type": "message_stop"},
        ]
    )


def openai(step, number):
    if not isinstance(step, Call):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "name": step.tool, "input": step.arguments}
    else:
        namespace, name = step.tool.split(".")
        item = {"type": "function_call", "namespace": namespace, "name": name}
        item["arguments"] = json.dumps(step.arguments)
    if isinstance(step, Call):
        item["call_id"] = f"call_{number}"
    tokens = getattr(step, "tokens", 100)
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    return _events(
        [
            {"type": "response.created", "response": {"id": f"r{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"r{number}", "usage": usage}},
        ]
    )


def google(step):
    part = {"text": step}
    if isinstance(step, Call):
        part = {"functionCall": {"name": step.tool, "args": step.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": getattr(step, "tokens", 100), "candidatesTokenCount": 1}
    return json.dumps({"candidates": [candidate], "usageMetadata": usage})


class ScriptedModel(ThreadingHTTPServer):
    """`requests` and `subagent_requests` hold, as text, everything that the model was sent."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.count = 0
        self.load("", [], [])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def load(self, prompt, script, subagent_script):
        self.prompt, self.script, self.subagent_script = prompt, [*script], [*subagent_script]
        self.requests, self.subagent_requests = [], []

    def answer(self, path, body):
        """The answer's text, and whether it is a stream of events."""
        self.count += 1
        if "count" in path:
            return json.dumps({"input_tokens": 100, "totalTokens": 100}), False
        if path.startswith("/v1/messages"):
            return anthropic(self._next(body) if body.get("tools") else "A title", self.count), True
        if path.startswith("/v1/responses"):
            return openai(self._next(body), self.count), True
        if "stream" in path:
            return f"data: {google(self._next(body))}\n\n", True
        return google("<state_snapshot>Summary.</state_snapshot>"), False

    def _next(self, body):
        text = json.dumps(body, ensure_ascii=False)
        in_subagent = SUBTASK in text and self.prompt not in text
        script = self.subagent_script if in_subagent else self.script
        (self.subagent_requests if in_subagent else self.requests).append(text)
        return script.pop(0) if script else "The script has ended."


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text, streamed = self.server.answer(self.path, body)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
