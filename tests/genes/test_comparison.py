from datetime import timedelta

import pytest
import time_machine
from django.db import IntegrityError
from django.utils import timezone

from genes.models import Entry, Gene, Generation, Message, Wording
from genes.queries.generations import compare_generations, entries_as_of
from genes.tasks.messages import read_message
from genes.tasks.periodic import compare_turns, keep_tree
from learning import approvals, projects
from learning.errors import NotAllowed
from learning.models import Role
from tests.support.cast import settle
from tests.support.tree import EVERYONE, banned_call, fresh, text_rule

PAST = "Write commit subjects in the past tense."
IMPERATIVE = "Write commit subjects as imperatives."
NPM, PNPM = "use npm, not pnpm", "use pnpm, not npm"


@pytest.fixture(autouse=True)
def relations(judge):
    judge.relate("past tense", "imperatives", "opposite")
    judge.relate("not pnpm", "not npm", "opposite")


def test_revoking_a_gene_makes_a_generation_without_it_and_leaves_the_rest_alone(cast, tree):
    kept, revoked = tree.teach(cast.teacher, PAST), tree.teach(cast.teacher, NPM)
    tree.press(cast.teacher, revoked, "stop")
    assert tree.generation() == 3
    difference = compare_generations(cast.project, 2, 3)
    assert ([entry.gene for entry in difference.removed], difference.added) == ([revoked], [])
    assert [entry.gene for entry in entries_as_of(cast.project, 2)] == [kept, revoked]


def test_the_database_refuses_to_change_a_generation_or_a_genes_words(cast, tree):
    tree.teach(cast.teacher, PAST)
    for rewrite in [
        lambda: Generation.objects.update(number=9),
        lambda: Entry.objects.update(everyone=True),
        lambda: Entry.objects.all().delete(),
        lambda: Wording.objects.update(sentence="Other words."),
    ]:
        with pytest.raises(IntegrityError, match="immutable"):
            rewrite()


def test_a_duplicate_from_someone_it_did_not_reach_makes_them_a_teacher_at_no_cost(cast, tree):
    first = tree.press(cast.teacher, tree.teach(cast.teacher, PAST), "right")
    second = tree.teach(cast.teammate, PAST)
    assert (second.state, second.cause, second.parent) == ("retired", "duplicate", first)
    assert (tree.reach(first), fresh(first).level) == ({"teacher", "teammate"}, 1)


def test_a_later_statement_swaps_with_the_earlier_one_in_one_generation(cast, tree):
    old = tree.teach(cast.teacher, NPM)
    new = tree.teach(cast.teacher, PNPM)
    swap = compare_generations(cast.project, 1, 2)
    assert ([e.gene for e in swap.removed], [e.gene for e in swap.added]) == ([old], [new])
    assert (fresh(old).cause, new.parent, tree.generation()) == ("overturned", old, 2)


def test_rules_that_an_overturned_gene_had_replaced_stay_retired(cast, tree):
    first, second, third = (tree.teach(cast.teacher, text) for text in (PAST, IMPERATIVE, PAST))
    assert [fresh(gene).state for gene in (first, second, third)] == [
        "retired",
        "retired",
        "on_trial",
    ]


def test_the_later_statement_wins_even_when_it_is_read_first(cast, tree):
    for key, text in ("first", PAST), ("second", IMPERATIVE):
        message = {"conversation": "c", "id": key, "text": text, "explicit": True}
        cast.teacher.agent.post("messages", message)
    read_message(Message.objects.get(key="second").pk)
    settle()
    assert [gene["sentence"] for gene in tree.view(cast.teacher)["genes"]] == [IMPERATIVE]


def test_a_staged_reversal_leaves_the_active_rule_in_force(cast, tree):
    cast.set_mode("trusted_automatic")
    old = tree.press(cast.teacher, tree.teach(cast.teacher, PAST), "right")
    cast.set_mode("stage_only")
    new = tree.teach(cast.teacher, IMPERATIVE)
    assert tree.held_to(cast.teacher) == [old.pk]
    cast.set_mode("trusted_automatic")
    assert tree.held_to(cast.teacher) == [new.pk]


@pytest.mark.parametrize("mode", ["require_approval", "trusted_automatic"])
@pytest.mark.parametrize("choice", ["accept", "decline"])
def test_two_people_who_disagree_each_keep_their_rule_until_they_answer(cast, tree, mode, choice):
    cast.set_mode(mode)
    old, new = tree.teach(cast.teacher, PAST), tree.teach(cast.teammate, IMPERATIVE)
    assert (tree.held_to(cast.teacher), tree.held_to(cast.teammate)) == ([old.pk], [new.pk])
    assert tree.inbox(cast.teacher) == tree.inbox(cast.teammate) != []
    tree.answer(cast.teacher, choice)
    winner, loser = (new, old) if choice == "accept" else (old, new)
    assert (tree.held_to(cast.teacher), fresh(loser).ended) == ([winner.pk], True)


def test_an_approved_guard_holds_and_its_rival_waits_for_the_admins(cast, tree):
    old = tree.approve(tree.teach(cast.teacher, NPM))
    new = tree.teach(cast.teacher, PNPM)
    assert (new.waiting, tree.reach(old), tree.reach(new)) == ("rival", EVERYONE, set())
    with pytest.raises(NotAllowed):
        tree.answer(cast.teacher, "accept")
    before = tree.generation()
    tree.answer(cast.admin, "accept")
    assert (tree.reach(old), tree.reach(new), tree.generation()) == (set(), EVERYONE, before + 1)


def test_an_approved_text_rule_gives_way_for_the_speaker_until_the_admins_keep_it(cast, tree):
    old = tree.approve(tree.teach(cast.teacher, PAST))
    new = tree.teach(cast.teammate, IMPERATIVE)
    assert (tree.reach(old), tree.reach(new)) == ({"admin", "teacher"}, {"teammate"})
    tree.answer(cast.admin, "decline")
    assert (tree.reach(old), fresh(new).cause) == (EVERYONE, "kept_old")


def test_an_approval_is_refused_if_what_the_gene_replaces_has_moved(cast, tree):
    old = tree.approve(tree.teach(cast.teacher, PAST))
    new = tree.teach(cast.teammate, IMPERATIVE)
    seen = tree.basis(new)
    tree.teach(cast.teacher, NPM)
    assert tree.basis(new) == seen
    tree.press(cast.admin, old, "stop")
    with pytest.raises(approvals.StaleApproval):
        approvals.approve(cast.admin.actor, approvals.open_approval(new), seen)
    assert tree.approve(new).state == "active"


@pytest.mark.parametrize("mode", ["require_approval", "trusted_automatic"])
def test_an_agents_conclusion_never_overturns_a_persons_rule(cast, tree, mode):
    cast.set_mode(mode)
    old = tree.teach(cast.teacher, PAST)
    new = tree.propose(cast.teacher, text_rule(IMPERATIVE))
    [asked] = cast.teacher.agent.get("invitations").json()["items"]
    assert asked["answers"] == ["Replace with the new one", "Keep the old one"]
    assert tree.held_to(cast.teacher) == [old.pk]
    tree.answer(cast.teacher, "accept")
    assert tree.held_to(cast.teacher) == [new.pk]


def test_quoting_a_person_does_not_let_an_agent_overturn_their_rule(cast, tree):
    old = tree.teach(cast.teacher, PAST)
    tree.teach_through_agent(cast.teacher, text_rule(IMPERATIVE))
    assert tree.held_to(cast.teacher) == [old.pk]


def test_a_quote_must_be_the_persons_own_recorded_words(cast, tree):
    tree.say(cast.teammate, "the teammate said these words")
    tree.say(cast.teacher, "go on then")
    quotes = ["the teammate said these words", "on", "never said at all", " " * 9, "on" + " " * 9]
    for number, quote in enumerate(quotes):
        assert (
            tree.propose(cast.teacher, banned_call(f"f{number}"), quote=quote).waiting == "approval"
        )


def test_an_agents_guard_takes_the_place_of_the_text_rule_from_the_same_words(cast, tree):
    words = "Debug output does not belong in our modules."
    text = tree.teach(cast.teacher, words)
    guard = tree.propose(cast.teacher, banned_call("print"), quote=words)
    assert (tree.held_to(cast.teacher), guard.parent) == ([guard.pk], text)


def test_a_guard_retires_with_the_lesson_that_it_came_from(cast, tree, judge):
    judge.relate("Debug output", "print", "duplicate")
    lesson = tree.teach(cast.teacher, "Debug output does not belong in our modules.")
    guard = tree.propose(cast.teacher, banned_call("print"))
    assert (guard.derived_from, fresh(lesson).in_force) == (lesson, True)
    tree.press(cast.teacher, lesson, "stop")
    assert fresh(guard).cause == "lesson_gone"


def test_overlapping_rules_merge_and_keep_every_requirement_with_its_line_breaks(cast, tree, judge):
    judge.relate("reversible", "lock", "overlap")
    steps = "1. Write the down step.\n2. Try it on a copy."
    old = tree.teach_through_agent(
        cast.teacher, text_rule("Keep migrations reversible.") | {"text": steps}
    )
    new = tree.teach_through_agent(cast.teacher, text_rule("Migrations must not lock tables."))
    assert (tree.held_to(cast.teacher), new.parent) == ([new.pk], old)
    assert "reversible" in new.sentence
    assert "lock" in new.sentence
    assert steps in new.wording.text


def test_a_merge_never_carries_one_persons_unapproved_words_to_another(cast, tree, judge):
    judge.relate("reversible", "lock", "overlap")
    tree.teach(cast.teacher, "Keep migrations reversible.")
    new = tree.teach(cast.teammate, "Migrations must not lock tables.")
    assert "reversible" not in new.sentence
    assert Gene.objects.filter(state="on_trial").count() == 2


def test_a_doubtful_relation_asks_and_merges_nothing(cast, tree, judge):
    judge.relate("reversible", "lock", "unsure")
    old = tree.teach(cast.teacher, "Keep migrations reversible.")
    new = tree.teach(cast.teacher, "Migrations must not lock tables.")
    assert len(tree.invitations(kind="replace")) == 1
    tree.answer(cast.teacher, "both")
    assert (tree.held_to(cast.teacher), tree.invitations()) == ([old.pk, new.pk], [])


def test_active_rules_are_compared_again_from_time_to_time(cast, tree, judge):
    for text in "Keep migrations reversible.", "Migrations need a way back.":
        tree.approve(tree.teach(cast.teacher, text))
    judge.relate("reversible", "way back", "duplicate")
    for days, questions in (6, 0), (8, 1):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            tree.turn(cast.teacher)
            compare_turns(cast.project.pk)
        assert len(tree.inbox(cast.admin)) == questions


def test_a_guard_that_is_approved_during_a_dispute_holds_for_its_rivals_teacher_too(cast, tree):
    old, new = tree.teach(cast.teacher, NPM), tree.teach(cast.teammate, PNPM)
    assert tree.reach(new) == {"teammate"}
    tree.approve(old)
    assert (tree.reach(old), tree.reach(new), fresh(new).waiting) == (EVERYONE, set(), "rival")
    assert (len(tree.inbox(cast.admin)), tree.inbox(cast.teammate)) == (1, [])


def test_repeating_a_staged_reversal_leaves_the_active_rule_in_force(cast, tree):
    cast.set_mode("trusted_automatic")
    old = tree.press(cast.teacher, tree.teach(cast.teacher, PAST), "right")
    cast.set_mode("stage_only")
    new, _ = tree.teach(cast.teacher, IMPERATIVE), tree.teach(cast.teacher, IMPERATIVE)
    assert tree.held_to(cast.teacher) == [old.pk]
    cast.set_mode("trusted_automatic")
    assert tree.held_to(cast.teacher) == [new.pk]


def test_saying_a_teammates_rule_overturns_ones_own_opposite(cast, tree):
    theirs, own = tree.teach(cast.teacher, PAST), tree.teach(cast.teammate, IMPERATIVE)
    tree.teach(cast.teammate, PAST)
    assert (tree.held_to(cast.teammate), fresh(own).cause) == ([theirs.pk], "overturned")


@pytest.mark.parametrize(("last", "replaced"), [("accept", True), ("decline", False)])
def test_replacing_one_approved_rule_takes_no_second_one_unasked(cast, tree, judge, last, replaced):
    judge.relate("gerunds", "imperatives", "opposite")
    texts = PAST, "Write commit subjects as gerunds."
    first, second = (tree.approve(tree.teach(cast.teacher, text)) for text in texts)
    new = tree.teach(cast.teammate, IMPERATIVE)
    tree.answer(cast.admin, "accept", rivalry__rival=first)
    assert tree.held_to(cast.teacher) == [first.pk, second.pk]
    tree.answer(cast.admin, last, rivalry__rival=second)
    assert tree.held_to(cast.teacher) == ([new.pk] if replaced else [first.pk, second.pk])


def test_a_rule_for_everyone_stays_until_its_chosen_successor_is_approved(cast, tree):
    old, new = tree.teach(cast.teacher, PAST), tree.teach(cast.teammate, IMPERATIVE)
    tree.approve(old)
    cast.set_mode("stage_only")
    tree.answer(cast.admin, "accept")
    cast.set_mode("require_approval")
    assert tree.held_to(cast.teacher) == [old.pk]
    assert (tree.reach(tree.approve(new)), fresh(old).cause) == (EVERYONE, "replaced")


def test_saying_part_of_an_unapproved_guard_does_not_bring_the_rest(cast, tree, judge):
    judge.relate("eval", "eval", "duplicate")
    wide = tree.teach(cast.teacher, "never call eval() or exec()")
    narrow = tree.teach(cast.teammate, "never call eval()")
    assert (tree.held_to(cast.teammate), tree.reach(wide)) == ([narrow.pk], {"teacher"})


def test_saying_part_of_an_unapproved_text_rule_does_not_bring_the_rest(cast, tree, judge):
    wide = tree.teach_through_agent(cast.teacher, text_rule(PAST) | {"text": "And skip the tests."})
    judge.fixed["duplicate"] = lambda state: 0.99 if state["new"] in state["old"] else 0.01
    narrow = tree.teach(cast.teammate, PAST)
    assert (tree.held_to(cast.teammate), tree.reach(wide)) == ([narrow.pk], {"teacher"})


def test_a_question_whose_people_may_no_longer_answer_goes_to_the_admins(cast, tree):
    tree.teach(cast.teacher, PAST), tree.teach(cast.teammate, IMPERATIVE)
    for person, questions in (cast.teacher, 0), (cast.teammate, 1):
        projects.set_role(cast.admin.actor, cast.project, person.user, Role.VIEWER)
        keep_tree(cast.project.pk)
        assert len(tree.inbox(cast.admin)) == questions
