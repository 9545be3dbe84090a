"""From the lines of rule files to rules in force, in one decision."""

import re

from genes.models import Gene, ImportedLine
from learning.models import Project
from tests.support.cast import settle
from tests.support.tree import EVERYONE, fresh, new_id, write

GUARD, RULE = "Never call eval.", "Keep handlers thin and move logic into services."
DESCRIPTION = "The `Invoice` class has no `save` method."
PAGE = "/p/shop/rule-imports/"


def send(person, *texts, file="AGENTS.md", **more):
    lines = [{"file": file, "text": text, **more} for text in texts]
    answer = person.agent.post("rule-imports", {"lines": lines, "files": [file]})
    assert answer.status_code == 202, answer.content
    settle()
    return answer.json()


def form_of(person):
    """What the page sends if nothing is changed."""
    page = person.pages.get(PAGE).text
    shown = re.search(r'name="shown" value="([^"]*)"', page)[1]
    return {"shown": shown, "chosen": re.findall(r'name="chosen" value="(\d+)"[^>]* checked', page)}


def decide(person, form=None):
    assert person.pages.post(PAGE, form or form_of(person)).status_code == 302
    settle()
    return list(Gene.objects.order_by("pk"))


def test_one_decision_by_an_admin_puts_all_but_the_descriptions_in_force(cast, tree):
    assert send(cast.teacher, GUARD, RULE, DESCRIPTION)["waiting"] == 3
    assert not Gene.objects.exists()
    guard, rule = decide(cast.admin)
    assert (guard.state, tree.reach(guard), tree.reach(rule)) == ("active", EVERYONE, EVERYONE)
    assert tree.hits(cast.teammate, write("eval(text)\n")) == [guard.pk]
    assert (rule.sentence, tree.invitations()) == (RULE, [])
    assert [item["id"] for item in cast.teacher.agent.get("backlog").json()["items"]] == [rule.pk]
    assert send(cast.teammate, GUARD, RULE, DESCRIPTION)["waiting"] == 0


def test_a_decision_covers_only_what_was_shown_and_counts_once(cast):
    send(cast.admin, GUARD)
    form = form_of(cast.admin)
    send(cast.admin, GUARD, RULE)
    later = ImportedLine.objects.get(text=RULE)
    decide(cast.admin, form)
    assert len(decide(cast.admin, form | {"chosen": [*form["chosen"], later.pk]})) == 1
    assert ImportedLine.objects.get(text=RULE).state == "waiting"


def test_a_line_holds_only_where_its_file_does(cast, tree):
    send(cast.admin, GUARD, RULE, file="web/AGENTS.md", paths=["web/**"])
    guard, rule = decide(cast.admin)
    hits = [tree.hits(cast.admin, write("eval(x)\n", path)) for path in ("web/a.py", "a.py")]
    assert (hits, rule.wording.paths) == ([[guard.pk], []], ["web/**"])


def test_a_member_takes_their_own_lines_on_trial_and_no_one_elses(cast, tree):
    send(cast.teacher, GUARD)
    form = form_of(cast.teacher)
    assert decide(cast.teammate, form) == []
    assert [tree.reach(gene) for gene in decide(cast.teacher, form)] == [{"teacher"}]


def test_an_import_keeps_to_the_second_person_rule_and_to_stage_only(cast, tree):
    Project.objects.update(needs_second_person=True)
    send(cast.admin, GUARD)
    assert [tree.reach(gene) for gene in decide(cast.admin)] == [{"admin"}]
    cast.set_mode("stage_only")
    send(cast.teacher, RULE, file="CLAUDE.md")
    assert decide(cast.admin)[-1].waiting == "staged"


def test_a_private_files_lines_are_their_persons_alone(cast, tree):
    send(cast.teacher, "Never call CANARY_77.", file="CLAUDE.local.md", personal=True)
    assert "CANARY_77" not in cast.admin.pages.get(PAGE).text
    [gene] = decide(cast.teacher)
    assert (gene.owner, tree.reach(gene)) == (cast.teacher.user, {"teacher"})


def test_an_approved_line_takes_the_place_of_the_same_rule_on_trial(cast, tree):
    tree.teach(cast.teammate, GUARD)
    send(cast.admin, GUARD)
    assert tree.held_to(cast.teacher) == [] != (imported := decide(cast.admin)[-1:])
    assert tree.held_to(cast.teammate) == [gene.pk for gene in imported]


def test_a_line_that_leaves_its_file_is_offered_for_retirement_until_it_returns(cast, tree):
    send(cast.admin, GUARD, RULE)
    guard, _ = decide(cast.admin)
    assert send(cast.admin, RULE)["removed"] == 1
    assert ([asked.gene for asked in tree.inbox(cast.admin)], fresh(guard).state) == (
        [guard],
        "active",
    )
    send(cast.admin, GUARD, RULE)
    assert tree.invitations() == []


def test_an_edit_of_agents_md_is_noticed_with_no_new_import(cast, tree):
    send(cast.admin, GUARD, RULE)
    guard, _ = decide(cast.admin)
    for text in f"- {GUARD}\n- {RULE}", f"- {RULE}":
        tree.sync(
            cast.teacher, {"type": "instructions", "id": new_id(), "files": {"AGENTS.md": text}}
        )
    assert [asked.gene for asked in tree.invitations(kind="retire")] == [guard]


def test_a_line_that_repeats_a_rule_costs_it_no_level(cast, tree):
    gene = tree.press(cast.admin, tree.teach(cast.teacher, "never call eval"), "right")
    send(cast.admin, GUARD)
    assert decide(cast.admin)[-1].parent == gene
    assert (fresh(gene).level, gene.sources.filter(repeat=True).count()) == (1, 0)


def test_an_import_past_the_projects_limit_is_refused_whole(cast, monkeypatch):
    monkeypatch.setattr("genes.actions.rule_imports.MAX_STORED_LINES", 2)
    send(cast.teacher, GUARD)
    lines = [{"file": "CLAUDE.md", "text": text} for text in (RULE, DESCRIPTION)]
    answer = cast.teacher.agent.post("rule-imports", {"lines": lines, "complete": True})
    assert answer.status_code == 202
    lines.append({"file": "CLAUDE.md", "text": GUARD})
    assert cast.teacher.agent.post("rule-imports", {"lines": lines}).status_code == 413
    assert ImportedLine.objects.count() == 2
