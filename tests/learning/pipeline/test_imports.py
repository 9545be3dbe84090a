import csv
import io
import json

import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from learning.errors import Conflict, InvalidInput
from learning.pipeline.evidence import exports
from learning.pipeline.importing import imports, processing
from learning.pipeline.importing.cells import read_number, read_time
from learning.pipeline.importing.columns import ImportOptions
from learning.pipeline.importing.fields import FieldReader
from learning.pipeline.models import Experience, Reward, RewardDay, UploadChunk
from learning.pipeline.vocabulary import Ledger
from tests.learning.pipeline.support import Bench, Crash, daily_rewards, ok, read
from tests.support.cast import settle


def numbered(count):
    return "id,input,reward\n" + "".join(f"e{n},text {n},1\n" for n in range(count))


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr("learning.pipeline.importing.rows.ROWS_PER_STEP", 10)
    monkeypatch.setattr(imports, "CHUNK_BYTES", 200)


@pytest.mark.parametrize(
    "data",
    [
        'input,kind,reward,time\n"Hi, é",negative,-1.5,2026-03-14\n',
        '\ufeffInput ,KIND,Reward,Time\r\n\r\n"Hi, é", Negative , −1.5,14 March 2026\r\n,,,\r\n',
        "sep=;\nFeedback, by week\n\ninput;kind;reward;time;\nHi, é;negative;-1,5;14.03.2026;\n",
        "input|kind|reward|time\nHi, é  |negative|(１.5)|2026/03/14\n",
        "text\tfeedback kind\tvalue\tdate\rHi, é\tnegative\t-1.5\t3/14/2026",
        '{"input": "Hi, é", "kind": "negative", "reward": -1.5, "time": 1773446400, "id": null}\n',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(data):
    [row] = read(data)
    assert (row.input, row.kind, row.rewards[0].value) == ("Hi, é", "negative", -1.5)
    assert row.time.isoformat() == "2026-03-14T00:00:00+00:00"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('input,reward\n"two\nlines",1\nb,lots\n', 'Line 4: reward is "lots"'),
        ("input,kind,reward\na,odd,x\n", '"odd"). reward is "x"'),
        ("input,reward\na,NaN\n", "not a finite number"),
        ("input,reward,weight\na,1,-1\n", "Line 2: weight"),
        ("input;reward\na;1.234\n", "set the decimal mark"),
        ("input,time\na,01/02/2026\n", "set the date order"),
        ("input,time\na,March 2026\n", "not a whole date"),
        ("input,time\na,202603140930\n", "not a whole date"),
        ("input,time\na,1970-01-01T00:00+05:00\n", "from 1970"),
        ("input,output,reward\na,b,1\nc,d,2\nTotal,,3\n", "Line 4: This looks like a total"),
        ("```csv\ninput,output\na,b\n```\n", 'has 1. It starts with "```"'),
        ("input,kind\na,praise\n", "Line 2: kind"),
        ("input,output\n,b\n", "Line 2: input is empty"),
        ("input,output\na,b,c\n", "Line 2: The header has 2 columns and this row has 3"),
        ('input,output\na,b\n"open,c\nd,e\n', "Line 3: A quote is not closed"),
        ("input,metadata\na,{oops\n", "not valid JSON"),
        ("id,input\n1,a\n1,b\n", "Line 3: The id 1 is used twice"),
        ("text,question\na,b\n", "could each be input"),
        ("Frage,Antwort\na,b\n", 'No column holds input. Name one so, or map it; found "Frage"'),
        ("input\ncafé\n".encode("cp1252"), "Line 2: This is not utf-8 text"),
        ('{"input": "a"}\n{"input": \n', "Line 2: This is not valid JSON"),
        ('{"input": "a", "metadata": ' + '{"a":' * 40 + "1" + "}" * 41, "32 levels"),
        ('# export\n{"input": "a"}\n', "Line 1: This is not valid JSON"),
        ('[{"input": "a"}, 7]', "Item 2: Each row must be one object"),
        ("input\n", "no rows"),
        pytest.param("input\n" + "x" * 100_001, "100000 characters", id="long cell"),
        pytest.param("x" * 4_000_001, "A row is at most", id="long row"),
    ],
)
def test_a_bad_file_names_its_line_and_cause(bench, data, message):
    batch = bench.load(data)
    assert batch.state == "failed"
    assert message in batch.note
    assert not Experience.objects.exists()


def test_options_settle_what_is_ambiguous():
    data = "Frage;Punkte;Tag\ncafé;1.234;01/02/2026\n".encode("cp1252")
    columns = {"input": "frage", "reward": "Punkte", "time": "Tag"}
    options = {"encoding": "cp1252", "decimal": ",", "date_order": "dmy"}
    [row] = read(data, columns=columns, defaults={"source": "crm"}, **options)
    assert (row.input, row.rewards[0].value, row.time.month, row.source) == ("café", 1234, 2, "crm")


def test_a_zone_is_honoured_or_refused():
    assert read_time("14 Mar 2026 10:00 GMT+1", "").isoformat() == "2026-03-14T10:00:00+01:00"
    with pytest.raises(ValueError, match="not a whole date"):
        read_time("14 Mar 2026 10:00 CET", "")


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_an_exported_number_reads_back(number):
    assert read_number(repr(number), "", comma=False) == number


@given(st.text("'=+-@ \t\r\n\",;a") | st.text(st.characters(codec="utf-8", min_codepoint=1)))
def test_any_exported_text_is_no_formula_and_reads_back(text):
    record = {"id": "1", "input": f"{text}a", "expected": f"a{text}", "scorer": "exact"}
    record |= {"assertions": [], "tags": []}
    data = "".join(exports._csv_lines(Ledger.SUITE, iter([record])))
    cells = list(csv.reader(io.StringIO(data, newline="")))[1]
    assert not any(cell.lstrip(" ").startswith(tuple("=+-@\t\r")) for cell in cells)
    assert [row.model_dump() for row in read(data, "suite")] == [record]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_exports_import_again_unchanged(bench, cast, form):
    rewards = [{"value": -0.125, "components": {"a": 1}, "objective": "@x"}, {"value": 1.234}]
    rows = [
        {"input": "=1+1", "output": "'-2", "feedback": {"a": [1]}, "rewards": rewards},
        {"input": {"q": "é\r\n"}, "id": "-7", "trajectory": [1], "metadata": {"k": None}},
    ]
    assert bench.load("\n".join(map(json.dumps, rows))).rows_added == 2
    cases = [
        {"input": "+a", "expected": "^b", "scorer": "pattern", "tags": ["x, y"]},
        {"input": "c", "expected": "python: d", "scorer": "exact", "assertions": ["not-is-json"]},
    ]
    ok(bench.post("suite", {"cases": cases}), 201)
    copy = Bench(cast, "copy")
    for ledger in "experiences", "rewards", "suite":
        exported = bench.export(ledger, form)
        assert copy.load(exported, ledger).rows_added == 2
        assert copy.export(ledger, form) == exported
        assert bench.load(exported, ledger).rows_added == 0


def test_a_retry_adds_nothing_but_equal_rows_of_one_file_all_count(bench):
    data = "text,category,reward,agent\nhi,greet,1,a\nhi,greet,1,b\n"
    first, again = bench.load(data), bench.load(data)
    assert (first.rows_added, again.rows_added, Reward.objects.count()) == (2, 0, 2)
    assert first.note == 'Read "text" as input, "category" as expected. Ignored "agent".'
    assert not UploadChunk.objects.exists()


def test_a_late_bad_row_leaves_nothing_and_the_mended_file_goes_in(bench, small_steps):
    assert "Line 37" in bench.load(numbered(35) + "last,text,oops\n").note
    assert not any(rows.objects.exists() for rows in (Experience, Reward, RewardDay))
    assert bench.load(numbered(35)).rows_added == 35


@pytest.fixture
def half_imported(bench, small_steps, monkeypatch):
    batch, write_step = bench.begin_import(numbered(35)), processing._write_step

    def crashing(batch, *more):
        if batch.rows_read >= 20:
            raise Crash
        write_step(batch, *more)

    with monkeypatch.context() as patch:
        patch.setattr(processing, "_write_step", crashing)
        with pytest.raises(Crash):
            processing.process_import(batch.pk)
    assert Experience.objects.count() >= 20
    return batch


def test_a_half_done_import_shows_nowhere_and_resumes(bench, half_imported):
    assert bench.items("experiences") == bench.items("rewards") == []
    assert (bench.export("rewards", "jsonl"), daily_rewards(bench.target)) == (b"", [])
    assert bench.post("rewards", {"value": 1, "experience": "e1"}).status_code == 422
    assert "unfinished" in bench.post("experiences", {"id": "e1", "input": "text 1"}).text
    settle()
    assert len(bench.items("experiences")) == len(bench.items("rewards")) == 35
    assert [count for _, count, _ in daily_rewards(bench.target)] == [35]


def test_a_cancelled_import_leaves_nothing(bench, half_imported):
    ok(bench.api.delete(f"{bench.path}/imports/{half_imported.pk}"), 204)
    settle()
    assert not any(rows.objects.exists() for rows in (Experience, Reward, UploadChunk))


def test_erasing_an_import_takes_back_only_what_rests_on_it(bench):
    batch = bench.load(numbered(3))
    bench.post("rewards", {"value": 5, "experience": "e1"})
    bench.post("rewards", {"value": 7})
    bench.api.delete(f"{bench.path}/imports/{batch.pk}")
    settle()
    assert [row["value"] for row in bench.items("rewards")] == [7]
    assert [mean for *_, mean in daily_rewards(bench.target)] == [7]


def test_a_suite_is_added_to_or_replaced(bench):
    bench.load("input,expected\na,1\nb,2\n", "suite")
    assert bench.load("input,expected\nb,2\nc,3\n", "suite").rows_added == 1
    assert (
        "Line 2" in bench.load("input,expected,scorer\nd,(,pattern\n", "suite", replace=True).note
    )
    assert [case["input"] for case in bench.items("suite")] == ["a", "b", "c"]
    bench.load("input,expected\nb,2\n", "suite", replace=True)
    assert [case["input"] for case in bench.items("suite")] == ["b"]


def test_an_upload_that_breaks_off_imports_nothing(bench, cast):
    source = imports.Upload(io.BytesIO(b"input\nfirst\nsec"), "cut", size=100)
    with pytest.raises(InvalidInput, match="broke off"):
        imports.import_file(
            cast.admin.actor, bench.target, Ledger.EXPERIENCES, source, ImportOptions()
        )
    settle()
    assert not any(rows.objects.exists() for rows in (Experience, UploadChunk))


def test_the_api_takes_a_file_as_its_body(bench):
    url = f"/api/v1/projects/shop/{bench.path}/imports?ledger=rewards&map=value=stars&set=source=x"
    started = ok(bench.api.client.post(url, "stars\n4\n", content_type="text/csv"), 202)
    settle()
    assert bench.get(f"imports/{started['id']}")["state"] == "done"
    assert [(row["value"], row["source"]) for row in bench.items("rewards")] == [(4, "x")]


def test_the_commands_import_and_export_with_no_worker(bench, tmp_path, capfd):
    file = tmp_path / "feedback.csv"
    file.write_text("Frage\nhallo\n")
    call_command("import", "shop", "support", "experiences", str(file), "--map=input=Frage")
    assert "Rows added: 1." in capfd.readouterr().out
    call_command("export_ledger", "shop", "support", "experiences", "--format=jsonl")
    assert json.loads(capfd.readouterr().out)["input"] == "hallo"


def test_a_text_that_only_resembles_a_total_is_read():
    data = 'input,output,reward\n"Total",,3\ntotal,billing,1\nsum,,\n'
    assert [row.input for row in read(data)] == ["Total", "total", "sum"]


def test_feedback_that_is_laid_out_json_stays_an_object():
    [row] = read('input,feedback\na,"{\n  ""tone"": ""curt""\n}"\n')
    assert row.feedback == {"tone": "curt"}


def test_a_file_that_is_read_differently_the_second_time_is_not_taken_for_a_retry(bench):
    data = "input,right\nhi,greet\n"
    bench.load(data)
    assert "its expected differs" in bench.load(data, columns={"expected": "right"}).note


def test_a_token_is_told_that_it_cannot_replace_a_suite(bench):
    url = f"/api/v1/projects/shop/{bench.path}/imports?ledger=suite&replace=true"
    refusal = bench.api.client.post(url, "input,expected\na,1\n", content_type="text/csv")
    assert "signed-in" in ok(refusal, 403)["detail"]


def test_an_upload_that_is_cancelled_midway_leaves_no_bytes(bench, cast, small_steps):
    class Cancelling(io.BytesIO):
        def read(self, size):
            if self.tell() == size:
                imports.erase_import(cast.admin.actor, bench.target.batch_set.get())
                settle()
            return super().read(size)

    source = imports.Upload(Cancelling(numbered(99).encode()), "file")
    with pytest.raises(Conflict, match="cancelled"):
        imports.upload(cast.admin.actor, bench.target, Ledger.EXPERIENCES, source)
    assert not UploadChunk.objects.exists()


@pytest.mark.parametrize(
    "part",
    ['\ufeff"input",reward\r\n{},1\r\n', ",input\n0,{}\n", '\ufeff{{"input": "{}"}}\n'],
    ids=["CSV with a mark", "a blank name", "JSON Lines"],
)
def test_files_that_were_joined_read_as_one(part):
    assert [row.input for row in read(part.format("a") + part.format("b"))] == ["a", "b"]


def test_a_long_cell_that_is_not_read_stops_nothing():
    assert [row.input for row in read(f"input,raw\na,{'x' * 200_000}\n")] == ["a"]


@pytest.mark.parametrize(
    ("rewards", "message"),
    [
        ([{"value": 1, "wieght": 2}], "A reward is an object with"),
        ([{"value": 1}, {"objective": "a"}], "value is empty"),
        ([{"value": True}], "valid number"),
        ([{"value": 1, "experience": "other"}], "another experience"),
        ([{"value": 1}] * 101, "at most 100"),
        ([{"value": 1, "id": "r"}, {"value": 2, "id": "r"}], "r is used twice"),
    ],
)
def test_a_bad_reward_inside_an_experience_is_its_rows_problem(bench, rewards, message):
    rows = [{"input": "a", "rewards": rewards}, {"input": "b", "rewards": [{"value": 0}]}]
    batch = bench.load("\n".join(map(json.dumps, rows)), skip_bad_rows=True)
    assert ("Line 1: " in batch.note, message in batch.note) == (True, True)
    assert (Experience.objects.get().input, Reward.objects.get().value) == ("b", 0)
    assert (batch.rows_added, batch.rewards_added) == (1, 1)


def test_json_lines_may_open_with_a_list_that_a_document_would_keep_its_rows_in(bench):
    rows = [{"items": ["tea"], "input": text} for text in "ab"]
    assert bench.load("\n".join(map(json.dumps, rows))).rows_added == 2


CELLS = {
    "id": ["", "a", " b ", ".", "é\t", "x" * 201],
    "source": ["", " ", "chat", "a\tb"],
    "output": ["", " ", "é", "a\0", "\ud800", None, 7, "x" * 100_001],
    "time": ["", "2026-03-14T10:00:00+01:00", "2026-03-14 10:00:00.5", "1969-03-14T10:00:00Z"],
}


@given(st.sampled_from(sorted(CELLS)), st.data())
def test_a_column_reads_the_same_whole_as_cell_by_cell(field, data):
    def column(cells):
        problems, reader = {}, FieldReader(ImportOptions(), comma=False)
        given = {"input": ["a"] * len(cells), field: cells}
        values = reader.experiences(given, range(len(cells)), problems)[field]
        return [(value, problems.get(at)) for at, value in enumerate(values)]

    cells = data.draw(st.lists(st.sampled_from(CELLS[field]), min_size=1, max_size=3))
    # A list is in no field's usual form.
    assert column(cells) == column([*cells, []])[:-1]


def test_each_reward_of_a_large_import_belongs_to_its_own_experience(bench):
    bench.load("input,reward\n" + "".join(f"{n},{n}\n" for n in range(543)))
    pairs = Reward.objects.values_list("value", "experience__input")
    assert [(value, int(text)) for value, text in pairs.order_by("value")] == [
        (n, n) for n in range(543)
    ]
