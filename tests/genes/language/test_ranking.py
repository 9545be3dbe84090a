import pytest
from hypothesis import given
from hypothesis import strategies as st

from genes.language.ranking import rank

RULES = [
    "Every migration needs a rollback.",
    "Label the axes of every chart.",
    "Commit subjects are imperative.",
    "Store money as integer cents.",
    "提交信息用英文。",
    "Wrap `fetchUsers` in a retry.",
    "Keep replies short.",
]


@pytest.mark.parametrize(
    ("prompt", "first"),
    [
        ("add a nullable column to the orders table", 0),
        ("plot signups per week", 1),
        ("I'm committing this, write the subject", 2),
        ("apply the discount to the invoice", 3),
        ("帮我写提交信息", 4),
        ("why does fetch_users hang?", 5),
    ],
)
def test_the_rule_for_the_work_at_hand_comes_first(prompt, first):
    assert rank(prompt, RULES)[0] == first


def test_among_equals_the_newest_comes_first():
    assert rank("hello", RULES) == [6, 5, 4, 3, 2, 1, 0]


def test_one_relevant_rule_beats_hundreds_that_share_a_common_word():
    rules = ["Pin the Terraform provider."] + [f"Update note {n}." for n in range(300)]
    assert rank("update the terraform module", rules)[0] == 0


@given(st.text(), st.lists(st.text(), max_size=6))
def test_every_rule_is_ranked_once(prompt, rules):
    assert sorted(rank(prompt, rules)) == list(range(len(rules)))
