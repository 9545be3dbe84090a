import json
import re
from pathlib import Path

import pytest

from genes.checks.action_json import parse_action
from genes.checks.actions import Write, relative_path
from genes.checks.definition import validate_definition
from genes.checks.describe import describe
from genes.checks.fields import DefinitionError
from genes.checks.languages import EXTENSIONS
from genes.checks.matchers import MODULES
from genes.checks.reference import LANGUAGE_REFERENCE
from genes.checks.samples import sample_objections
from learning.errors import InvalidInput

MANUAL = (Path(__file__).parents[3] / "docs" / "guards.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("definition", "advice"),
    [
        ({}, "at least one matcher"),
        ([], "JSON object"),
        ({"call": "print"}, 'Did you mean "calls"'),
        ({"run": "ls"}, 'inside an entry of "commands"'),
        ({"regex": "a(?!b)"}, '"allow"'),
        ({"regex": "\bword"}, "backspace"),
        ({"regex": r"\u00e9"}, r"\x{"),
        ({"regex": "a", "languages": "cobol"}, '"paths"'),
        ({"pattern": "f($A)"}, 'needs "languages"'),
        ({"pattern": "a; b", "languages": "js"}, "does not work for javascript"),
        ({"rule": {"kind": "nonsense"}, "languages": "go"}, "nonsense"),
        ({"rule": {"kinds": "a"}, "languages": "go"}, "kinds"),
        ({"rule": json.loads('{"not":' * 13 + "{}" + "}" * 13), "languages": "go"}, "12 deep"),
        ({"calls": "f", "languages": "sql"}, '"within"'),
        ({"calls": "f(x)"}, '"pattern"'),
        ({"calls": "f", "on": "reply"}, "reply"),
        ({"commands": "curl | sh"}, "piped_to"),
        ({"commands": "--force"}, "start with a program"),
        ({"commands": "echo 'a"}, "quotation"),
        ({"commands": [{"run": "a", "flag": "-b"}]}, 'write it in "run"'),
        ({"commands": "a", "paths": "src/"}, "no effect"),
        ({"protect": "../keys"}, "inside the checkout"),
        ({"protect": "{a,b}" * 20}, "alternatives"),
        ({"max_lines": True}, "whole number"),
        ({"words": " "}, "blank"),
        ({"words": "\ud800"}, "Unicode"),
        ({"words": ["a" * 20_000]}, "20,000"),
        ({"code": "def f(): pass"}, "def check"),
        ({"code": "def check(:"}, "not valid Python"),
        ({"words": "a", "any": [{"words": "b"}]}, "either beside"),
        ({"any": []}, "list of guards"),
        ({"any": [{"words": "a"}] * 51}, "at most 50"),
        ({"words": "a" * 15_000, "any": [{"paths": "a"}, {"paths": "b"}]}, "written out"),
        ({"paths": [f"{n}{{1..200}}" for n in range(11)], "words": "a"}, "2,000 alternatives"),
        ({"regex": [rf"\pL{{100}}{n}" for n in range(900)]}, '"regex": the regexes are too large'),
    ],
)
def test_a_bad_definition_is_refused_with_its_fix(definition, advice):
    with pytest.raises(DefinitionError) as refusal:
        validate_definition(definition)
    assert advice in " ".join(refusal.value.problems)


def test_equal_guards_compare_equal():
    one = {"languages": ["TS", "js"], "calls": ["b()", "a"], "on": "write", "paths": ["!x/"]}
    other = {"any": [{"calls": ["a", "b"]}], "languages": ["javascript", "tsx"], "exclude": "x/"}
    assert validate_definition(one) == validate_definition(other)


@pytest.mark.parametrize("text", [MANUAL, LANGUAGE_REFERENCE], ids=["manual", "reference"])
def test_the_descriptions_are_complete_and_their_examples_valid(text):
    starts = [match.start() for match in re.finditer(r"^\{", text, re.MULTILINE)]
    examples = [json.JSONDecoder().raw_decode(text, start)[0] for start in starts]
    guards = [validate_definition(example) for example in examples if "type" not in example]
    assert len(guards) > 10
    assert [name for name in [*MODULES, *EXTENSIONS] if name not in text] == []


def test_a_shared_scope_goes_to_the_parts_that_can_use_it():
    guard = validate_definition({"paths": "src/", "any": [{"calls": "a"}, {"commands": "b"}]})
    assert guard == {"any": [{"paths": ["src/"], "calls": ["a"]}, {"commands": ["b"]}]}


def test_a_guard_is_described_in_plain_words():
    definition = {"languages": "py", "exclude": "scripts/", "calls": "print", "commands": "ls"}
    assert describe(validate_definition(definition)) == (
        "Catches running `ls`; a call to `print` in python files (but not `scripts/`)."
    )


def write(content, path="a.py", **more):
    return {"type": "write", "path": path, "content": content, **more}


@pytest.mark.parametrize(
    ("violating", "compliant", "objection"),
    [
        ([], [], "at least one violating"),
        ([write("log(1)")], [], "found nothing that it looks for"),
        ([write("print(1)", "a.go")], [], "outside the guard's scope"),
        ([write("print(1)", before="print(1)")], [], "not new"),
        ([write("print(1)")], [write("\nprint(2)")], "was hit on line 2"),
        ([write("print(1)")], [write("\0")], "could not be checked"),
        ([{"type": "write"}], [], "is not an action"),
    ],
)
def test_samples_that_disagree_with_the_guard_are_explained(violating, compliant, objection):
    (only,) = sample_objections({"languages": "python", "calls": "print"}, violating, compliant)
    assert objection in only


@pytest.mark.parametrize(
    "mapping",
    [
        None,
        {},
        {"type": "reply"},
        write(1),
        write("a", "../a"),
        write("a", "C:\\a"),
        write("a", "a/" * 3000),
    ],
)
def test_a_malformed_action_is_refused(mapping):
    with pytest.raises(InvalidInput):
        parse_action(mapping)


def test_a_writes_path_is_tidied():
    assert parse_action(write(None, ".\\src//x/../a.py")) == Write("src/a.py", None)


@pytest.mark.parametrize(
    ("path", "root", "cwd", "expected"),
    [
        (r"C:\Users\Some One\app\src\x.py", r"c:\users\Some One\app", "", "src/x.py"),
        ("/c/app/x.py", "C:\\app\\", "", "x.py"),
        (r"D:\app\x.py", r"C:\app", "", None),
        (r"\\host\share\app\x.py", r"\\host\share\app", "", "x.py"),
        ("../x.py", "/app", "src/a", "src/x.py"),
        ("x.py", "/app", "/app/src", "src/x.py"),
        ("/app", "/app", "", ""),
        ("/app2/x.py", "/app", "", None),
        ("/APP/x.py", "/app", "", None),
        ("../x.py", None, "", None),
    ],
)
def test_paths_are_placed_in_the_checkout(path, root, cwd, expected):
    assert relative_path(path, root, cwd) == expected
