import pytest

from genes.actions import review, trial
from genes.models import Hit, Turn
from genes.queries.generations import compare_generations
from genes.queries.trial import counted
from genes.tasks import after_turn
from learning import approvals, audit
from learning.accounts import tokens
from learning.errors import Conflict, NotAllowed
from learning.jobs import enqueue
from tests.support.tree import (
    EVERYONE,
    banned_call,
    fresh,
    make_repository,
    new_id,
    text_rule,
)

RULE = "Ask before you rename a public endpoint."


@pytest.fixture(params=["skill", "lesson"])
def rule(request, cast, tree, judge):
    cast.set_mode("trusted_automatic")
    return tree.teach_through_agent(cast.teacher, text_rule(RULE, request.param))


@pytest.fixture
def guard(cast, tree, judge):
    cast.set_mode("trusted_automatic")
    return tree.teach(cast.teacher, "never call print()")


def work(tree, rule, *replies):
    for reply in replies:
        tree.turn(tree.cast.teacher, delivered=[rule.pk], reply=reply)
    return fresh(rule)


def catch(tree, guard, *excerpts):
    for excerpt in excerpts:
        tree.catch(tree.cast.teacher, guard, excerpt)
    return fresh(guard)


def test_a_text_rule_earns_activation_after_three_confirmed_turns(tree, rule):
    assert work(tree, rule, "obeyed", "obeyed").state == "on_trial"
    rule = work(tree, rule, "obeyed")
    assert (rule.state, rule.level) == ("active", 1)


def test_unsure_irrelevant_and_broken_turns_are_displayed_but_not_counted(tree, rule):
    rule = work(tree, rule, "hard to tell", "obeyed elsewhere", "broke", "obeyed", "obeyed")
    assert (rule.state, rule.deliveries, counted(rule)) == ("on_trial", 5, 2)


def test_without_a_model_no_turn_counts(cast, tree):
    rule = work(tree, tree.teach(cast.teacher, RULE), "obeyed", "obeyed", "obeyed")
    assert (rule.earned, rule.deliveries) == (False, 3)


def test_a_correction_restarts_the_count(cast, tree, judge, rule):
    work(tree, rule, "obeyed", "obeyed")
    tree.teach(cast.teacher, RULE)
    assert work(tree, rule, "obeyed", "obeyed").state == "on_trial"
    assert work(tree, rule, "obeyed").state == "active"


def test_each_set_of_three_adds_a_level_up_to_five(tree, rule):
    levels = [work(tree, rule, *["obeyed"] * 3).level for _ in range(6)]
    assert levels == [1, 2, 3, 4, 5, 5]


def test_a_guard_earns_activation_after_three_real_catches(tree, guard):
    assert catch(tree, guard, "real", "real", "who knows", "false").state == "on_trial"
    assert catch(tree, guard, "real").state == "active"


def test_a_miss_restarts_a_guards_count(cast, tree, guard):
    catch(tree, guard, "real", "real")
    tree.teach(cast.teacher, "never call print()")
    assert catch(tree, guard, "real").state == "on_trial"


def test_a_person_can_confirm_catches_where_there_is_no_model(cast, tree):
    guard = tree.teach(cast.teacher, "never call print()")
    hits = [tree.catch(cast.teacher, guard) for _ in range(3)]
    assert [hit.verdict for hit in hits] == ["unsure"] * 3
    with pytest.raises(NotAllowed):
        trial.mark_hit(cast.viewer.actor, hits[0], "real")
    for hit in hits:
        trial.mark_hit(cast.teammate.actor, hit, "real")
    assert fresh(guard).earned


def test_evidence_that_is_sent_twice_counts_once(cast, tree, guard):
    hit = {"id": "hit", "gene": guard.pk, "excerpt": "real"}
    event = tree.turn(cast.teacher, delivered=[guard.pk], ran=[guard.pk], hits=[hit])
    tree.sync(cast.teacher, event, event, event | {"id": "a subagent's part of the same turn"})
    guard = fresh(guard)
    assert (guard.deliveries, guard.runs, guard.hits.count()) == (1, 1, 1)


def test_right_earns_activation_and_adds_a_level_once_per_person(cast, tree, rule):
    assert tree.press(cast.teacher, rule, "right").state == "active"
    with pytest.raises(Conflict, match="already"):
        tree.press(cast.teacher, rule, "right")
    assert tree.press(cast.teammate, rule, "right").level == 2


def test_no_token_can_press_right(cast, rule):
    with pytest.raises(NotAllowed):
        review.review_gene(tokens.authenticate(cast.admin.api.token), rule, "right")


def test_correcting_again_takes_one_level_off_and_retires_nothing(cast, tree, rule):
    tree.press(cast.teacher, rule, "right")
    for _ in range(2):
        tree.teach(cast.teacher, RULE)
        assert (fresh(rule).state, fresh(rule).level) == ("active", 0)
    assert audit.history(rule).filter(action="corrected again").count() == 2


def test_three_false_alarms_among_the_last_ten_demote_a_guard(cast, tree, guard):
    tree.press(cast.teacher, guard, "right")
    assert catch(tree, guard, "false", *["real"] * 7, "false").state == "active"
    before = tree.generation()
    guard = catch(tree, guard, "false")
    assert (guard.state, tree.reach(guard)) == ("on_trial", EVERYONE)
    assert tree.view(cast.teammate)["genes"][0]["held"]
    assert len(compare_generations(cast.project, before, tree.generation()).changed) == 1


def test_a_false_alarm_that_left_the_last_ten_no_longer_counts(cast, tree, guard):
    tree.press(cast.teacher, guard, "right")
    assert catch(tree, guard, "false", *["real"] * 8, "false", "false").state == "active"


def test_a_demoted_guards_hit_reaches_the_agent_only_once_judged_real(cast, tree, guard):
    def handed_over():
        return [hit["excerpt"] for hit in tree.sync(cast.teacher, moment="end")["confirmed_hits"]]

    tree.press(cast.teacher, guard, "right")
    catch(tree, guard, "false", "false", "false")
    *_, doubtful = (tree.catch(cast.teacher, guard, e, held=True) for e in ("real", "false", "hm"))
    assert [handed_over(), handed_over()] == [["real"], []]
    trial.mark_hit(cast.teacher.actor, doubtful, "real")
    assert handed_over() == ["hm"]


def test_false_alarms_of_an_approved_guard_ask_the_admins(cast, tree, judge):
    guard = tree.approve(tree.teach(cast.teacher, "never call print()"))
    assert catch(tree, guard, "false", "false", "false").state == "active"
    assert len(tree.inbox(cast.admin)) == 1
    tree.answer(cast.admin, "accept")
    assert (fresh(guard).held, tree.reach(guard)) == (True, EVERYONE)
    assert catch(tree, guard, "real", "real", "real").state == "active"


def offers(person, gene):
    return {o.name: o.disabled_because for o in review.offered_actions(person.actor, fresh(gene))}


def test_a_node_offers_what_fits_its_kind_state_and_viewer(cast, tree, judge):
    guard = tree.teach_through_agent(cast.teacher, banned_call("print"))
    lesson = tree.teach_through_agent(cast.teacher, text_rule("Staging is slow.", "lesson"))
    assert offers(cast.teacher, guard) == {"right": "", "share": "", "stop": "", "deep_check": ""}
    assert offers(cast.teacher, lesson) == {"right": "", "share": "", "not_right": "", "stop": ""}
    assert all(offers(cast.viewer, guard).values())
    tree.press(cast.teacher, guard, "stop")
    assert (offers(cast.teacher, guard), offers(cast.admin, guard)) == ({}, {"erase": ""})


@pytest.mark.parametrize("action", ["right", "not_right", "stop", "deep_check"])
def test_an_action_that_is_not_offered_is_refused(cast, tree, action):
    lesson = tree.teach_through_agent(cast.teacher, text_rule("Staging is slow.", "lesson"))
    with pytest.raises(NotAllowed):
        tree.press(cast.viewer, lesson, action, text="Staging is quick.")
    tree.press(cast.teacher, lesson, "stop")
    with pytest.raises(Conflict, match="retired"):
        tree.press(cast.teacher, lesson, action, text="Staging is quick.")


def test_not_right_rewrites_a_lesson_in_one_generation(cast, tree):
    old = tree.teach_through_agent(cast.teacher, text_rule("Staging is slow.", "lesson"))
    before = tree.generation()
    assert tree.press(cast.teacher, old, "not_right", text="Staging is quick.").cause == "replaced"
    assert [gene["sentence"] for gene in tree.view(cast.teacher)["genes"]] == ["Staging is quick."]
    assert (old.children.get().kind, tree.generation()) == ("lesson", before + 1)


def test_a_deep_check_reruns_a_guard_and_judges_a_sample(cast, tree, guard, tmp_path):
    tree.set_repository(make_repository(tmp_path, {"a.py": "print('real')\nprint('false')\n"}))
    tree.press(cast.teacher, guard, "deep_check")
    assert audit.history(guard).last().reason == "Hits judged: 1 real, 1 false, 0 unsure."
    assert counted(fresh(guard)) == 0


def test_a_deep_check_judges_a_skill_rules_recent_turns_again(cast, tree, judge):
    rule = tree.teach_through_agent(cast.teacher, text_rule(RULE))
    work(tree, rule, "hm", "hm", "hm")
    judge.fixed["followed"] = 0.99
    assert tree.press(cast.teacher, rule, "deep_check").earned


def test_a_hit_that_arrives_during_its_turns_review_is_still_judged(
    cast, tree, judge, guard, monkeypatch
):
    judge_hits = after_turn.judge_hits

    def with_a_latecomer(hits):
        monkeypatch.setattr(after_turn, "judge_hits", judge_hits)
        judge_hits(hits)
        turn = Turn.objects.get()
        Hit.objects.create(project=cast.project, gene=guard, turn=turn, key="late", excerpt="real")
        enqueue("review_turn", turn.pk, cast.project)

    monkeypatch.setattr(after_turn, "judge_hits", with_a_latecomer)
    tree.catch(cast.teacher, guard, "real")
    assert [hit.verdict for hit in guard.hits.all()] == ["real", "real"]


@pytest.mark.parametrize(("hits", "unsure"), [(20, 0), (21, 1)])
def test_twenty_hits_of_a_turn_are_judged(cast, tree, guard, hits, unsure):
    reported = [{"id": n, "gene": guard.pk, "excerpt": "real"} for n in range(hits)]
    tree.turn(cast.teacher, hits=reported)
    assert [guard.hits.filter(verdict=v).count() for v in ("real", "unsure")] == [20, unsure]


def mark(tree, hits, verdict):
    for hit in hits:
        trial.mark_hit(tree.cast.teammate.actor, hit, verdict)
    return fresh(hits[0].gene)


@pytest.fixture
def caught(cast, tree):
    """Seven hits in as many turns, with no model to judge them."""
    guard = tree.teach(cast.teacher, "never call print()")
    return [tree.catch(cast.teacher, guard) for _ in range(7)]


def test_level_and_activation_go_when_their_marks_are_changed(tree, caught):
    guard = mark(tree, caught[:6], "real")
    assert (guard.level, approvals.open_approval(guard).earned) == (2, True)
    guard = mark(tree, caught[:6], "false")
    assert (guard.level, guard.earned, approvals.open_approval(guard).earned) == (0, False, False)


@pytest.mark.parametrize("order", [("false", "real"), ("real", "false")])
def test_a_guard_with_too_many_false_alarms_is_not_active_in_any_order(cast, tree, caught, order):
    cast.set_mode("trusted_automatic")
    for verdict in order:
        guard = mark(tree, caught[:4] if verdict == "false" else caught[4:], verdict)
    assert (guard.state, guard.earned) == ("on_trial", False)


def test_an_active_guard_whose_catches_were_not_real_goes_back_on_trial(cast, tree, caught):
    cast.set_mode("trusted_automatic")
    assert mark(tree, caught[:3], "real").state == "active"
    guard = mark(tree, caught[:1], "false")
    assert (guard.state, guard.level, guard.held) == ("on_trial", 0, False)


def test_a_demotion_goes_when_its_false_alarms_are_corrected(cast, tree, caught):
    cast.set_mode("trusted_automatic")
    tree.press(cast.teacher, caught[0].gene, "right")
    assert mark(tree, caught[:3], "false").held
    guard = mark(tree, caught[:1], "real")
    assert (guard.state, guard.held) == ("active", False)


def test_the_question_about_false_alarms_goes_when_they_are_corrected(cast, tree, caught):
    tree.approve(caught[0].gene)
    mark(tree, caught[:3], "false")
    assert len(tree.inbox(cast.admin)) == 1
    assert (mark(tree, caught[:3], "real").state, tree.inbox(cast.admin)) == ("active", [])


@pytest.mark.parametrize("verdict", ["real", "false"])
def test_marks_on_hits_in_existing_files_move_nothing(cast, tree, tmp_path, verdict):
    cast.set_mode("trusted_automatic")
    tree.set_repository(make_repository(tmp_path, {"a.py": "print(1)\nprint(2)\nprint(3)\n"}))
    guard = tree.press(cast.teacher, tree.teach(cast.teacher, "never call print()"), "right")
    guard = mark(tree, list(guard.hits.all()), verdict)
    assert (guard.state, guard.level) == ("active", 1)


def test_three_catches_in_one_turn_count_once(cast, tree, guard):
    tree.turn(cast.teacher, hits=[{"id": n, "gene": guard.pk, "excerpt": "real"} for n in range(3)])
    assert (counted(fresh(guard)), fresh(guard).state) == (1, "on_trial")


def fix(tree, guard, then, outcome="fixed", conversation="work"):
    hit = {"id": new_id(), "gene": guard.pk, "path": "app.py", "line": 1, "excerpt": "print(1)"}
    tree.turn(tree.cast.teacher, hits=[hit], outcomes=[{"id": hit["id"], "outcome": outcome}])
    if then:
        tree.say(tree.cast.teacher, then.format(label=guard.label), conversation)
    return fresh(guard)


@pytest.fixture
def unjudged(cast, tree):
    cast.set_mode("trusted_automatic")
    return tree.teach(cast.teacher, "never call print()")


def test_fixed_hits_earn_activation_with_no_model_and_no_click(tree, unjudged):
    states = [fix(tree, unjudged, "now add the totals").state for _ in range(3)]
    assert (states, fresh(unjudged).level) == (["on_trial", "on_trial", "active"], 1)
    assert mark(tree, [unjudged.hits.first()], "false").state == "on_trial"


@pytest.mark.parametrize(
    "then",
    [
        "",
        "allow {label}",
        "pause",
        "no, that print was fine",
        "Put the print back please",
        "that’s a false alarm",
        "<task-notification>done</task-notification>",
    ],
)
def test_a_fix_confirms_nothing_unless_its_person_goes_on(tree, unjudged, then):
    assert counted(fix(tree, unjudged, then)) == 0


def test_a_hit_that_was_left_or_disputed_confirms_nothing(cast, tree, unjudged):
    fix(tree, unjudged, "now add the totals", "left")
    cast.teacher.agent.post(f"genes/{unjudged.pk}/disputes", {"reason": "It is a script."})
    assert counted(fix(tree, unjudged, "and the taxes")) == 0


def test_the_hits_own_conversation_has_the_last_word_on_a_fix(cast, tree, unjudged):
    fix(tree, unjudged, "")
    tree.say(cast.teammate, "thanks", "work")
    assert counted(fresh(unjudged)) == 0
    tree.say(cast.teacher, "now add the totals", "another")
    assert counted(fresh(unjudged)) == 1
    tree.say(cast.teacher, "why did you remove that?", "work")
    assert counted(fresh(unjudged)) == 0


def test_a_rule_that_was_told_once_is_judged_in_the_conversations_later_turns(cast, tree, rule):
    tree.turn(cast.teacher, delivered=[rule.pk], reply="obeyed")
    tree.turn(cast.teacher, "another", reply="obeyed")
    tree.turn(cast.teacher, reply="obeyed")
    assert (counted(fresh(rule)), fresh(rule).deliveries) == (2, 1)
