"""Ledgers and suites as files that are safe in a spreadsheet and import again unchanged."""

import csv
import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import islice
from typing import Any, Literal

from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from learning.accounts.access import Actor, refuse_agent_token, require_role
from learning.models import Role
from learning.pipeline.content.templating import as_text
from learning.pipeline.evidence import queries, serializers
from learning.pipeline.evidence.schemas import validated
from learning.pipeline.models import Batch, Target
from learning.pipeline.vocabulary import Ledger

Format = Literal["csv", "jsonl"]
CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl"}
LINES_PER_WRITE = 200
# What a spreadsheet could take for a formula gets one more quote before it.
FORMULA = re.compile(r"'*+(?:[\t\r\n]| *+[=+\-@＝＋－＠])")


def _every_row(target: Target, rows: QuerySet[queries.R]) -> Iterator[queries.R]:
    """It takes many reads, and an import that ends between two of them must not show in part."""
    batches = list(target.batch_set.values_list("pk", "state"))
    unfinished = [pk for pk, state in batches if state != Batch.State.DONE]
    rows = rows.exclude(batch__in=unfinished).exclude(batch__gt=max(batches, default=[0])[0])
    return queries.every_row(rows, oldest_first=True)


def _records(target: Target, ledger: Ledger, asked: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    if ledger == Ledger.EXPERIENCES:
        rows = queries.filtered_experiences(target, validated(queries.ExperienceFilters, asked))
        return map(serializers.experience_fields, _every_row(target, rows))
    if ledger == Ledger.REWARDS:
        rewards = queries.filtered_rewards(target, validated(queries.RewardFilters, asked))
        return map(serializers.reward_fields, _every_row(target, rewards))
    return map(serializers.case_fields, queries.filtered_cases(target, asked.get("tag", "")))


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


def export(
    actor: Actor, target: Target, ledger: Ledger, form: Format, filters: Mapping[str, Any]
) -> Iterator[bytes]:
    refuse_agent_token(actor)
    require_role(actor, target.project, Role.VIEWER)
    records = _records(target, ledger, filters)
    as_json = (f"{json.dumps(row, default=datetime.isoformat)}\n" for row in records)
    lines = _csv_lines(ledger, records) if form == "csv" else as_json
    return iter(lambda: "".join(islice(lines, LINES_PER_WRITE)).encode(), b"")


def download(
    actor: Actor, target: Target, ledger: Ledger, form: Format, filters: Mapping[str, Any]
) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        export(actor, target, ledger, form, filters),
        content_type=CONTENT_TYPES[form],
        headers={"Content-Disposition": f'attachment; filename="{target.name}-{ledger}.{form}"'},
    )
