"""Secrets leave evidence as it arrives, nothing else does, and the sender is told."""

import json

import pytest

from learning.pipeline.evidence.redaction import without_secrets
from learning.pipeline.importing import imports
from learning.pipeline.models import Experience, Target
from tests.learning.pipeline.support import form_of, ok

TOKEN = "ghp_" + "a1B2" * 9
PASSWORD = "Tr0ub4dor&3"
SLACK = "https://hooks.slack.com/services/"
UUID = "3f2b8c1e-7a4d-4c55-9e0b-2f6a1d9c8b7e"


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (f"It says\n{TOKEN} is bad", "It says\n[REDACTED] is bad"),
        (f"My password is {PASSWORD}, help", "My password is [REDACTED], help"),
        ("DB_PASSWORD=swordfish", "DB_PASSWORD=[REDACTED]"),
        ("postgres://app:s3cr3tpw@db/x", "postgres://app:[REDACTED]@db/x"),
        ("postgres://app:swordfish@db/x", "postgres://app:[REDACTED]@db/x"),
        (f"{SLACK}T0/B0/{'Zx1y' * 6}", f"{SLACK}[REDACTED]"),
        ("123456789:AA" + "Hk3_" * 9, "[REDACTED]"),
        (f"key\u017f\t{TOKEN}", "key\u017f\t[REDACTED]"),
        (json.dumps(["密码是 Xk29fj3k"]), '["密码是 [REDACTED]"]'),
        (json.dumps([f"\ud800{TOKEN}"]), '["?[REDACTED]"]'),
        ({"api_key": UUID}, {"api_key": "[REDACTED]"}),
        ("我的密码是 Xk29fj3k", "我的密码是 [REDACTED]"),
        ({"api_key": "9fK2mQ7xLp4z", "n": [1]}, {"api_key": "[REDACTED]", "n": [1]}),
        (json.dumps({"q": f'"x"\n{TOKEN}'}), json.dumps({"q": '"x"\n[REDACTED]'})),
    ],
)
def test_a_secret_is_replaced_in_every_free_field_and_counted(bench, given, kept):
    row = {"id": "e", "input": given, "metadata": {"a": given}, "trajectory": [given]}
    row["rewards"] = [{"value": 1, "provenance": {"a": given}}]
    assert ok(bench.post("entries", {"experiences": [row]}), 201)["rows_redacted"] == 1
    batch = bench.load(json.dumps(row | {"id": "f"}) + '\n{"input": "plain"}')
    assert (batch.rows_redacted, batch.note) == (1, "Rows in which a secret became [REDACTED]: 1.")
    for stored in bench.get("experiences/e"), bench.get("experiences/f"):
        assert stored["input"] == (kept if isinstance(kept, str) else json.dumps(kept))
        assert (stored["metadata"], stored["trajectory"]) == ({"a": kept}, [kept])
    assert [reward["provenance"] for reward in bench.items("rewards")] == [{"a": kept}] * 2


@pytest.mark.parametrize(
    "text",
    [
        "RULE password -> login",
        "My password is garbage and my PIN is blocked",
        '{"id":"chatcmpl-B9MBs8CjcvOU2jLn4n570S5qMJKcT","prompt_tokens":12345678}',
        f"Order {UUID} of 2027-01-31",
        f"Retried with Idempotency-Key: {UUID}",
        json.dumps({"cache_key": UUID.replace("-", "")}),
    ],
)
def test_what_only_resembles_a_secret_stays_as_it_was_written(text):
    assert without_secrets(text) == text


def test_a_row_is_stored_the_same_whatever_rows_come_with_it(bench):
    row = {"id": "e", "input": "mysql -pXk29fj3k internationalization"}
    ok(bench.post("entries", {"experiences": [row, {"input": TOKEN}]}), 201)
    alone = ok(bench.post("experiences", row | {"id": "f"}), 201)
    assert ok(bench.post("experiences", row))["input"] == alone["input"]


def test_an_edit_a_preview_and_an_error_show_no_secret(bench, cast):
    bench.post("experiences", {"id": "e", "input": "x"})
    edited = ok(bench.api.send("patch", f"{bench.path}/experiences/e", {"output": TOKEN}))
    failed = bench.load(f"input,reward,email\n{TOKEN},{TOKEN},c@example.com\n")
    assert (edited["output"], imports.can_start(failed)) == ("[REDACTED]", True)
    shown = [who.pages.get(failed.get_absolute_url()).text for who in (cast.teacher, cast.viewer)]
    assert [(TOKEN in page, "c@example.com" in page) for page in shown] == [
        *((False, True), (False, False))
    ]


def test_a_row_that_was_stored_with_its_secret_is_still_known_on_a_retry(bench):
    data = f"id,input\ne,Use {TOKEN}\n"
    Target.objects.update(redacts_secrets=False)
    bench.load(data)
    Target.objects.update(redacts_secrets=True)
    again = bench.load(data)
    assert (again.state, again.rows_added, TOKEN in Experience.objects.get().input) == (
        "done",
        0,
        True,
    )


def test_a_case_keeps_its_text_and_still_hides_its_twin_from_optimizers(bench):
    bench.add_cases([(f"Use {TOKEN}", "no")])
    bench.correct([(f"Use {TOKEN}", "no")])
    assert TOKEN in bench.items("suite")[0]["input"]
    assert bench.items("experiences", outside_suite=True) == []


def test_only_a_signed_in_admin_switches_redaction_off(bench, cast):
    assert bench.api.send("patch", bench.path, {"redacts_secrets": False}).status_code == 403
    form = form_of(cast.admin.pages.get(page := f"{bench.page}settings/"), "</h1>")
    del form["redacts_secrets"]
    cast.admin.pages.post(page, form)
    assert ok(bench.post("experiences", {"input": TOKEN}), 201)["input"] == TOKEN
