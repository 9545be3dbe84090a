"""A check's report as SARIF 2.1.0, which code hosts show on the lines of a pull request."""

import json
import os
from typing import Any

from genes.client.commands.check.report import Report, message_of


def as_sarif(report: Report) -> str:
    from importlib.metadata import version

    sentences = {hit["gene"]: hit["sentence"] for hit in report["hits"]}
    rules = [
        {"id": f"gene-{gene}", "shortDescription": {"text": sentence}}
        for gene, sentence in sorted(sentences.items())
    ]
    notifications = [_notification(each) for each in report["unchecked"]]
    run = {
        "tool": {"driver": {"name": "GeneTree", "version": version("genetree"), "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_result(hit) for hit in report["hits"]],
        "properties": {
            key: report[key] for key in ("project", "generation", "guards", "guards_ran")
        },
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2)


def _result(hit: dict[str, Any]) -> dict[str, Any]:
    # Code hosts drop a result that has no line, so one about a whole file goes on its first.
    region = {"startLine": hit["line"], "snippet": {"text": hit["excerpt"]}}
    place = _file(hit["path"]) | {"region": region if hit["line"] else {"startLine": 1}}
    return {
        "ruleId": f"gene-{hit['gene']}",
        "level": "error" if hit["strength"] == "deny" else "warning",
        "message": _message(message_of(hit)),
        "locations": [{"physicalLocation": place}],
    }


def _notification(unchecked: dict[str, str]) -> dict[str, Any]:
    return {
        "level": "warning",
        "message": _message(f"Not checked: {unchecked['reason']}"),
        "locations": [{"physicalLocation": _file(unchecked["path"])}],
    }


def _message(text: str) -> dict[str, str]:
    """SARIF reads brackets as links and braces as placeholders."""
    escapes = {"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": text.translate(str.maketrans(escapes))}


def _file(path: str) -> dict[str, Any]:
    """Code hosts need a file even for a result about the whole change."""
    from urllib.parse import quote

    return {
        "artifactLocation": {"uri": quote(os.fsencode(path or ".git")), "uriBaseId": "%SRCROOT%"}
    }
