"""Whatever goes wrong on our side, the agent carries on and the person hears of it once."""

import errno
import os
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from genes.client.remote import sync
from genes.client.storage import cache, files, outbox
from tests.genes.client.checkout import NO_FORCE, gene


def test_with_the_server_stopped_guards_answer_events_queue_and_the_person_is_told_once(shop):
    agent = shop.agent()
    answers = [agent.prompt("Never use eval."), agent.stop(), agent.prompt(), agent.stop()]
    assert ["does not answer" in answer.note for answer in answers] == [True, False, False, False]
    assert agent.announce("git push -f").objection
    assert shop.events("message")[0]["text"] == "Never use eval."


def test_a_hanging_server_is_waited_for_once_and_never_by_a_guard(shop, dead_port, monkeypatch):
    monkeypatch.setattr(sync, "HOOK_TIMEOUT", 0.3)
    dead_port.listen()
    shop.quick, agent = True, shop.agent()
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


def test_guards_are_compiled_again_after_an_upgrade_of_any_matcher(shop, tmp_path, monkeypatch):
    engine, compiled = tmp_path / "engine", []
    (engine / "matchers").mkdir(parents=True)
    monkeypatch.setattr(cache, "ENGINE", str(engine))
    cache.load_checks(shop.connection)
    monkeypatch.setattr(cache, "compile_view", lambda view: compiled.append(view) or cache.Checks())
    cache.load_checks(shop.connection)
    assert not compiled
    os.utime(engine / "matchers", (0, 1))
    cache.load_checks(shop.connection)
    assert compiled
