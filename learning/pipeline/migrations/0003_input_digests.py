"""Inputs are now compared by their words and JSON values, so their digests change."""

from typing import Any

from django.db import migrations

from learning.pipeline.evidence.redaction import input_digests

ROWS_PER_STEP = 2000


def recompute_digests(apps: Any, schema_editor: Any) -> None:
    for model in apps.get_model("pipeline", "Experience"), apps.get_model("pipeline", "Case"):
        rows, last = model.objects.order_by("pk").values_list("pk", "input", "input_digest"), 0
        while step := list(rows.filter(pk__gt=last)[:ROWS_PER_STEP]):
            digests = zip(input_digests([text for _, text, _ in step]), step, strict=True)
            changed = [(new, pk) for new, (pk, _, old) in digests if new != old]
            with schema_editor.connection.cursor() as cursor:
                update = f"UPDATE {model._meta.db_table} SET input_digest = %s WHERE id = %s"
                cursor.executemany(update, changed)
            last = step[-1][0]


class Migration(migrations.Migration):
    dependencies = [("pipeline", "0002_gate_canaries_and_imports")]
    operations = [migrations.RunPython(recompute_digests, migrations.RunPython.noop)]
