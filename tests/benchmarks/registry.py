"""Against MLflow's prompt registry: python -m tests.benchmarks.registry PATH_TO_MLFLOW

Both run on SQLite, over one kept-alive connection each, taking turns request by request.
GeneTree checks a token and a role on every request; MLflow runs with no authentication.
"""

import argparse
import json
import os
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from statistics import median

from tests.support.server import Server
from tests.support.services import free_port, wait_until

TEMPLATE = (
    "You are a careful support agent. Answer briefly and cite the policy. " * 15 + "{{question}}"
)
MLFLOW = "/api/2.0/mlflow"
TARGET = "/api/v1/projects/bench/targets/support"
IS_PROMPT = {"key": "mlflow.prompt.is_prompt", "value": "true"}


def caller(port, **headers):
    connection = HTTPConnection("127.0.0.1", port)

    def call(method, path, body=None):
        data = json.dumps(body).encode() if body else None
        connection.request(method, path, data, headers | {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = json.loads(response.read())
        assert response.status in (200, 201), answer
        return answer

    return call


def answers(port):
    try:
        caller(port)(
            "POST", f"{MLFLOW}/registered-models/create", {"name": "support", "tags": [IS_PROMPT]}
        )
    except OSError:
        return False
    return True


@contextmanager
def mlflow_server(program, folder):
    port = free_port()
    command = [program, "server", "--port", str(port), "--workers", "1"]
    command += ["--backend-store-uri", f"sqlite:///{folder}/mlflow.db"]
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    output = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(
        command, cwd=folder, env=os.environ | quiet, start_new_session=True, **output
    )
    try:
        wait_until(lambda: answers(port), 300, pause=1)
        yield port
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def requests_for(n):
    """Each kind of work, as GeneTree's request and as MLflow's."""
    text = f"{TEMPLATE} ({n})"
    tags = [IS_PROMPT, {"key": "mlflow.prompt.text", "value": text}]
    return {
        "stage": (
            ("POST", f"{TARGET}/versions", {"version": f"v{n}", "kind": "prompt", "content": text}),
            (
                "POST",
                f"{MLFLOW}/model-versions/create",
                {"name": "support", "source": "dummy-source", "tags": tags},
            ),
        ),
        "activate": (
            ("POST", f"{TARGET}/versions/v{n}/activate"),
            (
                "POST",
                f"{MLFLOW}/registered-models/alias",
                {"name": "support", "alias": "live", "version": str(n)},
            ),
        ),
        "read": (
            ("GET", f"{TARGET}/active"),
            ("GET", f"{MLFLOW}/registered-models/alias?name=support&alias=live"),
        ),
    }


def compare(callers, rounds):
    times = {work: ([], []) for work in requests_for(0)}
    for n in range(1, rounds + 1):
        for work, requests in requests_for(n).items():
            for call, request, taken in zip(callers, requests, times[work], strict=True):
                started = time.perf_counter()
                answer = call(*request)
                taken.append((time.perf_counter() - started) * 1000)
                assert work != "read" or f"({n})" in json.dumps(answer)
    for work, pair in times.items():
        ours, theirs = map(median, pair)
        print(f"{work:9} GeneTree {ours:5.1f} ms   MLflow {theirs:5.1f} ms   {theirs / ours:.1f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mlflow", help="the mlflow program, installed in another environment")
    parser.add_argument("--rounds", type=int, default=300)
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as home,
        Server(home) as server,
        mlflow_server(os.path.abspath(given.mlflow), home) as port,
    ):
        server.add_project("bench", "trusted_automatic")
        ours = caller(server.port, Authorization=f"Bearer {server.token}")
        compare([ours, caller(port)], given.rounds)


if __name__ == "__main__":
    main()
