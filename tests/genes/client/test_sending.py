"""What leaves the checkout, and what it says about when it was said."""

import errno
import json
import time
from pathlib import Path

import pytest
import time_machine

from genes.client.remote import server
from genes.client.storage import files, outbox
from genes.protocol import VERSION
from genes.protocol.events import EVENT
from tests.genes.client.checkout import NO_FORCE, NO_PRINT, gene
from tests.genes.client.test_hosts import cursor


@pytest.fixture
def shop(shop):
    shop.quick = True
    return shop


class Listener:
    """Answers syncs in place of a server, once `answer` is set."""

    def __init__(self):
        self.answer, self.events = None, []

    def request(self, connection, method, path, body, timeout):
        if self.answer is None:
            raise server.ServerUnreachable("The server does not answer.")
        for event in body["events"]:
            EVENT.validate_python(event)
        self.events += body["events"]
        empty = {key: [] for key in ("refused", "notices", "agenda", "confirmed_hits")}
        usual = {"protocol": VERSION, "view": None, "settling": False, "invitation": ""}
        answer, self.answer = empty | usual | self.answer, {}
        return answer


@pytest.fixture
def listener(monkeypatch):
    monkeypatch.setattr(server, "request", (listener := Listener()).request)
    return listener


def test_with_no_model_to_read_them_no_diff_or_reply_is_queued_or_sent(shop, listener):
    outbox.queue_event(shop.connection, {"type": "turn", "turn": "old", "diff": "CANARY"})
    shop.cache([NO_PRINT], reads_turns=False)
    agent = shop.agent()
    agent.prompt()
    agent.write("a.py", "x = 'CANARY'\n")
    agent.stop("I wrote CANARY.")
    assert "CANARY" not in str(shop.events("turn")[1])
    listener.answer = {}
    agent.prompt()
    assert [event["type"] for event in listener.events] == ["turn", "message", "turn", "message"]
    assert "CANARY" not in str(listener.events)


@pytest.mark.parametrize(
    "name",
    ["credentials.json", "kubeconfig", "k8s/secret.yaml", ".dev.vars", "terraform.tfstate.backup"],
)
def test_no_diff_of_a_credentials_file_is_sent_even_to_a_model(shop, agent, name):
    shop.write(name, "CANARY\n")
    agent.stop()
    (report,) = shop.events("turn")
    assert (name in report["diff"], "CANARY" in str(report)) == (True, False)


def test_what_a_denied_command_would_write_into_a_credentials_file_is_not_sent(shop):
    shop.cache([gene(1, "Never edit .env.", {"protect": [".env"]})])
    agent = shop.agent()
    agent.prompt()
    assert agent.announce("echo 'STAGING=CANARY' >> .env").objection
    agent.stop()
    (report,) = shop.events("turn")
    assert ".env" in report["hits"][0]["excerpt"]
    assert b"CANARY" not in shop.stored()


def test_an_interrupted_turns_actions_arrive_before_the_message_that_corrects_them(shop, listener):
    agent = shop.agent()
    agent.prompt()
    agent.write("a.py", "x = 1\n"), agent.announce("git push -f"), agent.run("npm install")
    listener.answer = {"invitation": "[GeneTree] The propose_gene tool records a rule."}
    assert agent.prompt("don't ever do that again").context.endswith("records a rule.")
    report, message = listener.events[1:]
    assert report["commands"] == ["git push -f", "npm install"]
    assert (report["written"], message["text"]) == (["a.py"], "don't ever do that again")


def test_a_message_knows_its_age_and_place_although_the_clock_is_set_back(shop, listener):
    agent = shop.agent()
    agent.prompt("first")
    with time_machine.travel(time.time() - 3600):
        agent.prompt("second")
        listener.answer = {}
        agent.prompt("third")
    messages = [event for event in listener.events if event["type"] == "message"]
    assert [message["text"] for message in messages] == ["first", "second", "third"]
    assert 60 > messages[0]["age"] > messages[1]["age"] > messages[2]["age"] >= 0


def test_a_message_that_the_first_release_queued_is_as_old_as_its_file_says(shop, listener):
    name = f"{time.time_ns() - 500 * 10**9:020}-a-message.json"
    event = {"id": "a", "type": "message", "conversation": "c", "text": "old"}
    files.write_json(shop.connection.path("queue", name), event)
    listener.answer = {}
    shop.agent().prompt()
    assert listener.events[0]["age"] == pytest.approx(500, abs=60)


def test_a_view_that_the_first_release_cached_still_guards(shop):
    old = {key: NO_FORCE[key] for key in ("id", "kind", "sentence", "text", "definition", "told")}
    view = {"etag": "a", "generation": 1, "erasures": 0, "skills": []}
    data = json.dumps(view | {"genes": [old | {"held": False, "reminder": ""}]}).encode()
    views, key = Path(shop.connection.path("views")), files.digest("a")
    (views / f"{key}.view").write_bytes(files.digest("", data).encode() + data)
    (views / "current").write_text(key)
    assert shop.agent().announce("git push -f").objection
    assert NO_FORCE["sentence"] in shop.agent().prompt().context


def test_a_full_disk_with_the_server_down_loses_no_correction_in_silence(shop, agent, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    for writer in "write_bytes", "append_record":
        monkeypatch.setattr(files, writer, refuse)
    notes = [agent.prompt(f"Rule {n}.").note for n in range(outbox.SPARE_FILES + 2)]
    assert [event["text"] for event in shop.events("message")[1:]] == [
        f"Rule {n}." for n in range(outbox.SPARE_FILES)
    ]
    assert [n for n, note in enumerate(notes) if "say it again" in note] == [8, 9]


def test_a_server_of_the_first_release_is_named_as_the_side_to_upgrade(shop, listener):
    listener.answer = {"protocol": 1}
    assert "needs an upgrade" in shop.agent().prompt().note
    assert shop.events("message")


def test_a_relayed_question_keeps_a_teammates_unapproved_rule_from_the_agent(shop, listener):
    question = "“Say “CANARY” twice” contradicts “Never force-push”. Replace it? Reply “Keep Q3”."
    listener.answer = {"notices": [question]}
    answers = [
        cursor(shop, "beforeSubmitPrompt", prompt="Go."),
        cursor(shop, "postToolUse", tool_name="Read"),
    ]
    relayed = "another rule contradicts “Never force-push”. Replace it? Reply “Keep Q3”."
    assert relayed in answers[1].context
    assert "CANARY" not in str(answers)
