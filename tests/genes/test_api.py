from urllib.parse import quote

import pytest

from genes.actions import teaching
from genes.models import Checkout, Conversation, Message
from learning.errors import NotFound
from tests.support.cast import settle
from tests.support.leftovers import tables_holding
from tests.support.scripted_judge import UNSURE
from tests.support.tree import write

MESSAGE = {
    "conversation": "talk",
    "id": "m/1",
    "text": "stop using print in this repo, use logging",
}


def test_a_message_settles_into_a_gene_and_the_same_id_adds_nothing(cast):
    api = cast.teacher.api
    assert api.post("messages", MESSAGE).status_code == 202
    assert api.get("messages/m/1").json()["settled"] is False
    settle()
    assert api.post("messages", MESSAGE | {"text": "never call eval()"}).status_code == 202
    settle()
    [gene] = api.get("genes").json()["items"]
    assert (gene["kind"], gene["state"]) == ("guard", "on_trial")
    outcome = api.get("messages/m/1").json()
    assert outcome == {"id": "m/1", "settled": True, "outcome": "learned", "genes": [gene["id"]]}


@pytest.mark.parametrize("key", [7, "a b", "/a//b/", "é?#%2F", "x" * 200])
def test_any_id_that_is_accepted_can_be_read_and_deleted(cast, key):
    api, in_url = cast.teacher.api, quote(str(key), safe="")
    assert api.post("messages", {"conversation": key, "id": key, "text": ""}).status_code == 202
    assert api.get(f"messages/{in_url}").json()["settled"]
    assert [api.delete(f"conversations/{in_url}").status_code for _ in range(2)] == [204, 204]


def test_the_same_id_under_another_conversation_opens_none(cast):
    for conversation in "talk", "other":
        cast.teacher.api.post("messages", MESSAGE | {"conversation": conversation})
    assert Conversation.objects.get().key == "talk"


def test_checks_hand_over_only_what_a_write_introduced(cast, tree):
    gene = tree.teach(cast.teacher, MESSAGE["text"])
    edit = write("import os\nprint('old')\nprint('new')\n", before="print('old')\n")
    verdict = cast.teacher.agent.post("checks", edit).json()
    assert [(hit["gene"], hit["line"]) for hit in verdict["hits"]] == [(gene.pk, 3)]
    assert (verdict["existing"], tree.hits(cast.teammate, edit)) == (1, [])


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("messages", MESSAGE | {"text": "x" * 50_001}, 413, "50,000"),
        ("messages", MESSAGE | {"text": "a\0b"}, 422, "NUL"),
        ("messages", MESSAGE | {"text": "\ud800"}, 422, "text"),
        ("messages", MESSAGE | {"conversation": "a\nb"}, 422, "line break"),
        ("messages", MESSAGE | {"id": "x" * 201}, 422, "200 characters"),
        ("messages", {"text": "hello"}, 422, "conversation"),
        ("messages", MESSAGE | {"incident": {"type": "dance"}}, 422, "incident"),
        ("checks", {"type": "write"}, 422, "content"),
    ],
)
def test_bad_input_names_its_cause_and_stores_nothing(cast, path, body, status, cause):
    answer = cast.teacher.api.post(path, body)
    assert (answer.status_code, Message.objects.count()) == (status, 0)
    assert cause in answer.json()["detail"]


def test_viewers_read_but_do_not_teach_and_outsiders_see_nothing(cast):
    assert cast.viewer.api.get("genes").status_code == 200
    assert cast.viewer.api.post("messages", MESSAGE).status_code == 403
    assert cast.outsider.api.get("genes").status_code == 404
    assert cast.outsider.api.post("messages", MESSAGE).status_code == 404


def test_lists_take_a_limit_of_up_to_a_thousand(cast, tree):
    for text in "never call eval()", "Staging runs in Frankfurt.":
        tree.teach(cast.teacher, text)
    assert len(cast.viewer.api.get("genes", limit=1).json()["items"]) == 1
    assert cast.viewer.api.get("genes", limit=1000).status_code == 200
    assert cast.viewer.api.get("genes", limit=1001).status_code == 422


def test_secrets_are_redacted_again_at_the_api(cast, tree):
    secret = "the staging password is FAKE-pw-123"
    tree.teach(cast.teacher, f"remember: {secret}")
    tree.turn(cast.teacher, reply=secret, diff=secret, commands=[secret])
    tree.propose(cast.teacher, {"kind": "lesson", "sentence": secret, "text": secret})
    cast.teacher.agent.post("agenda", {"text": secret})
    assert tables_holding("FAKE-pw-123") == set()


def test_one_bad_event_does_not_hold_up_the_rest(cast, tree):
    good = MESSAGE | {"type": "message"}
    rollback = {"type": "rollback", "id": "é", "message": "unknown"}
    answer = tree.sync(cast.teacher, {"type": "dance", "id": "ü"}, rollback, good)
    assert [refusal["id"] for refusal in answer["refused"]] == ["ü", "é"]
    assert Message.objects.count() == 1


def test_a_backlog_is_stored_in_order_around_its_refusals(cast, tree):
    backlog = [MESSAGE | {"type": "message", "id": f"m{n}", "text": "thanks"} for n in range(60)]
    backlog[10]["text"] = "x" * 50_001
    backlog[30] = {"type": "rollback", "id": "early", "message": "m31"}
    answer = tree.sync(cast.teacher, *backlog)
    assert [refusal["id"] for refusal in answer["refused"]] == ["m10", "early"]
    stored = Message.objects.order_by("pk").values_list("key", flat=True)
    assert list(stored) == [f"m{n}" for n in range(60) if n not in (10, 30)]
    # A refusal leaves no receipt, so the same event can succeed later.
    assert tree.sync(cast.teacher, backlog[30])["refused"] == []
    assert Message.objects.get(key="m31").erased


def test_a_prompt_waits_only_for_a_probable_correction(cast):
    def settling(text):
        event = MESSAGE | {"type": "message", "id": text, "text": text}
        body = {"host": "claude", "checkout": "laptop", "events": [event], "moment": "prompt"}
        return cast.teacher.agent.post("sync", body).json()["settling"]

    assert not settling("why is this test slow?")
    assert settling(MESSAGE["text"])
    settle()
    assert not settling("thanks")


def test_the_view_is_sent_only_when_it_changed(cast, tree):
    etag = tree.view(cast.teacher)["etag"]
    assert tree.sync(cast.teacher, view=etag)["view"] is None
    tree.teach(cast.teacher, MESSAGE["text"])
    assert tree.sync(cast.teacher, view=etag)["view"]["generation"] == 1
    assert Checkout.objects.get().generation == 1


def test_the_teacher_is_told_once_what_was_learned_with_a_link(cast, tree):
    gene = tree.teach(cast.teacher, MESSAGE["text"])
    [line] = tree.sync(cast.teacher, moment="end")["notices"]
    assert line.startswith("Learned")
    assert line.endswith(gene.get_absolute_url())
    assert tree.sync(cast.teacher, moment="end")["notices"] == []


def test_only_its_teacher_is_reminded_the_first_time_a_gene_is_used(cast, tree):
    gene = tree.approve(tree.teach(cast.teacher, MESSAGE["text"]))

    def reminder(person):
        return tree.view(person)["genes"][0]["reminder"]

    assert reminder(cast.teacher) == f"As you said before: “{MESSAGE['text']}”"
    assert reminder(cast.teammate) == ""
    tree.turn(cast.teacher, omitted=[gene.pk])
    assert reminder(cast.teacher)
    tree.turn(cast.teacher, delivered=[gene.pk])
    assert reminder(cast.teacher) == ""
    gene.refresh_from_db()
    assert (gene.deliveries, gene.omissions) == (1, 1)


def test_a_possible_correction_is_a_suggestion_that_its_author_confirms(cast, tree, judge):
    judge.fixed["lasting"] = UNSURE
    assert tree.say(cast.teacher, MESSAGE["text"], "talk")["outcome"] == "suggested"
    assert tree.sync(cast.teacher, moment="prompt", conversation="talk")["propose"]
    message = Message.objects.get()
    with pytest.raises(NotFound):
        teaching.answer_suggestion(cast.admin.actor, message, is_rule=True)
    teaching.answer_suggestion(cast.teacher.actor, message, is_rule=True)
    settle()
    assert len(tree.held_to(cast.teacher)) == 1
    assert tree.held_to(cast.teammate) == []


def test_an_imported_rule_is_only_ever_a_suggestion(cast, tree):
    outcome = tree.say(cast.teacher, MESSAGE["text"], explicit=True, imported=True)
    assert (outcome["outcome"], outcome["genes"]) == ("suggested", [])


def test_a_viewers_hooks_hear_of_a_refusal_only_when_they_try_to_teach(cast, tree):
    def refused(text):
        message = {"type": "message", "id": text, "conversation": "talk", "text": text}
        turn = {"type": "turn", "id": f"turn {text}", "conversation": "talk", "turn": "1"}
        return [each["id"] for each in tree.sync(cast.viewer, turn, message)["refused"]]

    assert refused("add a footer") == []
    assert refused("never force push") == ["never force push"]
    assert not Message.objects.exists()


def test_an_approval_is_news_and_offers_no_undo(cast, tree):
    gene = tree.teach(cast.teacher, "never force push")
    tree.sync(cast.teacher, moment="prompt", conversation="talk")
    tree.approve(gene)
    [line] = tree.sync(cast.teacher, moment="prompt", conversation="talk")["notices"]
    assert (line.startswith(f"An admin approved {gene.label}"), "undo" in line) == (True, False)
