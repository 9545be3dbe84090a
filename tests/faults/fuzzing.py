"""Schemathesis over the API's own description, against a server that holds some of everything."""

import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import httpx

# The request log shows what each operation answered.
VARIABLES = {
    "PYTHONPATH": str(Path(__file__).parents[2]),
    "GENETREE_LOG_LEVEL": "info",
    "GENETREE_LOG_FORMAT": "json",
    "GENETREE_ANONYMOUS_REQUESTS_PER_MINUTE": "100000",
}
_FILL = """
import json
from django.conf import settings
from django.contrib.auth.models import User
from tests.faults.api_examples import make_examples
from tests.support.cast import make_cast

settings.ALLOWED_HOSTS.append("testserver")
User.objects.update(username="owner")
print(json.dumps(make_examples(make_cast()), default=vars))
"""


def _configuration(url, examples):
    """Each operation gets the ids of rows that exist, and a valid token."""
    lines = [f'base-url = "{url}"']
    for name, example in examples.items():
        pinned = (f'"path.{key}" = {json.dumps(value)}' for key, value in example["ids"].items())
        lines += [
            "[[operations]]",
            f'include-name = "{name.replace(" ", " /api/v1")}"',
            f'headers = {{ Authorization = "Bearer {example["token"]}" }}',
            f"parameters = {{ {', '.join(pinned)} }}",
        ]
    return "\n".join(lines)


def _with_examples(description, examples):
    """No generator would think of a quote that a person has said, or of a valid guard."""
    for name, example in examples.items():
        method, path = name.split()
        operation = description["paths"][f"/api/v1{path}"][method.lower()]
        for content in operation.get("requestBody", {}).get("content", {}).values():
            content["example"] = example["body"]
        for parameter in operation["parameters"]:
            if parameter["name"] in example["query"]:
                parameter["example"] = example["query"][parameter["name"]]
    return description


def _statuses(log):
    statuses = defaultdict(Counter)
    for entry in map(json.loads, re.findall(r'(?m)^\{.*"route":.*', log)):
        path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", entry["route"]).removeprefix("/api/v1")
        statuses[f"{entry['method']} {path}"][entry["status"]] += 1
    return statuses


def fuzz(server, *, examples, phases):
    """The server has `VARIABLES` and is not started. Returns each operation's statuses, and the
    problems: a server error, or an operation that never got past its refusals."""
    assert server.token
    known = json.loads(server.python(_FILL))
    with server:
        description = httpx.get(f"{server.url}/api/v1/openapi.json", trust_env=False).json()
        (server.home / "openapi.json").write_text(json.dumps(_with_examples(description, known)))
        (server.home / "schemathesis.toml").write_text(_configuration(server.url, known))
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", "openapi.json"),
            *("--checks", "not_a_server_error", "--mode", "all", "--phases", f"examples,{phases}"),
            *("--max-examples", str(examples), "--seed", "1", "--generation-database", "none"),
            *("--suppress-health-check", "all", "--max-redirects", "0", "--continue-on-failure"),
        ]
        run = subprocess.run(command, cwd=server.home, capture_output=True, text=True)
    statuses = _statuses(server.output())
    problems = [run.stdout + run.stderr] * bool(run.returncode)
    problems += [
        f"{name} never succeeded: {dict(statuses[name])}"
        for name in known
        if min(statuses[name], default=500) >= 300
    ]
    problems += re.findall(r'.*"exc_info".*', server.output())[:3]
    return {name: statuses[name] for name in known}, problems
