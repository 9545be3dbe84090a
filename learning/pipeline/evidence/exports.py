"""Ledgers and suites as files that are safe in a spreadsheet and import again unchanged."""

import csv
import json
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any, Literal

from django.http import StreamingHttpResponse

from learning.accounts.access import Actor, refuse_agent_token, require_role
from learning.models import Role
from learning.pipeline.evidence import serializers
from learning.pipeline.evidence.queries import cases_of, every_row, experiences_of, rewards_of
from learning.pipeline.importing.readers import FORMULA
from learning.pipeline.models import Target
from learning.pipeline.templating import as_text
from learning.pipeline.vocabulary import Ledger

Format = Literal["csv", "jsonl"]
CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl"}
LINES_PER_WRITE = 200


def _records(target: Target, ledger: Ledger) -> Iterator[dict[str, Any]]:
    if ledger == Ledger.EXPERIENCES:
        return map(
            serializers.experience_fields, every_row(experiences_of(target), oldest_first=True)
        )
    if ledger == Ledger.REWARDS:
        return map(serializers.reward_fields, every_row(rewards_of(target), oldest_first=True))
    return map(serializers.case_fields, list(cases_of(target).order_by("pk")))


def _cell(value: Any) -> str | float:
    if isinstance(value, float):
        return value
    text = value.isoformat() if isinstance(value, datetime) else as_text(value)
    return f"'{text}" if FORMULA.match(text) else text


class _Echo:
    def write(self, line: str) -> str:
        return line


def _csv_lines(ledger: Ledger, records: Iterator[dict[str, Any]]) -> Iterator[str]:
    writer = csv.writer(_Echo(), quoting=csv.QUOTE_NONNUMERIC)
    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    yield f"\ufeff{','.join(serializers.COLUMNS[ledger])}\r\n"
    for record in records:
        yield writer.writerow(map(_cell, record.values()))


def export(actor: Actor, target: Target, ledger: Ledger, form: Format) -> Iterator[bytes]:
    refuse_agent_token(actor)
    require_role(actor, target.project, Role.VIEWER)
    records = _records(target, ledger)
    as_json = (f"{json.dumps(row, default=datetime.isoformat)}\n" for row in records)
    lines = _csv_lines(ledger, records) if form == "csv" else as_json
    return iter(lambda: "".join(islice(lines, LINES_PER_WRITE)).encode(), b"")


def download(actor: Actor, target: Target, ledger: Ledger, form: Format) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        export(actor, target, ledger, form),
        content_type=CONTENT_TYPES[form],
        headers={"Content-Disposition": f'attachment; filename="{target.name}-{ledger}.{form}"'},
    )
