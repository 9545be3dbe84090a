from hypothesis import given
from hypothesis import strategies as st

from genes.language.classifier.passages import (
    OPENING_CHARACTERS,
    PASSAGE_CHARACTERS,
    passages,
    prose,
    words,
)


def test_code_blocks_logs_and_block_quotes_become_one_mark():
    text = "Look:\n```py\nnever()\n```\nValueError: do not use\n> always ask\nWhy?"
    assert prose(text) == "look: ¶ § ¶ why?"


def test_an_unclosed_code_block_runs_to_the_end():
    assert prose("see\n```\nnever use print") == "see ¶ §"


def test_code_inside_a_sentence_is_kept():
    assert prose("never use ```eval``` here\nthanks") == "never use ```eval``` here ¶ thanks"


def test_every_passage_of_a_long_message_starts_with_its_opening():
    found = passages(prose("Translate this. " + "Staff wear badges at all times. " * 40))
    assert len(found) > 1
    assert all(passage.startswith("translate this. staff") for passage in found)


@given(st.lists(st.sampled_from(["word ", "end. ", "\n", "句。", "x" * 300]), max_size=60))
def test_passages_are_short(parts):
    limit = PASSAGE_CHARACTERS + OPENING_CHARACTERS + 1
    assert all(0 < len(passage) <= limit for passage in passages(prose("".join(parts))))


def test_scripts_without_spaces_are_split_by_character():
    assert words("don't 别用 var") == ["dont", "别", "用", "var"]


def test_a_latin_name_ends_where_such_a_script_begins():
    assert words("varは禁止") == ["var", "は", "禁", "止"]
