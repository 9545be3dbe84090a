"""Every key of the guard language, with values right and wrong. Commands here are never run."""

import copy
import marshal
import random

import pytest

from genes.checks.actions import ChangeSet, Command, Fetch, McpCall, Read, Reply, Write
from genes.checks.compiled import compile_checks
from genes.checks.context import Context
from genes.checks.definition import KEYS, validate_definition
from genes.checks.describe import describe
from genes.checks.engine import run_checks
from genes.checks.fields import DefinitionError
from genes.checks.matchers.commands import ENTRY_KEYS

GUARDS = [
    {"words": "a", "on": "reply", "within": "prose", "max_matches": 1, "case_sensitive": True},
    {"regex": "a", "allow": "b", "when": "a", "paths": "*.py", "exclude": "b", "before": "commit"},
    {"require": "c", "branch": "a", "strength": "ask", "exempt": [{"path": "b", "line": "a"}]},
    {"calls": "a", "imports": "a"},
    {"pattern": "a($A)", "rule": {"kind": "call"}, "languages": "python"},
    {"commands": [{"run": "a", "without": "-c", "unless_via": "b", "piped_to": "b", "cwd": "a"}]},
    {"commands": [{"run": "git push", "to": "a", "flag": "-o", "must_match": "a"}]},
    {"commands": [{"run": "a", "argument": 1, "must_not_match": "b"}]},
    {"run_first": "a", "before": "turn_end"},
    {"protect": "a", "against": "read", "by_hand": True},
    {"name_must_match": "b", "name_must_not_match": "a"},
    {"max_lines": 1, "max_line_length": 1, "max_words": 1, "max_characters": 1, "max_bytes": 1},
    {"changes_with": "$dir/$name", "max_changed_files": 0, "max_changed_lines": 0},
    {"new_dependencies": True, "dropped_tests": True},
    {"mcp": [{"tool": "a/b", "argument": "a", "must_match": "b"}], "fetch": "a.example"},
    {"code": "def check(action):\n    return []"},
    {"any": [{"words": "a"}]},
]
TEXTS = [
    *("a", "python", "reply", "read", "commit", "turn_end", "deleted", "a b", "a/b", "-a", "é"),
    *(" ", "*", "**", "!", "!a", "~/", "../a", "a|", "|", ".", "/", "://", "=", "A=1", "$A", "$$$"),
    *("{", "{a,b}", "{,}", "[", "[z-a]", "(", "a(", "\\", "'", "\0", "\n", "…", "a" * 3000),
    *("(a|" * 250 + ")+" * 250, "{a," * 250 + "}" * 250, "{1..999999}", r"\pL{999}"),
]
OTHERS = [None, True, False, 0, -1, 1.5, 10**30, [], [[]], [None], {}, {"a": 1}, [{}], ["a", 1]]


def places(value, trail=()):
    """The way to each key, at any depth."""
    if isinstance(value, dict | list) and trail[-1:] != ("rule",):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from [(*trail, step)] * isinstance(step, str)
            yield from places(inner, (*trail, step))


def replaced(guard, trail, value):
    holder = changed = copy.deepcopy(guard)
    for step in trail[:-1]:
        holder = holder[step]
    holder[trail[-1]] = value
    return changed


def refusal_of(definition):
    """Empty for a definition that is accepted, after seeing that it works."""
    try:
        guard = validate_definition(definition)
    except DefinitionError as refusal:
        return refusal.problems[0] + " ".join(refusal.problems[1:])
    assert validate_definition(guard) == guard
    assert describe(guard)
    compiled = marshal.loads(marshal.dumps(compile_checks({1: guard})))
    write = Write("a.py", "import a\na(b)", "a")
    actions = [write, Write("test_a.py", None, "def test_a(): pass"), Write("package.json", "{}")]
    actions += [Command("a -a b > a | b; git commit -m a; git push -o a a a; curl a.example")]
    actions += [Reply("a b"), Read("a"), Fetch("a.example"), McpCall("a", "b", {"a": "a"})]
    for action in *actions, ChangeSet([write], files_checked=True):
        action.context = Context(given={"branch": "a", "staged": [("a", "a", None)], "history": []})
        assert run_checks(compiled, action).unchecked == {}, definition
    return ""


def test_the_guards_here_are_valid_and_use_every_key():
    assert list(filter(refusal_of, GUARDS)) == []
    assert {trail[-1] for guard in GUARDS for trail in places(guard)} >= {*KEYS, *ENTRY_KEYS, "any"}


@pytest.mark.parametrize("guard", GUARDS, ids=lambda guard: next(iter(guard)))
def test_any_value_works_or_is_refused_by_its_keys_name(guard):
    draw = random.Random(str(guard))
    for trail in places(guard):
        for value in *draw.sample(TEXTS, 8), *draw.sample(OTHERS, 4), draw.sample(TEXTS, 2):
            refusal = refusal_of(replaced(guard, trail, value))
            assert len(refusal) < 5000
            is_left_out = value is None or value == []
            assert not refusal or is_left_out or trail[-1] in refusal, (trail, value)


def test_any_mixture_of_keys_works_or_is_refused():
    draw = random.Random(1)
    pairs = [pair for guard in GUARDS for pair in guard.items()]
    refusals = [refusal_of(dict(draw.sample(pairs, draw.randint(2, 4)))) for _ in range(200)]
    assert 30 < refusals.count("") < 170
