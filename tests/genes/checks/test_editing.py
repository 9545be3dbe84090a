import pytest

from genes.checks.actions import Command, Write
from genes.checks.compiled import compile_checks
from genes.checks.describe import describe
from genes.checks.editing import exemptions_of, paths_of, strength_of, with_exemption, with_strength
from genes.checks.engine import concerns
from genes.checks.samples import sample_objections
from learning.privacy.redaction import redact
from tests.genes.checks.support import hits, lines

PRINTS = {"any": [{"calls": "print"}, {"commands": "echo"}]}


def test_a_hit_has_the_strength_of_its_part():
    guard = {"any": [{"commands": "rm", "strength": "ask"}, {"commands": "rm -r"}]}
    assert [hits(guard, Command(each))[0].strength for each in ("rm a", "rm -r a")] == [
        "ask",
        "deny",
    ]
    weaker = with_strength(guard, "warn")
    assert (strength_of(guard), weaker["strength"]) == ("deny", "warn")
    assert describe(weaker).startswith("Warns about running")
    assert "strength" not in with_strength(weaker, "deny")


def test_exemptions_count_once_toward_the_length_of_a_guard_with_many_parts():
    guard = {"any": [{"calls": f"f{number}"} for number in range(40)]}
    for number in range(20):
        guard = with_exemption(guard, f"scripts/reports/{number}.py")
    assert [lines(guard, f"scripts/reports/{n}.py", "f1()") for n in (19, 20)] == [[], [1]]


def test_an_exemption_covers_its_own_file_or_line_only():
    guard = with_exemption(with_exemption(PRINTS, "[id]/a.py"), "b.py", "print(1)")
    assert len(exemptions_of(guard)) == 2
    assert lines(guard, "[id]/a.py", "print(2)") == []
    assert lines(guard, "b.py", "print(10)\nif a:\n  print( 1 )") == [1]
    assert lines(guard, "x/b.py", "print(1)") == [1]
    assert lines(with_exemption(PRINTS, "x/"), "x/b.py", "print(1)") == []
    assert not hits(guard, Write("c.py", "print(1)", "", moved_from="b.py"))
    assert "Exempt: `print(1)` in `b.py`; `[id]/a.py`." in describe(guard)


@pytest.mark.parametrize(
    "line", ["print(password='FAKE-pw-123456')", f"a = [{'1, ' * 200}print(1), {'2, ' * 200}]"]
)
def test_a_line_can_be_exempted_by_its_stored_excerpt(line):
    (hit,) = hits(PRINTS, Write("a.py", line))
    guard = with_exemption(PRINTS, hit.path, redact(hit.excerpt))
    assert lines(guard, "a.py", f"print(2)\n{line}") == [1]


def test_a_secret_is_hidden_before_a_long_line_is_cut():
    line = f"a = ({'1, ' * 99}); password = 'FAKE-{'pw-123456' * 5}'; print(1)"
    assert "123456" not in hits(PRINTS, Write("a.py", line))[0].excerpt


def test_an_exemption_of_the_only_sample_does_not_fail_the_guard():
    violating = [{"type": "write", "path": "a.py", "content": "print(1)"}]
    assert sample_objections(with_exemption(PRINTS, "a.py"), violating, []) == []


@pytest.mark.parametrize(
    ("definition", "paths"),
    [
        ({"paths": "web/", "calls": "a"}, ["web/"]),
        ({"any": [{"protect": "a/"}, {"languages": "go", "words": "a"}]}, ["*.go", "a/"]),
        ({"paths": "web/", "on": ["write", "reply"], "words": "a"}, []),
        ({"paths": "web/", "calls": "a", "commands": "a"}, []),
        ({"calls": "a"}, []),
    ],
)
def test_a_guard_is_about_some_paths_only_if_all_of_it_is(definition, paths):
    assert paths_of(definition) == paths


def test_a_hook_can_tell_which_tools_no_guard_concerns():
    compiled = compile_checks({1: {"protect": "a"}, 2: {"mcp": "a"}})
    kinds = ["planned_write", "command", "mcp", "read", "fetch", "change", "reply"]
    assert [kind for kind in kinds if concerns(compiled, kind)] == kinds[:3]
