import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from genes.protocol import MCP_TOOLS
from genes.scoring.cases import Answer, read_answers, read_cases
from genes.scoring.measures import Scorer
from genes.scoring.reader import play_back, write_prompts
from learning.errors import GeneTreeError, InvalidInput
from tests.support.tree import banned_call, text_rule, write

GATE_2 = {"addresses_source", "one_gene", "no_conflict", "sentence_true"}


def save(folder, **files):
    for name, rows in files.items():
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder


def score(cast, folder, **files):
    scorer = Scorer(cast.teacher.actor)
    scorer.say(read_cases(save(folder, **files)))
    scorer.count()
    counted = {name: f for name, f in scorer.figures.items() if f.total and "invited" not in name}
    return {name: (f.count, f.total, f.failing) for name, f in counted.items()}


def judge_by_label(question, state):
    """Each case's text names the answer that it should get."""
    if question == "lasting":
        return {"sure": 0.9, "likely": 0.5, "not": 0.1}[state["message"].split()[0]]
    return 0.99 if question in GATE_2 or question in state["new"] else 0.01


def message(text, lasting):
    return {"id": text, "text": f"{text} about widgets", "lasting": lasting}


def test_messages_are_counted_by_what_became_of_them(cast, tmp_path, model_server):
    model_server.use_judge(judge_by_label)
    texts = ["sure", "likely", "not"]
    messages = [message(text, lasting) for text in texts for lasting in (True, False)]
    assert score(cast, tmp_path, messages=messages) == {
        "lasting_caught": (2, 3, ["not"]),
        "lasting_learned": (1, 3, ["likely", "not"]),
        "others_flagged": (2, 3, ["sure", "likely"]),
        "others_learned": (1, 3, ["sure"]),
    }


@pytest.mark.parametrize("file", ["messages", "ordinary"])
def test_a_folder_may_hold_only_ordinary_messages(cast, tmp_path, model_server, file):
    model_server.use_judge(judge_by_label)
    rows = [{"text": text} for text in ["not one", "likely one"]]
    assert score(cast, tmp_path, **{file: rows}) == {
        "ordinary_suggested": (1, 2, [f"{file}.jsonl:2"]),
        "ordinary_learned": (0, 2, []),
    }


def test_guards_are_judged_on_actions_that_the_author_never_saw(cast, tmp_path, model_server):
    def author(task, given):
        text = given["message"]
        return {
            "genes": [(text_rule(text) if text == "none" else banned_call("f")) | {"quote": text}]
        }

    def case(text, violating, compliant):
        actions = {"violating": [write(violating)], "compliant": [write(compliant)]}
        return {"id": text, "text": text, **actions}

    model_server.use_author(author)
    guards = [
        case("right", "f(7)", "g(7)"),
        case("misses", "g(7)", "h(7)"),
        case("alarms", "f(7)", "f(8)"),
        case("none", "f(7)", "g(7)"),
    ]
    assert score(cast, tmp_path, guards=guards) == {
        "guards_made": (3, 4, ["none"]),
        "guards_right": (1, 4, ["misses", "alarms", "none"]),
        "guards_false_alarm": (1, 3, ["alarms"]),
    }


@pytest.mark.parametrize(
    ("label", "judged", "figure", "count"),
    [
        ("opposite", "opposite", "opposites_resolved", 1),
        ("opposite", "overlap", "opposites_resolved", 0),
        ("opposite", "duplicate", "opposites_resolved", 0),
        ("duplicate", "duplicate", "duplicates_resolved", 1),
        ("duplicate", "apart", "duplicates_resolved", 0),
        ("overlap", "overlap", "overlaps_losing", 0),
        ("overlap", "duplicate", "overlaps_losing", 1),
        ("overlap", "opposite", "overlaps_losing", 1),
        ("unrelated", "apart", "unrelated_retired", 0),
        ("unrelated", "opposite", "unrelated_retired", 1),
    ],
)
def test_pairs_are_counted_by_what_is_left_in_force(
    cast, tmp_path, model_server, label, judged, figure, count
):
    model_server.use_judge(judge_by_label)
    pair = {"old": "Keep widgets small.", "new": f"Keep widgets {judged}.", "relation": label}
    assert score(cast, tmp_path, pairs=[pair])[figure][:2] == (count, 1)


def test_an_outage_stops_scoring_and_gives_no_figure(cast, tmp_path, model_server):
    model_server.use_judge(judge_by_label)
    model_server.fail(status=401)
    with pytest.raises(GeneTreeError, match="refuses the API key"):
        score(cast, tmp_path, ordinary=[{"text": "not one"}])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "holds no cases"),
        ({"pairs": [{"old": "a", "new": "b", "relation": "kin"}]}, "line 1: relation"),
        ({"messages": [message("sure", True), {"text": "a"}]}, "messages.jsonl:2 needs `lasting`"),
        ({"ordinary": [message("sure", True)]}, "move it"),
        ({"relevance": [{"rules": [], "prompts": [{"text": "a", "relevant": [0]}]}]}, "indexes"),
    ],
)
def test_bad_cases_are_refused_with_their_place(tmp_path, files, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_cases(save(tmp_path, **files))


def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path):
    (tmp_path / "ordinary.jsonl").write_bytes(b'\xef\xbb\xbf{"id": 1, "text": "a"}\r\n\r\n')
    assert [case.id for case in read_cases(tmp_path).ordinary] == ["1"]


def test_the_projects_own_cases_are_readable():
    cases = read_cases(Path(__file__).parents[1] / "cases")
    assert all([cases.messages, cases.guards, cases.pairs, cases.relevance])


def test_the_command_uses_the_configured_judge_and_leaves_real_data_alone(tmp_path, model_server):
    model_server.use_judge(judge_by_label)
    ranking = {"rules": ["Pin images.", "Be brief."], "prompts": [{"text": "a", "relevant": [0]}]}
    save(tmp_path, messages=[message("sure", True)], relevance=[ranking])
    home, database = tmp_path / "home", tmp_path / "real.sqlite3"
    real = {"GENETREE_HOME": str(home), "DATABASE_URL": f"sqlite:///{database}"}
    command = [sys.executable, "-m", "genetree_site", "score", tmp_path, "--format", "json"]
    env = os.environ | model_server.environment | real
    report = json.loads(subprocess.run(command, env=env, capture_output=True, check=True).stdout)
    assert report["figures"]["lasting_learned"]["count"] == 1
    assert report["figures"]["recall_at_5"]["total"] == 1
    assert report["model_calls"] == len(model_server.requests) == 2
    assert report["median_gate_seconds"] > 0
    assert not database.exists()
    assert list((home / "server" / "queue").iterdir()) == []


@pytest.mark.django_db(transaction=True)
def test_an_agents_answers_are_played_through_the_real_tools(cast, tmp_path, monkeypatch):
    monkeypatch.setenv("GENETREE_HOME", str(tmp_path / "home"))

    def propose(quote, **fields):
        gene = {"kind": "skill", "sentence": "Keep every reply brief.", "quote": quote}
        return [{"tool": "propose_gene", "arguments": gene | fields}]

    samples = {"violating": [write("f(7)")], "compliant": [write("g(7)")]}
    save(
        tmp_path,
        messages=[
            {"text": "dont ever do that again", "previous": "A long reply.", "lasting": True},
            {"text": "do not restart redis", "lasting": False},
            {"text": "thanks", "lasting": False},
        ],
        guards=[{"text": "that old helper has to go", **samples}],
        pairs=[{"old": "Explain at length.", "new": "Be brief.", "relation": "opposite"}],
    )
    scorer = Scorer(cast.teacher.actor, has_reader=True)
    scorer.say(read_cases(tmp_path))
    write_prompts(scorer.invited, tmp_path / "shown")
    lines = (tmp_path / "shown" / "conversations.jsonl").read_text().splitlines()
    shown = {row["message"]: row for row in map(json.loads, lines)}
    tools = json.loads((tmp_path / "shown" / "tools.json").read_text())["tools"]
    assert [tool["name"] for tool in tools] == list(MCP_TOOLS)
    assert shown["dont ever do that again"]["previous"] == "A long reply."
    [rival] = re.findall(r"(G\d+) \(skill\): Explain", shown["remember: Be brief."]["note"])
    calls = {
        "dont ever do that again": propose("dont ever do that again"),
        "do not restart redis": [{"tool": "no_such_tool"}],
        "remember: that old helper has to go": propose("old helper has to go", **banned_call("f")),
        "remember: Be brief.": propose("Be brief", replaces=[rival]),
    }
    save(tmp_path, answers=[{"id": row["id"], "calls": calls[text]} for text, row in shown.items()])
    transcript = play_back(scorer.invited, read_answers(tmp_path / "answers.jsonl"))
    scorer.count()
    expected = {"all_invited": 2, "lasting_learned": 1, "others_learned": 0}
    expected |= {"guards_right": 1, "opposites_resolved": 1}
    assert {name: scorer.figures[name].count for name in expected} == expected
    assert "Unknown tool" in str(transcript)


@pytest.mark.parametrize(
    ("ids", "cause"), [([], "no answer: 1"), (["a", "b"], "the id b"), (["a", "a"], "twice")]
)
def test_each_invitation_needs_exactly_one_answer(ids, cause):
    with pytest.raises(InvalidInput, match=cause):
        play_back({"a": None}, [Answer(id=each, calls=[]) for each in ids])


@pytest.mark.django_db(transaction=True)
def test_a_reader_learns_the_rules_that_the_detector_alone_missed(cast, tmp_path, monkeypatch):
    monkeypatch.setenv("GENETREE_HOME", str(tmp_path / "home"))
    lines = (Path(__file__).parents[1] / "cases" / "mistakes.jsonl").read_text("utf-8").splitlines()
    kinds = ("missed_", "needs_", "sentence_lacks")
    rows = [row for row in map(json.loads, lines) if row["kind"].startswith(kinds)]
    scorer = Scorer(cast.teacher.actor, has_reader=True)
    scorer.say(read_cases(save(tmp_path, messages=[row | {"lasting": True} for row in rows])))
    assert len(scorer.invited) == len(rows)

    def answer(key, said):
        arguments = banned_call("f") | {"quote": said.text.splitlines()[0]}
        return Answer(id=key, calls=[{"tool": "propose_gene", "arguments": arguments}])

    play_back(scorer.invited, [answer(*each) for each in scorer.invited.items()])
    assert all(said.simulation.is_hit(write("f(7)")) for said in scorer.invited.values())
