"""What `genetree check` found, for people and as JSON."""

import json
import os
import sys
from typing import Any

from genes.checks.document import BINARY
from genes.checks.engine import Hit
from genes.checks.scan import Scan
from genes.client.commands.check.guards import Guards
from genes.language.plurals import counted
from learning.privacy.excerpts import safe_excerpt
from learning.privacy.redaction import redact

Report = dict[str, Any]
_CONTROL_CHARACTERS = {
    code: f"\\x{code:02x}" for code in (*range(9), *range(10, 32), *range(127, 160))
}


def build(guards: Guards, scan: Scan, files: int, *, whole: bool) -> Report:
    sentences = {gene["id"]: gene["sentence"] for gene in guards["genes"]}
    return {
        "project": guards["project"],
        "generation": guards["generation"],
        "scope": "all" if whole else "change",
        "files": files,
        "guards": len(sentences),
        "guards_ran": len(scan.matched),
        "hits": [_hit(hit, sentences[hit.gene]) for hit in scan.hits],
        "older_problems": sum(scan.old.values()),
        "unchecked": [{"path": path, "reason": redact(why)} for path, why in scan.unchecked],
    }


def _hit(hit: Hit, sentence: str) -> dict[str, Any]:
    """Reports end up in CI logs, and the offending line may well hold a secret."""
    excerpt = safe_excerpt(hit.path if hit.line else "", hit.excerpt)
    detail = hit.detail and redact(hit.detail)
    return vars(hit) | {"excerpt": excerpt, "detail": detail, "sentence": sentence}


def as_json(report: Report) -> str:
    return json.dumps(report, indent=2)


def as_text(report: Report) -> str:
    lines = [line for hit in report["hits"] for line in _hit_lines(hit)]
    unchecked = [each for each in report["unchecked"] if each["reason"] != BINARY]
    lines += [
        f"{each['path'] or 'the change'}: not checked: {each['reason']}" for each in unchecked
    ]
    lines += [""] * bool(lines) + [_summary(report)]
    return "\n".join(line.translate(_CONTROL_CHARACTERS) for line in lines)


def write_out(text: str) -> None:
    """Survives a console without Unicode, and file names that are not UTF-8."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:  # As with `| head`. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def message_of(hit: dict[str, Any]) -> str:
    return f"{hit['sentence']} ({hit['detail']})" if hit["detail"] else str(hit["sentence"])


def _hit_lines(hit: dict[str, Any]) -> list[str]:
    place = hit["path"] or ("commit message" if hit["line"] else "the change")
    place += f":{hit['line']}" if hit["line"] else ""
    warning = "" if hit["strength"] == "deny" else "warning: "
    heading = f"{place}: {warning}{message_of(hit)} [G{hit['gene']}]"
    is_quoted = hit["excerpt"] and hit["excerpt"] != hit["path"]
    return [heading, f"    {hit['excerpt']}"] if is_quoted else [heading]


def _summary(report: Report) -> str:
    files = counted(report["files"], "file" if report["scope"] == "all" else "changed file")
    parts = [
        f"{counted(len(report['hits']), 'hit') if report['hits'] else 'No hits'} in {files}.",
        f"{report['guards_ran']:,} of {counted(report['guards'], 'guard')} ran"
        f" ({report['project']}, generation {report['generation']}).",
    ]
    if report["older_problems"]:
        parts.append(f"{counted(report['older_problems'], 'older problem')} not shown.")
    if report["unchecked"]:
        binary = sum(each["reason"] == BINARY for each in report["unchecked"])
        paths = {each["path"] for each in report["unchecked"]}
        parts.append(
            f"{counted(len(paths), 'file')} not checked"
            + (f" ({binary:,} binary)." if binary else ".")
        )
    if report["scope"] == "change" and not report["files"]:
        parts.append("To check files that have not changed, add --all.")
    return " ".join(parts)
