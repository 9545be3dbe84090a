"""`genetree gate`: stage a version from a file and wait for the gate's verdict, for CI."""

import argparse
import hashlib
import json
import os
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from learning.client.transport import Refused, Transport, Unreachable
from learning.errors import GeneTreeError, InvalidInput
from learning.pipeline.content.yaml_files import load_yaml

POLL_SECONDS = 0.5
CASES_SHOWN = 50
PASSING = ("accepted", "approval_required", "activated")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="genetree gate",
        description="Stage FILE as a version of TARGET and run the gate on it; with no FILE, score "
        "the active version. Exits 0 if it passes and 1 if not. It needs a personal token in "
        "GENETREE_TOKEN.",
    )
    parser.add_argument("project")
    parser.add_argument("target")
    parser.add_argument("file", nargs="?", type=Path, help="text, or .json or .yaml")
    parser.add_argument("--url", default=os.environ.get("GENETREE_URL", "http://127.0.0.1:8000"))
    parser.add_argument("--version", help="by default, named after the content")
    parser.add_argument("--kind", help="needed for a target's first version, such as prompt")
    parser.add_argument("--message", help="by default, the subject of the file's last commit")
    parser.add_argument("--commit", help="by default, the file's last commit")
    parser.add_argument("--submit", action="store_true", help="also submit it for release")
    parser.add_argument("--timeout", type=float, default=1800, help="seconds to wait (1800)")
    return parser


def _content(file: Path) -> Any:
    try:
        text = file.read_text("utf-8-sig")
        if file.suffix.lower() == ".json":
            return json.loads(text)
    except ValueError as error:
        raise InvalidInput(f"{file} cannot be read: {error}.") from None
    return load_yaml(text) if file.suffix.lower() in (".yaml", ".yml") else text


def _last_commit(file: Path) -> tuple[str, str]:
    """Its hash and subject, or nothing if no commit holds the file as it is now."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(file.parent), *arguments, "--", file.name]
        return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout

    with suppress(OSError):
        if not git("status", "--porcelain"):
            commit, _, subject = git("log", "-1", "--format=%H %s").strip().partition(" ")
            return commit, subject
    return "", ""


class _Target:
    def __init__(self, transport: Transport, name: str) -> None:
        self._transport, self._name = transport, name

    def call(self, method: str, path: str, **options: Any) -> Any:
        try:
            return self._transport.send(method, self._name, path, **options).json()
        except ValueError:
            raise Unreachable("GeneTree's address answered with something else.") from None

    def active(self) -> Any:
        try:
            return self.call("GET", "active")
        except Refused as refusal:
            if refusal.status != 404:
                raise
            return None

    def await_run(self, run_id: int, seconds: float) -> Any:
        give_up_at = time.monotonic() + seconds
        while time.monotonic() < give_up_at:
            with suppress(Unreachable):
                run = self.call("GET", f"runs/{run_id}")
                if run["state"] not in ("queued", "running"):
                    return run
            time.sleep(POLL_SECONDS)
        raise GeneTreeError(f"Run {run_id} did not end within {seconds:g} s. It carries on.")


def _stage(target: _Target, given: argparse.Namespace, content: Any) -> str:
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    commit, subject = _last_commit(given.file)
    body = {"version": given.version or f"file-{digest[:10]}", "content": content}
    body |= {"kind": given.kind, "message": given.message or subject}
    body |= {"commit": given.commit or commit}
    return str(target.call("POST", "versions", content=json.dumps(body))["version"])


def _one_line(text: str) -> str:
    """A model's output must not be able to start a line, where CI systems read commands."""
    return json.dumps(text[:200], ensure_ascii=False)


def _print_verdict(target: _Target, candidate: Any, change: str) -> None:
    status = candidate["status"].replace("_", " ")
    print(f"{candidate['version']}: {status}. {candidate['reason']}".strip())
    if candidate["score"] is not None:
        scores = f"Passes {candidate['pass_rate']:.1%} of {candidate['cases']:,} cases"
        if change == "regressed":
            scores += f"; improvement {candidate['improvement']:+.3f}"
            scores += f"; regressed {candidate['regressions']:,}; flaky {candidate['flaky']:,}"
        print(f"{scores}.")
        path, query = f"candidates/{candidate['id']}/results", {"limit": CASES_SHOWN}
        for result in target.call("GET", path, params=query)["items"]:
            if result["change"] == change:
                print(f"{'Regressed' if change == 'regressed' else 'Fails'}: {result['case']}")
                for name in "input", "expected", "baseline_output", "output", "error":
                    if result[name]:
                        print(f"  {name.replace('_', ' ')}: {_one_line(result[name])}")
    print(candidate["url"])


def _run_gate(target: _Target, given: argparse.Namespace) -> int:
    content, active = given.file and _content(given.file), target.active()
    is_active = not given.file or bool(active and active["content"] == content)
    if is_active and not active:
        raise GeneTreeError(f"{given.project} has no target {given.target} with an active version.")
    if is_active and given.file:
        print(f"{given.file} is the active version, which is scored alone.")
    action = "activate" if given.submit and not is_active else "evaluate"
    try:
        version = active["version"] if is_active else _stage(target, given, content)
        started = target.call("POST", f"versions/{quote(version)}/{action}")
    except Refused as refusal:
        if refusal.status != 422 and "was rejected" not in str(refusal):
            raise
        print(refusal)
        return 1
    if "rollback_token" in started:
        print(f"{version}: activated. {started['reason']}")
        return 0
    [candidate] = target.await_run(started["run"], given.timeout)["candidates"][:1]
    _print_verdict(target, candidate, "still_fails" if is_active else "regressed")
    return 0 if candidate["status"] in PASSING else 1


def main(argv: list[str]) -> int:
    given = _parser().parse_intermixed_args(argv)
    if not (token := os.environ.get("GENETREE_TOKEN")):
        raise GeneTreeError("Set GENETREE_TOKEN to a personal token.")
    with closing(Transport(given.url, token, given.project, timeout=30)) as transport:
        return _run_gate(_Target(transport, given.target), given)
