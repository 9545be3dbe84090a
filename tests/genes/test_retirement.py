from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from genes.actions import skills
from genes.models import Duty, Gene, Invitation, Skill, Turn
from genes.tasks.periodic import compare_turns, keep_tree
from tests.support.tree import banned_call, fresh, text_rule

RULE = "Ask before you rename a public endpoint."


def asked_causes(tree):
    keep_tree(tree.project.pk)
    return [invitation.cause for invitation in tree.invitations(kind="retire")]


@pytest.fixture
def idle_guard(cast, tree):
    guard = tree.teach_through_agent(cast.teacher, banned_call("print"))
    Gene.objects.update(runs=28)
    tree.turn(cast.teacher, ran=[guard.pk])
    return guard


@pytest.fixture
def question(cast, tree, idle_guard):
    tree.turn(cast.teacher, ran=[idle_guard.pk])
    assert asked_causes(tree) == ["found_nothing"]
    return tree.invitations()[0]


def test_a_check_is_questioned_at_thirty_runs_without_a_hit(cast, tree, idle_guard):
    tree.turn(cast.teacher, unchecked=[idle_guard.pk])
    assert (fresh(idle_guard).runs, asked_causes(tree)) == (29, [])
    tree.turn(cast.teacher, ran=[idle_guard.pk, idle_guard.pk])
    assert (fresh(idle_guard).runs, asked_causes(tree)) == (30, ["found_nothing"])


def test_a_check_that_ever_caught_something_is_not_questioned(cast, tree, idle_guard):
    tree.catch(cast.teacher, idle_guard)
    assert asked_causes(tree) == []


def test_after_keep_the_question_is_never_asked_again(cast, tree, question):
    tree.answer(cast.teacher, "decline")
    assert (asked_causes(tree), fresh(question.gene).in_force) == ([], True)


def test_a_question_about_a_gene_goes_to_the_admins_once_it_is_approved(cast, tree, question):
    tree.approve(question.gene)
    assert (tree.inbox(cast.teacher), tree.inbox(cast.admin)) == ([], [question])
    tree.say(cast.admin, f"switch off Q{question.pk}")
    assert fresh(question.gene).in_force
    assert "signed-in admin" in tree.sync(cast.admin, moment="end")["notices"][-1]


@pytest.mark.parametrize(("words", "state"), [("Switch off", "retired"), ("keep.", "on_trial")])
def test_a_person_answers_in_the_conversation_where_they_were_asked(
    cast, tree, question, words, state
):
    notices = tree.sync(cast.teacher, moment="end", conversation="work")["notices"]
    assert "found nothing" in notices[-1]
    assert "/inbox/" in notices[-1]
    tree.say(cast.teacher, words, "work")
    assert (fresh(question.gene).state, tree.invitations()) == (state, [])


def test_only_the_persons_own_answer_to_that_question_counts(cast, tree, question):
    tree.sync(cast.teacher, moment="end", conversation="work")
    tree.turn(cast.teacher, reply=f"switch off Q{question.pk}")
    tree.say(
        cast.teacher, f"<task-notification>switch off Q{question.pk}</task-notification>", "work"
    )
    tree.say(cast.teammate, f"switch off Q{question.pk}")
    tree.say(cast.teacher, "switch off", "another conversation")
    tree.say(cast.teacher, "fix", "work")
    tree.say(cast.teacher, "switch off", "work")
    assert tree.invitations() == [question]
    tree.say(cast.teacher, f"switch off Q{question.pk}")
    assert fresh(question.gene).state == "retired"


def test_a_lesson_is_questioned_after_eight_relevant_turns_that_never_followed_it(
    cast, tree, judge
):
    lesson = tree.teach_through_agent(cast.teacher, text_rule("Staging is slow.", "lesson"))
    for reply in ["broke"] * 7 + ["broke elsewhere"]:
        tree.turn(cast.teacher, delivered=[lesson.pk], reply=reply)
    assert asked_causes(tree) == []
    tree.turn(cast.teacher, delivered=[lesson.pk], reply="broke")
    assert asked_causes(tree) == ["never_followed"]


def test_a_lesson_that_was_followed_once_is_not_questioned(cast, tree, judge):
    lesson = tree.teach_through_agent(cast.teacher, text_rule("Staging is slow.", "lesson"))
    for reply in ["broke"] * 8 + ["obeyed"]:
        tree.turn(cast.teacher, delivered=[lesson.pk], reply=reply)
    assert asked_causes(tree) == []


@pytest.mark.parametrize(
    ("days", "messages", "loaded_on_day", "asked"),
    [
        (31, 10, None, True),
        (29, 10, None, False),
        (31, 9, None, False),
        (31, 10, 2, False),
        (33, 10, 2, True),
    ],
)
def test_a_skill_unloaded_for_thirty_active_days_is_questioned(
    cast, tree, days, messages, loaded_on_day, asked
):
    rule = tree.teach_through_agent(cast.teacher, text_rule(RULE))
    start = timezone.now()
    if loaded_on_day:
        with time_machine.travel(start + timedelta(days=loaded_on_day)):
            tree.turn(cast.teacher, skills_loaded=[rule.skill.name])
    with time_machine.travel(start + timedelta(days=days)):
        for _ in range(messages):
            tree.say(cast.teacher, "ok")
        assert asked_causes(tree) == (["skill_unused"] if asked else [])
    if asked:
        tree.answer(cast.admin, "accept")
        assert fresh(rule).cause == "skill_disabled"


@pytest.mark.parametrize(("corrections_after", "asked"), [(1, []), (2, ["more_corrections"])])
def test_a_rule_after_which_a_duty_drew_more_corrections_is_questioned(
    cast, tree, corrections_after, asked
):
    schedule = text_rule("Send the weekly report.", "schedule") | {"cadence": "0 9 * * 1"}
    tree.teach_through_agent(cast.teacher, schedule)
    tree.answer(cast.teacher, "accept")
    rule = tree.teach(cast.teacher, RULE)
    corrections = iter(["Staging runs in Frankfurt.", "never call eval()", "Reply in French."])
    for delivered, corrected in ([], 1), ([rule.pk], corrections_after):
        for number in range(3):
            tree.turn(cast.teacher, duty=Duty.objects.get().pk, delivered=delivered)
            if number < corrected:
                tree.teach(cast.teacher, next(corrections), "work")
    assert Turn.objects.filter(corrected=True).count() == 1 + corrections_after
    assert asked_causes(tree) == asked


@pytest.mark.parametrize(("repeats", "asked"), [(2, []), (3, ["no_effect"])])
def test_periodic_comparison_questions_a_rule_that_people_keep_repeating(
    cast, tree, repeats, asked
):
    rule = tree.teach(cast.teacher, RULE)
    Gene.objects.update(deliveries=19)
    tree.turn(cast.teacher, delivered=[rule.pk])
    for _ in range(repeats):
        tree.teach(cast.teacher, RULE)
    compare_turns(cast.project.pk)
    assert asked_causes(tree) == asked


def test_one_comparison_proposes_one_skill_merge_which_keeps_the_rules(cast, tree):
    rule = tree.teach_through_agent(cast.teacher, text_rule(RULE))
    first, second, _ = (
        skills.create_skill(cast.admin.actor, cast.project, title, "How we cut a release.")
        for title in ("Releases", "Releasing", "Shipping")
    )
    skills.move_rule(cast.admin.actor, rule, second)
    tree.turn(cast.teacher)
    compare_turns(cast.project.pk)
    tree.answer(cast.admin, "accept", cause=Invitation.Cause.SKILL_MERGE)
    assert (fresh(rule).skill, fresh(rule).in_force) == (first, True)
    assert not Skill.objects.get(pk=second.pk).enabled


def test_an_answer_that_fits_no_open_question_is_told_so(cast, tree, question):
    for person, words in (cast.teammate, "keep"), (cast.teacher, "merge"):
        tree.say(person, f"{words} Q{question.pk}")
        assert "not taken" in tree.sync(person, moment="end")["notices"][-1]
    assert tree.invitations() == [question]


def test_a_bare_answer_to_two_questions_is_asked_to_name_one(cast, tree, question):
    tree.teach_through_agent(cast.teacher, banned_call("eval"))
    Gene.objects.update(runs=30)
    assert len(asked_causes(tree)) == 2
    tree.sync(cast.teacher, moment="end", conversation="work")
    tree.say(cast.teacher, "keep", "work")
    assert "Name one" in tree.sync(cast.teacher, moment="end")["notices"][-1]
    assert len(tree.invitations()) == 2


def test_a_question_about_an_approved_gene_returns_to_the_admins_with_the_mode(
    cast, tree, idle_guard
):
    tree.approve(idle_guard)
    cast.set_mode("trusted_automatic")
    tree.turn(cast.teacher, ran=[idle_guard.pk])
    assert (asked_causes(tree), tree.inbox(cast.admin)) == (["found_nothing"], [])
    cast.set_mode("require_approval")
    assert (len(tree.inbox(cast.admin)), tree.inbox(cast.teacher)) == (1, [])


def test_one_comparison_asks_to_retire_two_rules_at_most(cast, tree):
    for text in RULE, "Staging runs in Frankfurt.", "Reply in French.":
        for _ in range(4):
            tree.teach(cast.teacher, text)
    Gene.objects.update(deliveries=20)
    for asked in 2, 3:
        tree.turn(cast.teacher)
        compare_turns(cast.project.pk)
        assert len(tree.invitations(cause="no_effect")) == asked
