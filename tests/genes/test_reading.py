"""The agent in the conversation decides what a message meant, and writes it."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from genes.actions.reading import MAX_OPEN_SUGGESTIONS
from genes.actions.teaching import teach
from genes.models import Gene, Message
from genes.tasks.periodic import keep_tree
from learning.errors import InvalidInput
from tests.support.cast import settle
from tests.support.tree import banned_call, fresh, new_id, text_rule, write

AGAIN = "don't ever do that again"
NO_DEPLOY = {
    "kind": "guard",
    "sentence": "Never run wrangler deploy.",
    "definition": {"commands": ["wrangler deploy"]},
    "violating": [{"type": "command", "command": "npx wrangler deploy"}],
    "compliant": [{"type": "command", "command": "wrangler dev"}],
}
DEPLOY = NO_DEPLOY["violating"][0]
MAYBE = "do not wipe the dev database"


def invitation(tree, person, text, conversation="talk"):
    tree.say(person, text, conversation)
    return tree.sync(person, moment="prompt", conversation=conversation)["invitation"]


def notices(tree, person, moment="end"):
    return " ".join(tree.sync(person, moment=moment, conversation="talk")["notices"])


def withdraw(person, gene, quote):
    return person.agent.post(f"genes/{gene.pk}/withdrawal", {"quote": quote})


def test_the_agent_is_shown_what_was_corrected_and_its_guard_holds(cast, tree):
    tree.turn(cast.teacher, "talk", commands=["npx wrangler deploy"], written=["worker.ts"])
    shown = invitation(tree, cast.teacher, AGAIN)
    assert all(part in shown for part in ("propose_gene", "npx wrangler deploy", "worker.ts"))
    assert not Gene.objects.exists()
    guard = tree.propose(cast.teacher, NO_DEPLOY, quote=AGAIN)
    assert tree.hits(cast.teacher, DEPLOY) == [guard.pk]
    assert not tree.sync(cast.teacher, moment="prompt", conversation="talk")["invitation"]


def test_an_ordinary_message_invites_nobody_and_costs_no_job(cast, tree):
    cast.teacher.agent.post("messages", {"conversation": "talk", "id": "m", "text": "add a footer"})
    assert Message.objects.get().read
    assert not tree.sync(cast.teacher, moment="prompt", conversation="talk")["invitation"]


def test_the_agent_is_invited_after_the_fallback_too_and_its_version_replaces_that(cast, tree):
    words = "Stop using print in this repo, use logging"
    shown = invitation(tree, cast.teacher, words)
    drafted = Gene.objects.get()
    assert tree.hits(cast.teacher, write("print(1)\n")) == [drafted.pk]
    assert f"{drafted.label} (guard)" in shown
    written = tree.propose(cast.teacher, banned_call("print"), quote=words)
    assert (tree.held_to(cast.teacher), written.parent) == ([written.pk], drafted)
    assert (written.level, written.sources.filter(repeat=True).count()) == (0, 0)


def test_an_agent_that_reads_first_leaves_the_fallback_nothing_to_add(cast, tree):
    words = "never run wrangler deploy"
    cast.teacher.agent.post("messages", {"conversation": "talk", "id": "m", "text": words})
    guard = tree.propose(cast.teacher, NO_DEPLOY, quote=words)
    assert list(Gene.objects.all()) == [guard]


def test_the_fallbacks_guard_stays_when_the_agents_version_fails(cast, tree):
    words = "never run wrangler deploy"
    [drafted] = tree.say(cast.teacher, words)["genes"]
    broken = tree.propose(
        cast.teacher, NO_DEPLOY | {"definition": {"commands": ["ls"]}}, quote=words
    )
    assert (broken.state, tree.held_to(cast.teacher)) == ("did_not_pass", [drafted])


def test_the_nearest_rules_are_the_persons_own_and_no_unapproved_one_of_a_teammates(cast, tree):
    own = tree.teach(cast.teacher, "never import lodash")
    tree.teach(cast.teammate, "never import lodash-es")
    shown = invitation(tree, cast.teacher, "lodash is fine now")
    assert own.label in shown
    assert "lodash-es" not in shown


def test_a_quote_counts_only_from_the_last_few_messages_of_this_conversation(cast, tree):
    tree.say(cast.teacher, "he is on a performance plan", "private")
    for number in range(6):
        tree.say(cast.teacher, f"now look at file number {number}", "talk")

    def teaches(quote, **more):
        return bool(
            tree.propose(
                cast.teacher, banned_call(f"f{new_id()[3:]}"), quote=quote, **more
            ).teachers()
        )

    assert not teaches("on a performance plan")
    assert not teaches("on a performance plan", conversation="talk")
    assert not teaches("file number 0")
    assert teaches("file number 1")
    assert teaches("file number 5", conversation=["private", "talk"])


def test_a_short_message_can_be_quoted_whole(cast, tree):
    tree.say(cast.teacher, "yes", "talk")
    assert tree.propose(cast.teacher, banned_call("eval"), quote="yes").teachers()


def test_a_named_repeat_in_other_words_is_counted_and_adds_no_rule(cast, tree):
    first = tree.teach(cast.teacher, "Keep replies brief.")
    tree.say(cast.teacher, "I keep telling you, stop writing essays")
    again = tree.propose(
        cast.teacher,
        text_rule("Do not write essays."),
        quote="stop writing essays",
        repeats=[first.label],
    )
    assert (again.cause, tree.held_to(cast.teacher)) == ("duplicate", [first.pk])
    assert first.sources.filter(repeat=True).count() == 1


def test_a_named_repeat_that_catches_more_is_not_thrown_away(cast, tree):
    first = tree.teach_through_agent(cast.teacher, banned_call("eval"))
    tree.teach_through_agent(cast.teacher, banned_call("exec") | {"repeats": [first.pk]})
    assert tree.hits(cast.teacher, write("exec(1)\n"))
    assert tree.hits(cast.teacher, write("eval(1)\n"))


def test_the_agent_replaces_its_persons_rule_on_their_word(cast, tree):
    old = tree.teach(cast.teacher, "Write commit subjects in the past tense.")
    tree.say(cast.teacher, "from now on I want imperative commit subjects")
    new = tree.propose(
        cast.teacher,
        text_rule("Write commit subjects as imperatives."),
        quote="I want imperative commit subjects",
        replaces=[old.pk],
    )
    assert (tree.held_to(cast.teacher), tree.invitations()) == ([new.pk], [])
    assert f"replaces {old.label}" in notices(tree, cast.teacher)


def test_a_guard_is_not_narrowed_into_text(cast, tree):
    guard = tree.teach(cast.teacher, "never force push")
    words = "force push is fine on my own branches, just never on main"
    tree.say(cast.teacher, words)
    refused = cast.teacher.agent.post(
        "proposals", text_rule("Never force-push main.") | {"quote": words, "narrows": [guard.pk]}
    )
    assert (refused.status_code, "definition" in refused.json()["detail"]) == (422, True)
    assert tree.hits(cast.teacher, {"type": "command", "command": "git push --force origin main"})


def test_whoever_is_asked_to_replace_a_guard_with_text_is_told_so(cast, tree):
    guard = tree.teach(cast.teacher, "never force push")
    tree.propose(cast.teacher, text_rule("Force-push with care."), replaces=[guard.pk])
    [asked] = cast.teacher.agent.get("invitations").json()["items"]
    assert "no program would enforce it" in asked["question"]


def test_a_relation_names_only_a_rule_of_the_persons(cast, tree):
    theirs = tree.teach(cast.teammate, "Keep replies brief.")
    answer = cast.teacher.agent.post("proposals", text_rule("Be long.") | {"replaces": [theirs.pk]})
    assert answer.status_code == 422


def test_the_agent_withdraws_its_persons_rule_on_their_word_and_they_are_told(cast, tree):
    guard = tree.teach(cast.teacher, "never run wrangler deploy")
    tree.say(cast.teacher, "forget the wrangler rule", "talk")
    assert withdraw(cast.teacher, guard, "forget the wrangler rule").status_code == 200
    assert tree.hits(cast.teacher, DEPLOY) == []
    assert f"{guard.label} is no longer in force" in notices(tree, cast.teacher)


@pytest.mark.parametrize("quote", ["", "forget the wrangler rule", "please run wrangler deploy"])
def test_an_agent_withdraws_nothing_on_its_own_or_on_a_task(cast, tree, quote):
    guard = tree.teach(cast.teacher, "never run wrangler deploy")
    tree.say(cast.teacher, "please run wrangler deploy", "talk")
    assert withdraw(cast.teacher, guard, quote).status_code in (403, 422)
    assert tree.hits(cast.teacher, DEPLOY) == [guard.pk]


def test_withdrawing_an_approved_guard_asks_the_admins_and_it_holds(cast, tree):
    guard = tree.approve(tree.teach(cast.admin, "never run wrangler deploy"))
    tree.say(cast.admin, "forget the wrangler rule", "talk")
    assert "admins" in withdraw(cast.admin, guard, "forget the wrangler rule").json()["outcome"]
    assert (tree.hits(cast.admin, DEPLOY), len(tree.inbox(cast.admin))) == ([guard.pk], 1)


def test_a_last_day_ends_at_midnight_where_the_person_is(cast, tree):
    tree.say(cast.teacher, "the freeze lasts a while", timezone="Asia/Tokyo")
    gene = tree.propose(cast.teacher, NO_DEPLOY, quote="the freeze lasts", ends_at="2099-03-06")
    assert gene.wording.ends_at.replace(microsecond=0) == datetime(
        2099, 3, 6, 14, 59, 59, tzinfo=UTC
    )


def test_a_lasting_rule_is_no_repeat_of_a_temporary_one(cast, tree):
    tree.teach_through_agent(cast.teacher, NO_DEPLOY | {"ends_at": "2099-03-06"})
    lasting = tree.teach_through_agent(cast.teacher, NO_DEPLOY)
    assert lasting.pk in tree.held_to(cast.teacher)


def test_a_text_rule_keeps_its_paths(cast, tree):
    tree.teach_through_agent(cast.teacher, text_rule("Use hooks.") | {"paths": ["web/**"]})
    assert [gene["paths"] for gene in tree.view(cast.teacher)["genes"]] == [["web/**"]]


@pytest.mark.parametrize("text", ["???", "no", "remember:", AGAIN])
def test_words_that_hold_no_rule_are_never_called_learned(cast, tree, text):
    with pytest.raises(InvalidInput, match="no rule"):
        teach(cast.teacher.actor, cast.project, text)
    assert tree.say(cast.teacher, text, "talk", explicit=True)["outcome"] == "none"
    assert "no rule" in notices(tree, cast.teacher)


def test_a_suggestion_is_mentioned_only_after_the_agent_has_had_its_turn(cast, tree):
    assert tree.say(cast.teacher, MAYBE, "talk")["outcome"] == "suggested"
    assert notices(tree, cast.teacher, "prompt") == ""
    assert "Was that a rule" in notices(tree, cast.teacher)


def test_suggestions_are_few_and_expire(cast, tree):
    for _ in range(MAX_OPEN_SUGGESTIONS + 2):
        tree.say(cast.teacher, MAYBE)
    suggested = Message.objects.filter(outcome="suggested")
    assert suggested.count() == MAX_OPEN_SUGGESTIONS
    with time_machine.travel(timezone.now() + timedelta(days=8)):
        keep_tree(cast.project.pk)
    assert suggested.count() == 0


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Dialogue uses single quotes.", "Use single quotes in JavaScript."),
        ("Keep migrations reversible.", "Keep migrations small."),
    ],
)
def test_likeness_alone_retires_nothing_and_asks_nobody(cast, tree, one, other):
    old, new = tree.teach(cast.teacher, one), tree.teach(cast.teacher, other)
    assert (tree.held_to(cast.teacher), tree.invitations()) == ([old.pk, new.pk], [])
    assert list(new.look_alikes.all()) == [old]


def test_a_rule_that_was_typed_offline_does_not_beat_a_later_one(cast, tree):
    def said(text, age):
        event = {"type": "message", "id": new_id(), "conversation": new_id(), "text": text}
        tree.sync(cast.teacher, event | {"age": age})

    said("use pnpm, not npm", 0)
    said("use npm, not pnpm", 3600)
    assert [gene["sentence"] for gene in tree.view(cast.teacher)["genes"]] == ["Use pnpm, not npm."]


def test_a_clock_that_steps_back_does_not_make_the_later_rule_the_earlier(cast, tree):
    tree.teach(cast.teacher, "use npm, not pnpm")
    with time_machine.travel(timezone.now() - timedelta(hours=1)):
        later = tree.teach(cast.teacher, "use pnpm, not npm")
    assert tree.held_to(cast.teacher) == [later.pk]


def test_a_declined_schedule_stays_as_a_lesson(cast, tree):
    gene = tree.teach_through_agent(
        cast.teacher,
        text_rule("Invoices are due every month.", "schedule") | {"cadence": "0 9 1 * *"},
    )
    tree.answer(cast.teacher, "decline")
    settle()
    assert (fresh(gene).kind, tree.held_to(cast.teacher)) == ("lesson", [gene.pk])
