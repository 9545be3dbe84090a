"""No input of any host can break or stall a hook."""

import copy
import json
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from genes.client.hooks import dispatch, session
from genes.client.hosts.base import load_host
from genes.client.hosts.tools import FILE_HEADERS, MOVE_HEADER, patched_files
from genes.client.storage import fastjson
from tests.benchmarks.hook_speed import mixed_guards
from tests.genes.client.checkout import FOLDERS, NO_FORCE, PAYLOADS, Answer

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
ODD_TEXT = st.sampled_from(
    ["", "\0", "\ud800", "../..", "/", "~", "C:\\x", "a" * 300, "a/" * 3000, "[GeneTree]", "{", "*"]
)
RECORDED = [
    (host, path.stem)
    for host, folder in FOLDERS.items()
    for path in sorted((PAYLOADS / folder).glob("[A-Z]*.json"))
]
# The other hosts' inputs, beside the fields that all of one host's have.
SHELL, FILE = {"command": "ls -r a/*", "cwd": "."}, {"path": "old.py", "pattern": "x"}
UNRECORDED = {
    "cursor": [
        {"hook_event_name": event, "conversation_id": "c", "workspace_roots": ["."], **fields}
        for event, fields in [
            *((event, {}) for event in ("sessionStart", "preCompact", "sessionEnd")),
            ("beforeSubmitPrompt", {"prompt": "Go.", "generation_id": "g"}),
            ("beforeShellExecution", SHELL),
            ("beforeReadFile", {"file_path": "old.py"}),
            ("preToolUse", {"tool_name": "Grep", "tool_input": FILE}),
            ("preToolUse", {"tool_name": "MCP:move_file", "tool_input": {"source": "a"}}),
            ("postToolUse", {"tool_name": "Shell", "tool_input": SHELL, "tool_output": "{}"}),
            ("postToolUseFailure", {"tool_name": "Write", "tool_input": FILE, "failure_type": ""}),
            ("afterAgentResponse", {"text": "Done."}),
            ("subagentStop", {"status": "completed", "summary": "Done.", "loop_count": 0}),
        ]
    ],
    **{
        host: [
            {"hook_event_name": event, "session_id": "s", "timestamp": "t", "cwd": ".", **fields}
            for event, fields in [
                *((event, {"event_id": "e"}) for event in ("SessionStart", "PreCompact")),
                ("UserPromptSubmit", {"prompt": "Go."}),
                ("SubagentStart", {"agent_id": "a", "parent_agent_id": "s"}),
                ("PreToolUse", {"tool_name": "bash", "tool_input": SHELL}),
                ("PreToolUse", {"tool_name": "edit", "tool_input": FILE}),
                ("PreToolUse", {"tool_name": "apply_patch", "tool_input": {"patchText": ""}}),
                ("PostToolUse", {"tool_name": "edit", "tool_input": FILE}),
                ("PostToolUse", {"tool_name": "bash", "tool_result": {}, "exit_status": 0}),
                ("Stop", {"last_assistant_message": "Done."}),
            ]
        ]
        for host in ("copilot", "opencode")
    },
}


@pytest.fixture
def shop(shop, monkeypatch):
    monkeypatch.chdir(shop.root)
    shop.quick = True
    shop.cache([*mixed_guards(14), NO_FORCE | {"id": 99}])
    return shop


def places_in(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places_in(inner)


@pytest.mark.parametrize("host", [*FOLDERS, *UNRECORDED])
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(junks=st.lists(ODD_TEXT | JSON, min_size=1, max_size=2), data=st.data())
def test_no_field_of_any_input_can_break_a_hook(shop, host, junks, data):
    if host in UNRECORDED:
        payload = copy.deepcopy(data.draw(st.sampled_from(UNRECORDED[host])))
    else:
        payload = shop.payload(*data.draw(st.sampled_from([r for r in RECORDED if r[0] == host])))
    places = list(places_in(payload))
    for junk in junks:
        holder, key = places[data.draw(st.integers(0, len(places) - 1))]
        holder[key] = junk
    shutil.rmtree(shop.connection.path("told"), ignore_errors=True)
    answer = shop.in_process(host, payload)
    assert json.loads(fastjson.dumps(answer)) == answer
    assert not answer.objection
    assert not shop.events("fault")


def test_input_past_the_limit_is_refused_unread(shop, monkeypatch):
    monkeypatch.setattr(dispatch, "LARGEST_INPUT", 5_000)
    assert shop.agent().announce("git push -f" + " " * 4_000).objection
    assert "over 5,000 bytes" in shop.agent().announce("git push -f" + " " * 5_000).note


def test_a_call_on_too_many_files_is_checked_in_part_and_the_person_hears(shop, monkeypatch):
    patch = "".join(f"*** Delete File: vault7/{n}\n" for n in range(1_001))
    answer = shop.agent(host="codex").before("apply_patch", command=patch)
    assert (answer.decision, "first 1,000 files" in answer.note) == ("deny", True)
    monkeypatch.setattr(session, "CALL_SECONDS", -1)
    assert "cut short" in shop.agent().announce("ls").note


@pytest.mark.parametrize(
    ("start", "limit"),
    [("a=xx;" + "a=$a$a;" * 60, ""), ("git add a; git commit -m x;" * 30, "than 50 git commands")],
    ids=["doubling", "commits"],
)
def test_no_command_line_is_worked_on_until_its_time_runs_out(shop, start, limit):
    answer = shop.agent().announce(f"{start} git push -f")
    assert answer.objection
    assert limit in answer.note if limit else not answer.note


PATCH_LINES = st.builds(
    str.__add__,
    st.sampled_from([*FILE_HEADERS, MOVE_HEADER, "*** End Patch", "@@", "+", " "]),
    st.sampled_from(["old.py", "new.py", "old.py/x", ".git", "."]) | ODD_TEXT | st.text(),
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(PATCH_LINES, max_size=6))
def test_no_patch_can_break_a_hook_or_blame_an_unchanged_file(shop, lines):
    shutil.rmtree(shop.connection.path("told"), ignore_errors=True)
    for name in "PreToolUse.apply_patch", "PostToolUse.apply_patch":
        payload = shop.payload("codex", name, tool_input={"command": "\n".join(lines)})
        answer = shop.in_process("codex", payload)
        assert not answer.context
        assert "A step failed" not in answer.note


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(recorded=st.sampled_from(RECORDED), at=st.integers(0, 600), junk=st.binary(max_size=8))
def test_no_damaged_bytes_of_an_input_can_break_a_hook(shop, recorded, at, junk):
    data = json.dumps(shop.payload(*recorded)).encode()
    shutil.rmtree(shop.connection.path("told"), ignore_errors=True)
    with shop.own_home():
        answer = Answer(dispatch.respond(load_host(recorded[0]), data[:at] + junk + data[at + 4 :]))
    assert not answer.objection
    assert "A step failed" not in answer.note


@given(JSON)
def test_the_quick_json_agrees_with_the_standard_one(value):
    assert fastjson.loads(json.dumps(value, indent=1, ensure_ascii=False).encode()) == value
    assert json.loads(fastjson.dumps(value)) == value


@given(
    st.dictionaries(
        st.from_regex(r"[a-zé]([a-z /:.]{0,9}[a-z])?", fullmatch=True),
        st.lists(st.text().map(lambda t: t.replace("\n", "")) | st.just("*** Add File: decoy")),
    ),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_patchs_files_are_found_whatever_its_lines_hold(bodies, newline):
    lines = ["*** Begin Patch"]
    for path, body in bodies.items():
        lines += [f"*** Update File: {path}", "@@"]
        lines += [f"{'+- '[n % 3]}{line}" for n, line in enumerate(body)]
    assert patched_files(newline.join([*lines, "*** End Patch"])) == (list(bodies), [], {})
