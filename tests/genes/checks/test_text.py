import pytest

from genes.checks.actions import Command, Reply, Write
from tests.genes.checks.support import hits, lines, objects_to, verdict


@pytest.mark.parametrize(
    ("phrase", "hit", "passed"),
    [
        ("boss", ["Yes, BOSS!", "_boss_", "好的boss好"], ["embossed", "my_boss", "bossé"]),
        ("café", ["CAFÉ.", "cafe\u0301"], ["cafés", "cafe"]),
        ("босс", ["Да, Босс"], ["боссы"]),
        ("yapın", ["YAPIN"], ["yapınca"]),
        ("赋能", ["我们赋能用户"], ["赋予"]),
        ("you're right", ["You’re\n  right", "you're\xa0right"], ["you're righteous"]),
        ("—", ["a—b"], ["a-b"]),
        ("C++", ["in c++."], ["abc++", "c+"]),
        ("→", ["a → b"], ["a -> b"]),
    ],
)
def test_words_match_whole_in_any_alphabet(phrase, hit, passed):
    assert [text for text in hit + passed if objects_to({"words": phrase}, text)] == hit


def test_letter_case_can_be_made_to_matter_or_not():
    assert not objects_to({"words": "Github", "case_sensitive": True}, "GitHub")
    assert not objects_to({"regex": "todo"}, "TODO")
    assert objects_to({"regex": "todo", "case_sensitive": False}, "TODO")


def test_prose_leaves_out_code_blocks_and_spans():
    text = "zap\n```py\nzap\n```\n`zap` ``a ` zap``\n~~~\n```\nzap\n~~~\nzap"
    assert lines({"words": "zap", "within": "prose"}, "a.md", text) == [1, 10]
    assert lines({"words": "zap", "within": "prose"}, "a.py", "zap()\n# zap") == [2]


def test_one_guard_covers_writes_commands_and_replies():
    definition = {"on": ["write", "command", "reply"], "paths": "docs/", "words": "zap"}
    assert all(
        hits(definition, a) for a in (Write("docs/a", "zap"), Command("x zap"), Reply("zap"))
    )
    assert verdict(definition, Write("src/a", "zap")).ran == set()


def test_parts_of_a_guard_have_their_own_scopes():
    parts = [{"languages": "python", "words": "a"}, {"languages": "go", "words": "b"}]
    definition = {"paths": "src/", "any": parts}
    found = [lines(definition, path, "a\nb") for path in ("src/x.py", "src/x.go", "x.go")]
    assert found == [[1], [2], []]


def test_content_can_be_required_when_something_else_is_present():
    definition = {"when": "^CMD ", "require": "^USER ", "within": "code"}
    assert lines(definition, "Dockerfile", "CMD a") == [0]
    assert lines(definition, "Dockerfile", "USER b\nCMD a") == []
    assert lines(definition, "Dockerfile", "RUN a") == []
    assert lines(definition, "Dockerfile", "CMD a", before="USER b\nCMD a") == [0]


def test_blank_and_deleted_files_lack_nothing():
    assert lines({"require": "a"}, "__init__.py", "\n") == []
    assert lines({"require": "a"}, "x.py", None, before="a") == []


@pytest.mark.parametrize(
    ("key", "fits", "too_much"),
    [
        ("max_lines", "a\nb\nc\n", "a\nb\nc\nd"),
        ("max_line_length", "ééé\r\nabc\r\n", "a\nabcd"),
        ("max_words", "- a b — c", "a b c d"),
        ("max_characters", "ééé", "abcd"),
        ("max_bytes", "aé", "éé"),
        ("max_bytes", "a\0\udcff", "a\r\nb"),
    ],
)
def test_a_limit_is_the_largest_size_that_passes(key, fits, too_much):
    assert not lines({key: 3}, "a.txt", fits)
    assert lines({key: 3}, "a.txt", too_much)


def test_some_matches_can_be_tolerated():
    definition = {"words": "very", "regex": "!", "max_matches": 2}
    assert not objects_to(definition, "very good!")
    assert objects_to(definition, "very very good!")


def test_only_a_new_or_renamed_file_is_hit_for_its_name():
    definition = {"name_must_match": "^[a-z.]+$"}
    assert lines(definition, "A/Bad.ts", "") == [0]
    assert lines(definition, "A/good.ts", "") == []
    assert lines(definition, "Bad.ts", "b", before="a") == []
    assert hits(definition, Write("Bad.ts", "a", "a", moved_from="good.ts"))


def test_a_protected_file_may_not_be_created_edited_or_deleted():
    definition = {"protect": "legacy/"}
    for content, before in ("a", None), ("a", "b"), (None, "b"), ("\0", "b"):
        assert lines(definition, "legacy/a", content, before) == [0]
    assert lines(definition, "legacy/a", "a", before="a") == []
    assert lines(definition | {"against": "edit"}, "legacy/a", "a") == []


def test_crlf_a_byte_order_mark_and_lone_surrogates_change_nothing():
    text = "\ufeffzap\r\n\ud800 😀\r\nzap\r\n"
    assert lines({"regex": "^zap$"}, r"src\a.py", text) == [1, 3]
    assert lines({"calls": "zap", "paths": "src/**"}, r"src\a.py", "'\ud800😀'\r\nzap()") == [2]


def test_a_hit_in_a_very_long_line_shows_the_part_that_matters():
    (hit,) = hits({"words": "zap"}, Write("a.js", "a " * 9000 + "zap" + " b" * 9000))
    assert "zap" in hit.excerpt
    assert len(hit.excerpt) < 200


PRINT = {"calls": "print"}


def test_older_problems_are_counted_even_when_their_lines_moved():
    before = "print('a')\nprint('b')\n"
    result = verdict(
        PRINT, Write("a.py", "x = 1\nif x:\n    print('b')\nprint('c')\nprint('a')\n", before)
    )
    assert [(hit.line, hit.excerpt) for hit in result.hits] == [(4, "print('c')")]
    assert result.old == {1: 2}


def test_a_copy_of_an_old_problem_is_new_where_it_was_added():
    assert lines(PRINT, "a.py", "b\nprint(1)\na\nprint(1)\n", before="a\nprint(1)\n") == [2]


def test_fixing_one_problem_does_not_pay_for_another():
    assert lines({"regex": r"print\("}, "a.py", "print(total)", before="print(name)") == [1]


def test_reformatting_or_a_nearby_edit_introduces_nothing():
    assert lines(PRINT, "a.py", 'print(\n    "a",\n    b,\n)\n', before="print('a', b)\r\n") == []
    assert lines({"words": "zap"}, "a.md", "we zap all the bugs", before="we zap all bugs") == []


def test_a_file_that_was_already_too_long_is_an_older_problem():
    assert verdict({"max_lines": 1}, Write("a", "a\nb\nc", "a\nb")).old == {1: 1}
    assert lines({"max_lines": 1}, "a", "a\nb", before="a") == [0]


def test_uncommenting_a_call_introduces_it():
    assert lines(PRINT, "a.py", "a\nprint(1)\n", before="'''\nprint(1)\n'''") == [2]
