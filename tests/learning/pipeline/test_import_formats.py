"""Ordinary files, and other tools' files, are read as their writers meant them."""

import io
import json
from datetime import date

import openpyxl
import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from learning.errors import InvalidInput
from learning.pipeline.importing import processing
from learning.pipeline.models import Batch, Experience, Reward, UploadChunk
from tests.learning.pipeline.support import daily_rewards, form_of, ok, read
from tests.support.cast import settle

ROWS = """\
Your app is broken,complaint
Thanks a lot,praise
I want my money back,refund
How do I export?,question
It crashed again,complaint
Where is the menu?,question
"""


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.create_sheet("Other").append(["input"])
    book.save(file)
    return file.getvalue()


def upload(bench, data, ledger="experiences"):
    file = SimpleUploadedFile("file", data.encode() if isinstance(data, str) else data)
    return bench.cast.admin.pages.post(
        f"{bench.page}imports/", {"ledger": ledger, "file": file}
    ).url


def submit(bench, page, **changes):
    """Sends the page's form as it stands, and gives the import's page once it has ended."""
    pages = bench.cast.admin.pages
    started = pages.post(page, form_of(pages.get(page), "<h2>Columns") | changes)
    settle()
    return pages.get(started.url)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Message,Category", {}),
        ("Complaints of March\n\nMessage,Category", {}),
        ("Report,\nMessage,Category", {}),
        (",Category", {"input": "column 1"}),
        ("Nachricht,Art", {"input": "Nachricht", "expected": "Art"}),
    ],
)
def test_a_cell_that_is_a_fields_name_makes_no_row_the_header(header, columns):
    rows = read(f"{header}\n{ROWS}", columns=columns)
    assert [f"{row.input},{row.expected}" for row in rows] == ROWS.splitlines()


@pytest.mark.parametrize("header", ["Nachricht,Art\n", ",Category\n", ""])
def test_a_header_that_names_no_input_is_refused_rather_than_looked_for_below(header):
    with pytest.raises(InvalidInput, match="Line 1: No column holds input"):
        read(header + ROWS)


def test_a_header_with_a_blank_name_is_no_title():
    with pytest.raises(InvalidInput, match="Line 1: No column holds input"):
        read("Nachricht,,Art\nWhy?,question,x\nThanks,praise,y\n")


def test_the_header_can_be_named():
    [row] = read("Export,March\nFrage,Art\na,b\n", header_line=2, columns={"input": "Frage"})
    assert row.input == "a"


def test_an_answer_beats_a_category_and_is_the_output_where_it_was_scored():
    data = "question,category,answer\nWhy?,billing,Because\n"
    [case], [row] = read(data, "suite"), read(data)
    assert (case.expected, case.tags, row.expected) == ("Because", ["billing"], "Because")
    [row] = read("question,answer,reward\nWhy?,No idea,-1\n")
    assert (row.output, row.expected) == ("No idea", "")


@pytest.mark.parametrize(
    "data",
    [
        workbook(["Feedback"], [], ["input", "reward", "time"], ["café", -1.5, date(2026, 3, 14)]),
        "input\treward\ttime\r\ncafé\t-1.5\t2026-03-14\r\n".encode("utf-16"),
        json.dumps([{"input": "café", "reward": -1.5, "time": "2026-03-14"}], indent=2),
        json.dumps({"data": [{"input": "café", "reward": -1.5, "createdAt": "2026-03-14"}]}),
    ],
    ids=["workbook", "UTF-16", "JSON array", "an API's answer"],
)
def test_workbooks_utf16_and_json_arrays_are_read(data):
    [row] = read(data)
    assert (row.input, row.rewards[0].value, row.time.day) == ("café", -1.5, 14)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (workbook(["input"], ["a"])[:200], "not a workbook"),
        (b"\xd0\xcf\x11\xe0 old", "old or a locked workbook"),
        ("tests: &a [*a, *a]\n", "at most"),
        ("tests:\n  - vars: [\n", "Line 3: This is not valid YAML"),
        ("tests: file://tests.csv\n", "Import that file"),
    ],
    ids=range(5),
)
def test_a_document_that_cannot_be_read_says_why(data, words):
    with pytest.raises(InvalidInput, match=words):
        read(data, "suite")


def test_a_key_that_first_appears_late_is_read_by_page_too(bench):
    late = {"input": "last", "expected": "x", "reward": 1}
    submit(bench, upload(bench, lines(*({"input": str(n)} for n in range(2100)), late)))
    assert Reward.objects.get().experience.expected == "x"


def test_every_option_can_be_changed_after_a_failure_without_uploading_again(bench, cast):
    data = (
        "Frage,Tag\n" + "".join(f"text {n},01/02/2026\n" for n in range(60)) + "café,01/02/2026\n"
    )
    mapped = {"columns.input": "Frage", "columns.time": "Tag"}
    page = submit(bench, upload(bench, data.encode("cp1252")), **mapped)
    assert ("set the date order" in page.text, "Line 62: This is not utf-8" in page.text) == (
        True,
        True,
    )
    address = page.request["PATH_INFO"]
    assert "Added 61 rows" in submit(bench, address, encoding="cp1252", date_order="dmy").text
    assert cast.admin.pages.post(address, mapped).status_code == 409
    assert Experience.objects.get(input="café").created_at.month == 2


def test_all_bad_rows_are_named_at_once_and_can_be_left_out(bench):
    batch = bench.load("id,input,reward\n1,a,x\n2,b,1\n3,,1\n2,c,1\n5,d,1,extra\n6,e,1\n")
    assert [line.split(":")[0] for line in batch.note.splitlines()] == [
        *("Line 2", "Line 4", "Line 5", "Line 6", "Bad rows")
    ]
    again = ok(bench.post(f"imports/{batch.pk}/retry?skip_bad_rows=true"), 202)
    settle()
    done = bench.get(f"imports/{again['id']}")
    assert (done["rows_added"], done["bad_rows"], "Line 6" in done["note"]) == (2, 4, True)


def test_a_failed_imports_file_is_forgotten_after_a_day(bench):
    bench.load("input,reward\na,x\n")
    assert UploadChunk.objects.exists()
    with time_machine.travel(timezone.now() + 1.1 * processing.FILE_KEPT_FOR):
        processing.forget_abandoned_uploads(0)
    assert not UploadChunk.objects.exists()


@pytest.mark.parametrize("ledger", ["experiences", "suite"])
def test_erasing_an_import_leaves_the_rows_that_a_later_one_holds_too(bench, cast, ledger):
    first = bench.load("input,expected,reward\nonly,x,5\nboth,x,1\n", ledger)
    second = bench.load("input,expected,reward\nboth,x,1\nnew,x,3\n", ledger)
    for batch, left in (first, {"both", "new"}), (second, set()):
        cast.admin.pages.post(batch.get_absolute_url(), {"action": "erase"})
        settle()
        assert {row["input"] for row in bench.items(ledger)} == left
        assert Batch.objects.get(pk=second.pk).rows_added == len(left)
        means = [mean for *_, mean in daily_rewards(bench.target)]
        assert means == ([2] if left and ledger == "experiences" else [])


def test_rewards_that_are_mapped_the_second_time_are_counted(bench):
    data = "input,stars\n" + "".join(f"text {n},{n}\n" for n in range(4))
    bench.load(data)
    page = submit(bench, upload(bench, data), **{"columns.reward": "stars"}).text
    assert ("Added 0 rows and 4 rewards" in page, "Erase 0 rows and 4 rewards" in page) == (
        True,
        True,
    )


def test_a_file_with_no_ids_that_has_grown_adds_only_its_new_rows(bench):
    bench.load("input,reward\na,1\na,1\nb,1\n")
    assert bench.load("reward;input\r\n1;c\r\n1;a\r\n1;a\r\n1;b\r\n1;a\r\n").rows_added == 2
    assert (Experience.objects.count(), Reward.objects.count()) == (5, 5)


def test_a_file_whose_rows_were_numbered_by_line_is_not_doubled(bench):
    first = bench.load("input\na\n")
    Batch.objects.update(options={"encoding": "utf-8"})
    Experience.objects.update(key=f"{first.digest[:12]}-0000002")
    assert bench.load("input\na\n").rows_added == 0


def test_other_columns_can_be_the_variables():
    [case] = read(
        "language,body,expected\nFrench,Hi,icontains:salut\n", "suite", columns={"input": "*"}
    )
    assert json.loads(case.input) == {"language": "French", "body": "Hi"}
    assert case.assertions == [{"type": "icontains", "value": "salut"}]


PROMPTFOO = """\
# A comment
prompts: [file://prompt.txt]
defaultTest:
  vars: {tone: Yes}
  assert:
    - $ref: '#/shared/polite'
tests:
  - vars: {city: [Paris, Rome]}
    metadata: {area: travel}
    assert:
      - {type: icontains, value: '{{city}}'}
shared:
  polite: {type: not-llm-rubric, value: It is rude}
"""


def test_promptfoos_tests_are_read_with_their_defaults_and_combinations():
    paris, rome = read(PROMPTFOO, "suite")
    assert (json.loads(rome.input), rome.tags) == ({"tone": "Yes", "city": "Rome"}, ["area=travel"])
    assert [(each["type"], each["value"]) for each in paris.assertions] == [
        *(("not-llm-rubric", "It is rude"), ("icontains", "Paris"))
    ]
    [case] = read(
        'a,b,__expected1,__expected2,__metadata:tags[]\n1,2,grade:Kind,Hi,"x,y"\n', "suite"
    )
    assert (json.loads(case.input), case.tags) == ({"a": "1", "b": "2"}, ["x", "y"])
    assert [each["type"] for each in case.assertions] == ["llm-rubric", "equals"]


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (PROMPTFOO.replace("icontains", "javascript"), "javascript"),
        (PROMPTFOO.replace("icontains,", "icontains, transform: x,"), "icontains with transform"),
        ("a,__expected,__expected2\n1,fn:output.length > 3,Hi\n", "fn"),
        ("a,__expected,__expected2\n1,latency(500),Hi\n", "latency"),
    ],
)
def test_an_assertion_that_is_lacking_is_named_and_left_out_only_on_request(bench, data, name):
    assert f"no assertion {name}." in bench.load(data, "suite").note
    assert f"Left out the assertions {name}." in bench.load(data, "suite", skip_lacking=True).note
    assert {len(case["assertions"]) for case in bench.items("suite")} == {1}


def test_openais_chat_lines_are_cases_or_experiences():
    def chat(*turns):
        return {"messages": [{"role": role, "content": text} for role, text in turns]}

    first = [("system", "Be kind"), ("user", "Hi"), ("assistant", "Hello")]
    data = lines(chat(*first), chat(*first, ("user", "Bye"), ("assistant", "So long")))
    for ledger in "suite", "experiences":
        short, long = read(data, ledger)
        assert (short.input, short.expected, long.expected) == ("Hi", "Hello", "So long")
        assert json.loads(long.input) == chat(*first[1:], ("user", "Bye"))["messages"]


def test_langfuses_items_traces_and_scores_are_read(bench):
    item = {"id": "i", "status": "ACTIVE", "input": {"q": "a"}, "sourceTraceId": None}
    answer = {"expectedOutput": {"role": "assistant", "content": "b"}}
    [case] = read(json.dumps([item | answer, item | {"status": "ARCHIVED"}]), "suite")
    assert (case.input, case.expected) == ('{"q": "a"}', "b")
    trace = {"id": "t", "timestamp": "2026-03-14T10:00:00.000Z", "sessionId": None, "input": "a"}
    bench.load(lines(trace | {"output": "b", "scores": {"csat": [1], "tone": ["warm"]}}))
    bench.load('"id","traceId","name","value"\n"""s""","""t""","""speed""","0.5"\n', "rewards")
    rewards = {
        (row["objective"], row["value"], row["experience"]) for row in bench.items("rewards")
    }
    assert rewards == {("csat", 1, "t"), ("speed", 0.5, "t")}
    assert bench.items("experiences")[0]["feedback"] == {"tone": "warm"}


def test_promptfoo_tests_with_no_assertion_pass_no_candidate(bench, model_server):
    model_server.use_chat(lambda prompt, system: "anything")
    assert "left out of the gate: 1." in bench.load("- vars: {q: a}\n", "suite").note
    assert bench.load(bench.export("suite", "csv"), "suite").state == "done"
    ok(bench.stage("v1"), 201)
    assert "No case has" in ok(bench.activate("v1"), 409)["detail"]
    bench.add_cases([("b", "right")])
    [candidate] = bench.offer("Say {{q}}")["candidates"]
    assert (candidate["status"], candidate["cases"], candidate["pass_rate"]) == ("rejected", 1, 0)


@pytest.mark.parametrize("answer", ['["a", "b"]', "grade: A", "python: print(1)"])
def test_a_recorded_answer_is_never_an_assertion(answer):
    turns = [{"role": "user", "content": "q"}, {"role": "assistant", "content": answer}]
    for record in {"messages": turns}, {"input": "q", "expectedOutput": answer}:
        [case] = read(lines(record), "suite")
        assert (case.expected, case.assertions) == (answer, [])


@pytest.mark.parametrize(
    "data",
    [
        "- input: a\n  assertions: ['equals: b']\n",
        "env:\n  X: y\ndefaultTest:\n  assert: [{type: equals, value: b}]\ntests: [vars: {q: a}]\n",
        "defaultTest:\n  assert: [{type: equals, value: c}]\ntests:\n"
        "- options: {disableDefaultAsserts: true}\n  assert: [{type: equals, value: b}]\n",
        lines({"vars": {"q": "a"}, "expected": "b"}),
        lines({"input": "a", "assert": [{"type": "equals", "value": "b"}]}),
    ],
)
def test_a_case_has_the_assertions_that_its_file_gives_it(data):
    [case] = read(data, "suite")
    assert case.assertions == [{"type": "equals", "value": "b"}]


@pytest.mark.parametrize("cell", ["skill-used: x", "trajectory:tool-used: x", "agent-rubric: x"])
def test_promptfoos_assertions_on_agents_are_named(cell):
    with pytest.raises(InvalidInput, match="has no assertion"):
        read(f"q,__expected\na,{cell}\n", "suite")


def test_a_helpdesks_columns_are_not_taken_for_another_tools():
    rows = read("Report: March\nquestion,messages,status,sessionId\na,3,ARCHIVED,s\nb,4,OPEN,t\n")
    assert [row.input for row in rows] == ["a", "b"]


@pytest.mark.parametrize("names", [("input", "vars"), ("query", "message")])
def test_a_column_beside_the_input_does_not_take_its_place(names):
    [row] = read(lines(dict(zip(names, ["a", {"q": "b"}], strict=True))))
    assert row.input == "a"
