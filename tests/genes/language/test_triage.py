import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from genes.language.author import draft_genes
from genes.language.triage import Triage, triage

LOG = "".join(f"2026-01-01 10:00:00 worker {number} started\n" for number in range(100))


@pytest.mark.parametrize(
    ("message", "sentence"),
    [
        (
            "stop using print in this repo, use logging",
            "Stop using print in this repo, use logging.",
        ),
        ("Add a total function. Never use print.", "Never use print."),
        ("use ruff, not flake8", "Use ruff, not flake8."),
        ("don't edit vendor/", "Don't edit vendor/."),
        ("以后别用 var，用 const", "别用 var，用 const。"),
        ("nunca uses tabuladores en este repo", "Nunca uses tabuladores en este repo."),
        ("fix the login bug, and from now on ask before merging", "Ask before merging."),
        ("every Monday, check for stale branches", "Every Monday, check for stale branches."),
        ("remember: staging is slow", "Staging is slow."),
        ("The build is green again. Never call eval.", "Never call eval."),
        (f"{LOG}never call eval", "Never call eval."),
    ],
    ids=lambda text: text[-30:],
)
def test_words_that_are_plainly_a_rule_need_no_reader(message, sentence):
    assert triage(message) == Triage(invite=True, rule=True, marked=message.startswith("remember"))
    assert [draft.sentence for draft in draft_genes(message, explicit=False)] == [sentence]


@pytest.mark.parametrize(
    "message",
    [
        "don't ever do that again",
        "remember: don't do that again",
        "yes, make that a rule",
        "forget the wrangler rule",
        "lodash is fine now",
        "you just did it again",
    ],
)
def test_words_that_lean_on_the_conversation_only_invite_a_reader(message):
    found = triage(message)
    assert (found.invite, found.rule, found.suggest) == (True, False, False)


@pytest.mark.parametrize(
    "message",
    [
        "do not restart redis",
        "don't touch app.py",
        "run the tests before you commit",
        "I prefer short answers",
    ],
)
def test_what_may_be_for_this_task_alone_is_at_most_suggested(message):
    assert triage(message) == Triage(invite=True, suggest=True)


@pytest.mark.parametrize(
    "message",
    [
        "no worries, carry on",
        "no, the other branch",
        "skip the tests this once",
        "Don't write tests yet",
        "the same error again",
        "don't use pandas for now",
        "Remind me how we run the load tests",
        "In the future we might add a mobile app.",
        "the upload never finishes on slow connections",
        "summarise this:\n\n# Widgets\n\nDo not use the sync client.\nAlways call init first.",
        "what is this for?\n```\nNever use print. Always use logging.\n```",
        "> From now on, never use print.\n\nwho wrote this?",
    ],
)
def test_an_ordinary_message_makes_neither_a_gene_nor_a_suggestion(message):
    found = triage(message)
    assert (found.rule, found.suggest) == (False, False)


WORDS = [
    "never",
    "always",
    "from",
    "now",
    "on",
    ",",
    ".",
    "?",
    "don't",
    "use",
    "print",
    "that",
    "again",
    "today",
    "remember:",
    "**",
    "`",
    "\n",
]


@settings(max_examples=60, derandomize=True)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=8).map(" ".join))
def test_a_rule_or_a_suggestion_can_always_be_worded(message):
    found = triage(message)
    assert found.invite or found == Triage()
    assert not found.rule or draft_genes(message, explicit=False)
    assert not found.suggest or (draft_genes(message) and not found.rule)


def test_a_grievance_with_no_order_in_it_is_no_rule():
    assert draft_genes("the same error again", explicit=False) == []
