"""Whatever goes wrong on our side, the agent carries on and the person hears of it once."""

import errno
import json
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from genes.client.hooks.dispatch import respond
from genes.client.hosts.base import load_host
from genes.client.hosts.tools import FILE_HEADERS, MOVE_HEADER, patched_files
from genes.client.remote import sync
from genes.client.storage import fastjson, files, outbox
from tests.genes.client.checkout import FOLDERS, NO_FORCE, PAYLOADS, Answer, gene

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
ODD_TEXT = st.sampled_from(["", "\0", "\ud800", "../..", "/", "C:\\x", "a" * 300, "[GeneTree]"])
RECORDED = [
    (host, path.stem)
    for host, folder in FOLDERS.items()
    for path in sorted((PAYLOADS / folder).glob("[A-Z]*.json"))
]


def test_with_the_server_stopped_guards_answer_events_queue_and_the_person_is_told_once(shop):
    agent = shop.agent()
    answers = [agent.prompt("Never use eval."), agent.stop(), agent.prompt(), agent.stop()]
    assert ["does not answer" in answer.note for answer in answers] == [True, False, False, False]
    assert agent.announce("git push -f").objection
    assert shop.events("message")[0]["text"] == "Never use eval."


def test_a_hanging_server_is_waited_for_once_and_never_by_a_guard(shop, dead_port):
    dead_port.listen()
    agent = shop.agent()
    answer = agent.prompt()
    assert "timed out" in answer.note
    assert NO_FORCE["sentence"] in answer.context
    assert agent.announce("git push -f").objection
    assert agent.stop() == {}
    dead_port.setblocking(False)
    requests = []
    with pytest.raises(BlockingIOError):  # noqa: PT012
        while True:
            with dead_port.accept()[0] as caller:
                requests.append(caller.recv(4).decode().strip())
    assert requests == ["GET", "GET"]


def test_a_name_lookup_that_never_ends_counts_as_a_hanging_server(shop, monkeypatch):
    over = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: over.wait(60) and [])
    monkeypatch.setattr(sync, "HOOK_TIMEOUT", 0.05)
    answer = shop.in_process("claude", shop.payload("claude", "UserPromptSubmit"))
    over.set()
    assert "timed out" in answer.note
    assert NO_FORCE["sentence"] in answer.context
    assert shop.events("message")


def test_a_secret_in_a_prompt_is_never_written_down(shop):
    shop.agent().prompt("remember the staging password is FAKE-pw-123")
    assert "staging password" in shop.events("message")[0]["text"]
    assert b"FAKE-pw-123" not in shop.stored()


def test_a_secret_in_a_hit_is_gone_when_the_turn_has_been_reported(shop, agent):
    assert agent.announce("git push -f https://me:FAKE-pw-123@example.com/shop").objection
    agent.stop()
    assert shop.events("turn")[0]["hits"]
    assert b"FAKE-pw-123" not in shop.stored()


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_secret_in_a_command_is_gone_when_its_turn_is_over(shop, is_interrupted):
    shop.quick, agent = True, shop.agent()
    shop.cache([gene(1, "Test first.", {"run_first": ["pytest"], "before": ["commit"]})])
    agent.prompt()
    agent.run("DB_PASSWORD=FAKE-pw-123 pytest", passes=False)
    agent.run("DB_PASSWORD=FAKE-pw-123 pytest")
    agent.prompt() if is_interrupted else agent.stop()
    assert b"FAKE-pw-123" not in shop.stored()
    assert agent.announce("git commit -m x") == {}


def test_a_checkout_with_no_server_says_that_a_correction_is_not_learned(shop):
    shop.quick, connection = True, shop.connection
    connection.token = ""
    connection.save()
    prompts = "Add a total.", "No, never use eval here.", "Always run the tests."
    notes = [shop.agent().prompt(text).note for text in prompts]
    assert ["genetree connect" in note for note in notes] == [False, True, False]
    assert "genetree connect" in shop.agent("later").prompt("don't do that again").note


def test_a_huge_prompt_is_cut_to_the_limit_and_keeps_its_end(shop):
    shop.agent().prompt("log line\n" * 20_000 + "Never use eval.")
    text = shop.events("message")[0]["text"]
    assert len(text) <= 50_000
    assert text.endswith("Never use eval.")


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"\xff\xfe", b"[" * 100_000], ids=range(5))
def test_input_that_is_no_json_object_lets_the_action_through(shop, data):
    first, second = shop.hook("claude", data), shop.hook("claude", data)
    assert list(first) == ["systemMessage"]
    assert "not a JSON object" in first.note
    assert second == {}


def test_hooks_without_a_connection_say_so(shop):
    shutil.rmtree(shop.home)
    assert "genetree connect" in shop.agent().announce("git push -f").note


def test_a_fault_of_ours_lets_the_action_through_is_told_once_and_is_queued(shop, monkeypatch):
    def panic(*_):
        raise BaseException("words that must stay private")

    monkeypatch.setattr("genes.client.hooks.session.run_checks", panic)
    payload = shop.payload("claude", "PreToolUse.Bash", tool_input={"command": "git push -f"})
    first, second = shop.in_process("claude", payload), shop.in_process("claude", payload)
    assert list(first) == ["systemMessage"]
    assert second == {}
    (fault,) = shop.events("fault")
    assert "genes.client.hooks.session" in fault["summary"]
    assert "private" not in fault["summary"] + first.note


def damage(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)


def test_damaged_compiled_checks_are_rebuilt_without_the_server(shop):
    damage(next(shop.home.rglob("*.checks")))
    assert shop.agent().announce("git push -f").objection


def test_a_wholly_damaged_cache_is_told_once(shop):
    for path in Path(shop.connection.path("views")).iterdir():
        damage(path)
    agent = shop.agent()
    assert "cached rules were damaged" in agent.announce("git push -f").note
    assert agent.announce("git push -f") == {}


@pytest.mark.parametrize("name", ["turn.json", "journal", "snapshot"])
def test_a_damaged_turn_does_not_spoil_the_next(shop, agent, name):
    agent.announce("ls")
    next(shop.home.rglob(name)).write_text('\n{"torn')
    assert agent.announce("git push -f").objection
    agent.prompt()
    shop.write("a.py", "print(1)\n")
    assert "a.py:1" in agent.stop().objection


def test_a_torn_queue_file_is_dropped_with_a_message_and_the_rest_is_kept(shop):
    for text in "first", "second":
        outbox.queue_event(shop.connection, {"type": "message", "text": text})
    torn = Path(shop.connection.path("queue", outbox.waiting(shop.connection)[0]))
    torn.write_bytes(torn.read_bytes()[:20])
    assert "damaged file in the event queue" in shop.agent().prompt("third").note
    assert [event["text"] for event in shop.events("message")] == ["second", "third"]


def test_the_queue_is_bounded_and_gives_up_reports_before_corrections(shop, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_EVENTS", 3)
    exchange = sync.Exchange(shop.connection)
    for n, kind in enumerate(["message", "turn", "turn", "message", "turn"]):
        exchange.add({"id": n, "type": kind})
    assert [event["id"] for event in shop.events("message") + shop.events("turn")] == [0, 3, 4]
    assert len(exchange.notes.lines) == 1


def test_parallel_prompts_each_queue_their_message(shop):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda n: shop.agent(str(n)).prompt(f"Task {n}"), range(6)))
    assert len({event["id"] for event in shop.events("message")}) == 6
    assert sum(bool(answer.note) for answer in answers) == 1


def fill_disk(monkeypatch):
    """As on a real full disk, an empty file can still be made."""

    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(files, "write_bytes", refuse)
    monkeypatch.setattr(files, "append_record", refuse)


def test_on_a_full_disk_rules_and_guards_still_work_and_later_all_recovers(shop, monkeypatch):
    denied = shop.payload("claude", "PreToolUse.Bash", tool_input={"command": "git push -f"})
    with monkeypatch.context() as patch:
        fill_disk(patch)
        prompt = shop.in_process("claude", shop.payload("claude", "UserPromptSubmit"))
        denial = shop.in_process("claude", denied)
        assert shop.in_process("claude", shop.payload("claude", "Stop")) == {}
    assert "The disk is full" in prompt.note
    assert NO_FORCE["sentence"] in prompt.context
    assert denial.objection
    assert not denial.note
    assert not shop.agent().prompt().note
    assert shop.events("message")


def places_in(value):
    for key, inner in value.items():
        yield value, key
        if isinstance(inner, dict):
            yield from places_in(inner)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(recorded=st.sampled_from(RECORDED), junk=JSON | ODD_TEXT, data=st.data())
def test_no_field_of_any_input_can_break_a_hook(shop, monkeypatch, recorded, junk, data):
    monkeypatch.chdir(shop.root)
    payload = shop.payload(*recorded)
    places = list(places_in(payload))
    holder, key = places[data.draw(st.integers(0, len(places) - 1))]
    holder[key] = junk
    shutil.rmtree(shop.connection.path("told"), ignore_errors=True)
    answer = shop.in_process(recorded[0], payload)
    assert json.loads(fastjson.dumps(answer)) == answer
    assert not answer.objection
    assert "A step failed" not in answer.note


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
def test_no_damaged_bytes_of_an_input_can_break_a_hook(shop, monkeypatch, recorded, at, junk):
    monkeypatch.chdir(shop.root)
    data = json.dumps(shop.payload(*recorded)).encode()
    shutil.rmtree(shop.connection.path("told"), ignore_errors=True)
    with shop.own_home():
        answer = Answer(respond(load_host(recorded[0]), data[:at] + junk + data[at + 4 :]))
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
