from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from genes.authoring.model import ATTEMPTS, ModelAuthor
from genes.language.draft import Draft
from genes.models import Gene, SystemRecord
from genes.tasks.periodic import compare_turns
from learning.jobs import run_due_jobs
from learning.models import Job
from learning.pipeline.models import Experience
from tests.support.cast import settle
from tests.support.leftovers import tables_holding
from tests.support.tree import EVERYONE, banned_call, text_rule, write

SAID = "fix the cart, and we never call pprint here"
QUOTE = "we never call pprint here"
GOOD = banned_call("pprint") | {"quote": QUOTE}
TOO_WIDE = GOOD | {"definition": {"regex": ["pprint"]}}
GATE_2 = {"addresses_source", "one_gene", "no_conflict", "sentence_true"}


class Script:
    """Gives each task its answers in turn, then repeats the last, and keeps what it was given."""

    def __init__(self):
        self.answers, self.given = {}, []

    def will(self, task, *answers):
        self.answers[task] = list(answers)

    def __call__(self, task, given):
        self.given.append(given)
        answers = self.answers[task]
        return answers.pop(0) if len(answers) > 1 else answers[0]

    def asked(self, task):
        return [given for given in self.given if given["task"] == task]


@pytest.fixture
def author(model_server):
    script = Script()
    model_server.use_author(script)
    return script


@pytest.fixture
def agreed(model_server):
    """The questions that the judge answers with yes."""
    names = set(GATE_2)
    model_server.use_judge(lambda name, state: 0.99 if name in names else 0.01)
    return names


def genes(*written):
    return {"genes": list(written)}


def teach_text(tree, author, sentence, conversation=None):
    author.will("write", genes(text_rule(sentence) | {"quote": sentence}))
    return tree.teach(tree.cast.teacher, sentence, conversation)


def test_a_models_guard_passes_the_gates_and_is_enforced(cast, tree, author):
    author.will("write", genes(GOOD))
    gene = tree.teach(cast.teacher, SAID)
    assert (gene.state, gene.sources.get().quote) == ("on_trial", QUOTE)
    assert tree.hits(cast.teacher, write("pprint(cart)\n")) == [gene.pk]
    assert len(author.given) == 1


def test_the_first_gates_objections_are_fed_back(cast, tree, author):
    author.will("write", genes(TOO_WIDE), genes(GOOD))
    assert tree.teach(cast.teacher, SAID).kind == "guard"
    assert "Compliant sample 1" in author.given[1]["objections"][0]
    assert "regex" in author.given[1]["last_answer"]


def test_a_guard_that_never_passes_becomes_a_skill_rule(cast, tree, author):
    sound = banned_call("exit") | {"quote": "nor exit"}
    author.will("write", genes(TOO_WIDE, sound))
    tree.teach(cast.teacher, f"{SAID}, nor exit")
    made = [(gene.kind, gene.state) for gene in Gene.objects.order_by("pk")]
    assert made == [("skill", "on_trial"), ("guard", "on_trial")]
    assert len(author.asked("write")) == ATTEMPTS


def test_a_guard_must_hit_the_action_that_was_corrected(cast, tree, author):
    author.will("write", genes(GOOD))
    gene = tree.teach(cast.teacher, SAID, incident=write("pp(cart)\n"))
    assert "action that was corrected" in author.given[1]["objections"][0]
    assert (gene.kind, gene.state) == ("skill", "on_trial")


def test_a_quote_must_be_the_persons_exact_words(cast, tree, author):
    author.will("write", genes(GOOD | {"quote": QUOTE.upper()}), genes(GOOD))
    assert tree.teach(cast.teacher, SAID).sources.get().quote == QUOTE
    assert "`quote`" in author.given[1]["objections"][0]


@pytest.mark.parametrize(
    "nonsense",
    [
        "",
        "As a language model, I {cannot",
        genes(),
        genes(GOOD | {"quote": "words that nobody said"}),
        genes(GOOD | {"kind": "law"}),
        genes(GOOD | {"sentence": "long " * 500}),
        genes(GOOD | {"sentence": "NUL \0"}),
        genes(GOOD | {"text": "half a pair \ud800"}),
        genes(*[GOOD] * 51),
    ],
)
def test_nonsense_falls_back_to_the_built_in_author_and_is_recorded(cast, tree, author, nonsense):
    author.will("write", nonsense)
    gene = tree.teach(cast.teacher, "keep commits small")
    assert gene.in_force
    assert gene.sources.get().quote in "keep commits small"
    assert len(author.given) == ATTEMPTS
    assert "author-scripted" in SystemRecord.objects.get().summary
    assert not Job.objects.exists()


def test_an_outage_of_the_author_only_delays_the_gene(cast, tree, author, model_server):
    author.will("write", genes(GOOD))
    model_server.fail(status=503)
    assert not tree.say(cast.teacher, SAID, explicit=True)["settled"]
    assert not Gene.objects.exists()
    assert "HTTP 503" in Job.objects.get().cause
    model_server.recover()
    with time_machine.travel(timezone.now() + timedelta(minutes=1)):
        run_due_jobs()
    assert Gene.objects.get().kind == "guard"


def test_a_merge_sees_the_replaced_text_and_must_keep_its_requirements(cast, tree, author, agreed):
    steps = "1. Rehearse on staging.\n2. Announce the window."
    old = text_rule("Migrations are reversible.") | {"text": steps, "quote": "migrations"}
    author.will("write", genes(old))
    first = tree.teach(cast.teacher, "migrations are reversible, rehearsed and announced")
    agreed.add("overlap")
    lossy = text_rule("Migrations are reversible and take no locks.")
    author.will("merge", {"gene": lossy}, {"gene": lossy | {"text": steps}})
    merged = teach_text(tree, author, "Migrations are reversible and take no locks.")
    asked, repaired = author.asked("merge")
    assert asked["old"]["text"] == merged.wording.text == steps
    assert "window" in repaired["objections"][0]
    assert tree.held_to(cast.teacher) == [merged.pk] != [first.pk]


def draft_of(fields):
    return Draft(quote="", **fields)


def test_a_merged_guard_must_hit_all_that_its_parts_hit(cast, author):
    parts = [draft_of(banned_call(name)) for name in ("pprint", "exit")]
    narrow = banned_call("exit") | {"sentence": "Never call pprint() or exit()."}
    author.will("merge", {"gene": narrow})
    assert ModelAuthor(cast.project).merge(*parts) is None
    both = {"languages": ["python"], "calls": ["pprint", "exit"]}
    author.will("merge", {"gene": narrow | {"definition": both}})
    assert ModelAuthor(cast.project).merge(*parts).definition == both


def test_a_conclusion_after_a_turn_reaches_no_agent_before_approval(cast, tree, author, agreed):
    tree.turn(cast.teacher, reply="Renamed the variable.")
    assert author.given == []
    agreed.add("concluded")
    author.will("conclude", {"gene": text_rule("The sandbox resets at night.") | {"quote": "x"}})
    tree.turn(cast.teacher, reply="It failed because the sandbox resets at night.")
    gene = Gene.objects.get()
    assert (gene.kind, gene.origin, gene.waiting) == ("lesson", "agent", "approval")
    assert tree.reach(gene) == set()
    assert tree.reach(tree.approve(gene)) == EVERYONE


@pytest.mark.parametrize(("answer", "hardened"), [(GOOD, True), (TOO_WIDE, False), (None, False)])
def test_a_rule_that_keeps_being_broken_is_tried_once_as_a_guard(
    cast, tree, author, agreed, answer, hardened
):
    rule = teach_text(tree, author, "Leave no debugging output behind.")
    author.will("harden", {"gene": answer})
    agreed.add("relevant")
    for turn in range(4):
        assert bool(author.asked("harden")) == (turn == 3)
        tree.turn(cast.teacher, delivered=[rule.pk], diff="+pprint(cart)")
    [first] = [given for given in author.asked("harden") if "objections" not in given]
    assert "+pprint(cart)" in first["violations"][0]
    assert bool(tree.hits(cast.teacher, write("pprint(cart)\n"))) == hardened


def test_a_guard_made_from_turns_loses_their_words_as_any_gene_does(cast, tree, author, agreed):
    rule = teach_text(tree, author, "Leave no debugging output behind.")
    author.will("harden", {"gene": GOOD | {"violating": [write("pprint(CANARY_77)\n")]}})
    agreed.add("relevant")
    for _ in range(3):
        tree.turn(cast.teacher, delivered=[rule.pk], diff="+pprint(CANARY_77)")
    assert Experience.objects.filter(kind="correction").count() == 1
    cast.teacher.api.delete("conversations/work")
    tree.press(cast.teacher, rule.derived.get(), "stop")
    assert tables_holding("CANARY_77") == set()


def compare(cast):
    compare_turns(cast.project.pk)
    settle()


def test_periodic_comparison_keeps_to_its_caps_and_needs_new_evidence(
    cast, tree, author, agreed, model_server
):
    tree.turn(cast.teacher, reply="Shipped untested.")
    said = ["Test before shipping.", "Name branches by ticket.", "Answer briefly."]
    rules = [teach_text(tree, author, sentence, "work") for sentence in said]
    tree.turn(cast.teacher, "other", reply="All went well.")
    topics = ["invoices", "refunds", "coupons"]
    findings = {
        "skill_patches": [text_rule(f"Read the notes on {topic}.") for topic in topics],
        "system_faults": [{"origin": "tool", "summary": f"No {topic}."} for topic in topics],
        "rules_without_effect": [10**30, *(rule.pk for rule in rules)],
    }
    author.will("compare", findings)
    compare(cast)
    [given] = author.asked("compare")
    assert "Shipped untested." in given["corrected_turns"][0]
    assert "All went well." in given["clean_turns"][0]
    assert [gene.waiting for gene in Gene.objects.filter(origin="periodic")] == ["approval"] * 2
    assert SystemRecord.objects.count() == len(tree.invitations(cause="no_effect")) == 2
    calls = len(model_server.requests)
    compare(cast)
    assert len(model_server.requests) == calls


def test_a_comparison_that_ends_in_nonsense_is_not_repeated(cast, tree, author):
    tree.turn(cast.teacher, reply="Shipped untested.")
    teach_text(tree, author, "Test before shipping.", "work")
    author.will("compare", "No idea.")
    compare(cast)
    compare(cast)
    assert len(author.asked("compare")) == ATTEMPTS
    assert Gene.objects.count() == 1
