import marshal
import shlex
from contextlib import suppress

from hypothesis import example, given, settings
from hypothesis import strategies as st
from wcmatch import glob

from genes.checks import globs
from genes.checks.actions import Command, Reply, Write
from genes.checks.compiled import compile_checks
from genes.checks.definition import KEYS, validate_definition
from genes.checks.describe import describe
from genes.checks.engine import Verdict, run_checks, settle
from genes.checks.fields import DefinitionError
from genes.checks.haystack import Haystack
from genes.checks.literals import proof_of, regex_needs
from genes.checks.matchers.commands import ENTRY_KEYS
from genes.checks.regexes import compile_regex
from tests.genes.checks.support import denies, verdict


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
    action = Command(command.replace(" ", "") if squeezed else command, root="/nowhere")
    assert run_checks(EVERYTHING, action).unchecked == {}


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
    action = Command(f"{prefix}{program} {operands}", cwd, "/app")
    every_check = [(gene, check) for gene, _, check in map(marshal.loads, PROTECTED["checks"])]
    on_commands = [every_check[n] for _, _, keys in PROTECTED["command"] for _, n in keys]
    assert run_checks(PROTECTED, action).hits == settle(on_commands, action, Verdict()).hits


WORDS = st.sampled_from(["a", "python", "reply", "code", "read", "-a", "*", "a b", "!a", "{", "a|"])
SCALARS = WORDS | st.text(max_size=4) | st.integers(-1, 3) | st.none() | st.booleans()
ENTRIES = st.fixed_dictionaries(
    {"run": WORDS}, optional=dict.fromkeys(list(ENTRY_KEYS)[1:3], WORDS)
)
VALUES = WORDS | st.recursive(
    SCALARS | ENTRIES, lambda inner: st.lists(inner, max_size=2), max_leaves=3
)
DEFINITIONS = st.dictionaries(st.sampled_from([*KEYS, "any"]), VALUES, min_size=1, max_size=2)


@settings(max_examples=300)
@given(DEFINITIONS)
def test_any_definition_is_refused_or_works(definition):
    try:
        guard = validate_definition(definition)
    except DefinitionError as refusal:
        problems = refusal.problems
    else:
        problems = None
        assert validate_definition(guard) == guard
        assert describe(guard)
        compiled = marshal.loads(marshal.dumps(compile_checks({1: guard})))
        for action in Write("a.py", "import a\na(b)", "a"), Command("a -a b > a"), Reply("a b"):
            assert run_checks(compiled, action).unchecked == {}
    assert problems != []
