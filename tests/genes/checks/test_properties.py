import marshal
import shlex
from contextlib import suppress
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from wcmatch import glob

from genes.checks import globs
from genes.checks.action_json import JSON_TYPES, parse_action
from genes.checks.actions import Command, Write
from genes.checks.compiled import compile_checks
from genes.checks.context import Context
from genes.checks.definition import validate_definition
from genes.checks.document import Document
from genes.checks.engine import Verdict, run_checks, settle
from genes.checks.fields import DefinitionError
from genes.checks.haystack import Haystack
from genes.checks.literals import proof_of, regex_needs
from genes.checks.matchers import calls
from genes.checks.regexes import compile_regex
from learning.errors import InvalidInput
from tests.genes.checks.support import commit, denies, verdict, write_files


def joined(*pieces, between="", least=1, most=8):
    return st.lists(st.sampled_from(pieces), min_size=least, max_size=most).map(between.join)


@settings(max_examples=400)
@given(
    joined("a", "b*", "*", "**", "?", "[ab]", "{a,.b}", "a*b*a", between="/", least=0, most=3),
    joined("*.a", "a*", "*", "*{a,b}"),
    joined("a", "b", "ba", ".b", "aba", "b.a", between="/", most=4),
)
def test_globs_agree_with_wcmatch(folders, name, path):
    pattern = f"{folders}/{name}".lstrip("/")
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX | glob.MATCHBASE
    if name.strip("*"):
        expected = glob.globmatch(path, pattern, flags=flags)
        assert globs.matches(globs.compile_globs([pattern]), path) == expected


@settings(max_examples=600)
@given(
    joined(
        *("a", "b", "K", "é", "s", " ", ".", r"\.", "|", "(", "(?i:", ")", "*", "?", "+", "{0,2}"),
        *("{,1}", "[", "]", "[^", "-", r"\b", r"\x{e9}", r"\pL", "[[:alpha:]]", "(?i)", r"\z", "^"),
        *(r"\Qa|\E", r"\141", "[é-ÿ]", "[ſ]", r"\C", "{02}"),
        most=5,
    ),
    st.lists(st.text("abkKKsſéÉ .|]{,1}", max_size=5), min_size=5),
)
@example("[[:alpha:]-]b", ["-b"])
@example("a(?i)b|k", ["K"])
@example("[:a:]b", [":b"])
@example("[^a](?i)*", ["b"])
def test_the_quick_test_never_hides_a_regex_match(regex, texts):
    with suppress(DefinitionError):
        validate_definition({"regex": regex})
        for text in texts:
            if compile_regex(regex, False).search(text.encode()):
                assert Haystack(text).meets([regex_needs(regex)])
            if (proof := proof_of(regex)) and proof in f"\0\n{text}\n":
                assert compile_regex(regex).search(text)


LINES = st.lists(
    st.sampled_from(["print(1)", "print(a, b)", "x = 1", "# print(1)", ""]), max_size=8
)


@given(LINES, st.data())
def test_moving_lines_introduces_nothing_and_adding_one_introduces_it(before, data):
    after = data.draw(st.permutations(before))
    old = sum(line.startswith("print") for line in before)
    for added in [], ["print(new)"]:
        write = Write("a.py", "\n".join(added + after), "\r\n".join(before))
        result = verdict({"calls": "print"}, write)
        assert [hit.excerpt for hit in result.hits] == added
        assert result.old.get(1, 0) == old


JAVASCRIPT = [
    *("import fs from 'fs';", "import * as f from 'node:fs';", "import { rm as a } from 'fs';"),
    *("const { rm: a } = require('fs');", "const { rm } = await import('fs');", "f.rm(1);"),
    *("import a from 'rm';", "const a = require('rm');", "a(1);", "rm(1);", "rm?.(1);", "rm`a`;"),
    *("// rm(1)", "/**\n * rm(1)\n */ rm(2)", "b = 1\n * rm(1)", "b = `\n// ${rm(1)}`"),
    *("fs.rm(1);", "fs\n  ?.rm<T>(1);", "window.rm(1);", "new rm;", "new fs.rm;", "b.rm(1);"),
]


PYTHON = [
    *("import fs", "import fs as f", "from fs import rm", "from fs import (rm as a)", "a(1)"),
    *("from x import fs as f", "from x.fs \\\n import *", "from x import rm", "f.rm(1)", "rm(1)"),
    *("fs.rm(1)", "(fs\n .rm(1))", "x.fs.rm(1)", "def rm(a): pass", "[*rm(1)]"),
]


@pytest.mark.parametrize(("path", "pieces"), [("a.ts", JAVASCRIPT), ("a.py", PYTHON)])
@settings(max_examples=200)
@given(st.data(), st.sampled_from(["rm", "fs.rm", ".rm"]))
def test_the_quick_look_for_a_call_hides_none(path, pieces, data, name):
    text = data.draw(joined(*pieces, between="\n", most=3))

    def spans():
        return calls.MATCHERS[0].spans({"calls": [name]}, Document(text, path))

    found = spans()
    with patch.object(calls, "_use_of", return_value=calls.THROUGH_IMPORTS):
        assert found == spans()


DISGUISES = [
    lambda command: f"true && {command}",
    lambda command: f"( {command} ) | cat",
    lambda command: f"echo $( {command} )",
    lambda command: f"if true; then {command}; fi",
    lambda command: f"sudo -u a bash -c {shlex.quote(command)}",
    lambda command: f"A=1 timeout 5 sh -c {shlex.quote(command)} > log",
]


@given(st.permutations(["-f", "origin", "-v"]), st.lists(st.sampled_from(DISGUISES), max_size=4))
def test_nesting_hides_no_command_and_quoting_makes_none(words, disguises):
    command = " ".join(["git", "push", *words])
    for disguise in disguises:
        command = disguise(command)
    assert denies({"commands": "git push --force"}, command)
    assert not denies({"commands": "git push --force"}, f"echo {shlex.quote(command)}")


EVERYTHING = compile_checks(
    {
        1: {"commands": ["*", {"run": "* a -b c", "must_match": "a", "cwd": "a", "piped_to": "*"}]},
        2: {"protect": ["*", "a/b"], "against": ["read", "edit"]},
        3: {"name_must_not_match": "^$"},
    }
)


@settings(max_examples=600)
@given(
    joined(
        *(
            "rm",
            "cd",
            "cp",
            "git",
            "find",
            "-delete",
            "sudo",
            "bash",
            "-c",
            "sed",
            "-i",
            "for",
            "in",
        ),
        *(
            "do",
            "done",
            "export",
            "a",
            "a=",
            "-",
            "--",
            "-=",
            "-t",
            "'",
            '"',
            "`",
            "$(",
            "(",
            ")",
            "{",
        ),
        *("}", ",", "$a", "${", "<<", "<<<", "<(", ">", ">&", "|", "&&", ";", "\n", "\\", "#", "~"),
        *("*", "[", "\ud800", "é", "python", "-m", "uv", "run", "$'", "dd", "-exec"),
        between=" ",
        most=12,
    ),
    st.booleans(),
)
def test_any_command_line_gets_a_verdict(command, squeezed):
    action = Command(command.replace(" ", "") if squeezed else command, context=Context("/nowhere"))
    assert run_checks(EVERYTHING, action).unchecked == {}


def checks_on_commands(compiled):
    ways = [marshal.loads(way) for _, _, index in compiled["command"] for _, way in index]
    numbers = sorted({number for _, its_checks in ways for number in its_checks})
    return [marshal.loads(compiled["checks"][number]) for number in numbers]


PROTECTED = compile_checks(
    {1: {"protect": ["a/b/**", ".env"]}, 2: {"commands": ["rm -rf", "git rm"]}}
)


@settings(max_examples=300)
@given(
    st.sampled_from(["", "cd a; ", "cd ..; "]),
    st.sampled_from(
        ["rm -fR", "git rm -r", "mv", "cp", "sed -i s", "x >", "find", "tee", "r\\m -rf"]
    ),
    joined(
        "a",
        "a/b",
        "b",
        ".",
        "../",
        "*",
        ".e??",
        "/app",
        "app",
        "-delete",
        "$PWD",
        "c",
        between=" ",
        most=2,
    ),
    st.sampled_from(["", "a"]),
)
def test_the_quick_test_never_hides_a_command(prefix, program, operands, cwd):
    action = Command(f"{prefix}{program} {operands}", cwd, context=Context("/app"))
    on_commands = checks_on_commands(PROTECTED)
    assert run_checks(PROTECTED, action).hits == settle(on_commands, action, Verdict()).hits


CONTEXTUAL = compile_checks(
    {
        1: {"protect": ["a/b/**", ".env", "~/.a"], "against": ["read", "edit", "delete", "commit"]},
        2: {"commands": ["git commit", {"run": "git push", "to": "main"}], "branch": "main"},
        3: {"commands": ["git push origin main", "git reset --hard", "tsc a"]},
        4: {"run_first": "pytest", "before": ["commit", "turn_end"]},
        5: {"paths": "a/", "changes_with": "$dir/$name", "before": ["commit", "push"]},
        6: {"on": "commit_message", "words": "a"},
        7: {"new_dependencies": True, "dropped_tests": True, "max_changed_lines": 0},
        8: {"fetch": "!a", "mcp": [{"tool": "a/*", "must_match": "a"}]},
    }
)
PROGRAMS = [
    *(f"git {name}" for name in ("add", "commit", "push", "stash", "clean", "checkout", "grep")),
    *("git apply", "git reset", "git -C", "grep -r", "rg", "find", "fd", "xargs", "tar", "zip"),
    *("rsync", "cp", "rm", "cat", "npm", "pnpm run", "curl", "python -c", "printf", "parallel"),
    *("Remove-Item", "gci", "sls", "pwsh -c", "pwsh -e", "dotenv", "cd", "sed -i"),
]
OPERANDS = joined(
    *("a", "a/b", ".", "..", "~", "*", "**", "{a,b}", "[", "$a", "''", "--", "-", ":", ":!", "+"),
    *(".e*", "-r", "-f", "-x", "-A", "-l", "-m", "-F", "-b", "-u", "--hard", "--delete", "HEAD"),
    *("-name", "-exec", "-prune", "-delete", "{}", "cf", "add", "build", "link", "'", "@(", "`"),
    between=" ",
    least=0,
    most=4,
)
LINES_OF_PROGRAMS = st.lists(
    st.tuples(st.sampled_from(PROGRAMS), OPERANDS, st.sampled_from(["|", "&&", ";"])).map(" ".join),
    min_size=1,
    max_size=2,
).map(lambda parts: " ".join(parts).rstrip("|&;"))


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    root = tmp_path_factory.mktemp("fuzzed")
    manifest = '{"scripts": {"build": "npm run a", "a": "tsc a; git reset --hard"}}'
    commit(root, {"a/b/c": "a", ".gitignore": ".env", "package.json": manifest})
    write_files(root, {".env": "a", "a/b/c": "a a"})
    (root / "link").symlink_to(".env")
    return str(root)


@settings(max_examples=100)
@given(LINES_OF_PROGRAMS, st.sampled_from(["bash", "bash", "powershell"]))
def test_in_a_checkout_no_command_breaks_a_check_or_hides_from_one(checkout, command, shell):
    action = Command(command, shell=shell, context=Context(checkout, history=list))
    every_check = checks_on_commands(CONTEXTUAL)
    result = settle(every_check, action, Verdict())
    assert [why for why in result.unchecked.values() if "run time" not in why] == []
    assert run_checks(CONTEXTUAL, action).hits == result.hits


JSON = st.recursive(
    st.sampled_from([None, True, 1, "", "a", "a/b", "package.json", "git commit", "\ud800", "\0"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["path", "content", "branch", "staged", "history", "ran", "edited"]),
            inner,
            max_size=2,
        )
    ),
    max_leaves=4,
)
FIELDS = ["path", "content", "command", "text", "tool", "url", "pattern", "arguments", "files"]


@settings(max_examples=200)
@given(
    st.sampled_from(JSON_TYPES),
    st.sampled_from(["a", "package.json", "git commit -m a", "\ud800", "[", "~/.a"]),
    st.dictionaries(st.sampled_from([*FIELDS, "type", "at", "context"]), JSON, max_size=2),
)
def test_any_action_in_json_is_refused_or_gets_a_verdict(kind, text, changes):
    with suppress(InvalidInput):
        action = parse_action(dict.fromkeys(FIELDS[:-1], text) | {"type": kind} | changes)
        assert not any("failed" in why for why in run_checks(CONTEXTUAL, action).unchecked.values())
