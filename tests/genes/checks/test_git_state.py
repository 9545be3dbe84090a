"""Guards that read git's state. Commands here are data for the parser. None is ever run."""

import pytest

from genes.checks.actions import Command, PlannedWrite
from genes.checks.context import Context
from tests.genes.checks.support import commit, denies, git, hits, sample, verdict, write_files

ON_MAIN = {"commands": "git commit", "branch": ["main", "release/*"]}
TO_MAIN = {"commands": [{"run": "git push", "to": "main"}]}
TO_MAIN_BY_REGEX = {"commands": [{"run": "git push", "must_not_match": "(^|:)main$"}]}
CONVENTIONAL = {"on": "commit_message", "require": r"\Afix: "}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """On main, with the work tree ../topic on a branch that pushes to main."""
    root = tmp_path_factory.mktemp("state") / "shop"
    commit(root, {"src/a.py": "", "good": "fix: a", "bad": "wip"})
    commit(root.parent / "other", {"a": ""})
    git(root, "worktree", "add", "../topic")
    git(root, "worktree", "add", "../plain")
    git(root, "config", "push.default", "upstream")
    aliases = {"ci": "commit", "save": "!git add -A && git ci", "new": "switch -c", "loop": "loop"}
    for name, command in aliases.items():
        git(root, "config", f"alias.{name}", command)
    git(root, "config", "branch.topic.merge", "refs/heads/main")
    return root


def test_a_commit_is_judged_by_the_branch_that_it_would_be_on(root):
    denied = ["git commit", "cd src && git commit", "git switch -c release/1 && git commit"]
    denied += ["git checkout src && git commit", "git commit; git switch -c a"]
    denied += [
        "git -C ../topic switch -c a; git commit",
        "git switch a; git switch main; git commit",
    ]
    passed = ["git checkout -qb a && git commit", "git switch topic && git commit", "git log"]
    passed += ["git -C ../topic commit", "cd ../other; git commit", "git branch -m a; git commit"]
    assert [each for each in denied + passed if denies(ON_MAIN, each, root=root)] == denied
    assert not denies(ON_MAIN, "git commit", root=root.parent / "topic")
    assert denies(ON_MAIN | {"branch": "!main"}, "git commit", root=root.parent / "topic")


@pytest.mark.parametrize(
    "first",
    [
        *("git switch --create=a", "git switch -C a", "git checkout -bfix"),
        *("git worktree add .trees/a -b a && cd .trees/a", "mkdir new && cd new && git init"),
    ],
)
def test_a_commit_on_a_branch_or_in_a_repository_that_the_line_makes_passes(root, first):
    assert not denies(ON_MAIN, f"{first} && git commit", root=root)


def test_a_git_alias_is_judged_as_what_it_stands_for(root):
    denied = ["git ci", "git -C src save -m a", 'git ci -m "$M"']
    passed = ["git new a && git ci", "git -C ../topic ci", "git loop", "git lfs ls", "echo git ci"]
    assert [each for each in denied + passed if denies(ON_MAIN, each, root=root)] == denied
    assert denies(CONVENTIONAL, "git save -m 'a wip'", root=root)
    assert not denies(CONVENTIONAL, "git save -m 'fix: a'", root=root)


def test_edits_can_be_forbidden_on_a_branch(root):
    def is_denied(folder):
        write = PlannedWrite(f"{folder}/a.py", context=Context(str(folder)))
        return bool(hits({"protect": "**", "branch": "main"}, write))

    assert (is_denied(root), is_denied(root.parent / "topic")) == (True, False)


def test_the_branch_is_known_when_head_is_only_a_placeholder(root, monkeypatch):
    monkeypatch.setattr("genes.checks.branches._first_line", lambda *_: "ref: refs/heads/.invalid")
    write = PlannedWrite(f"{root}/a.py", context=Context(str(root)))
    assert hits({"protect": "**", "branch": "main"}, write)


@pytest.mark.parametrize("guard", [TO_MAIN, TO_MAIN_BY_REGEX])
def test_a_push_is_judged_by_where_it_goes(root, guard):
    denied = ["git push", "git push origin HEAD", "git push -u origin @", "git push origin a:main"]
    denied += ["git push origin $(git branch --show-current)", "git -C ../topic push"]
    denied += ["git -C ../plain push --all", "git push origin +HEAD:refs/heads/main"]
    passed = ["git push origin plain", "git push origin main:plain", "git push --tags"]
    passed += ["git switch -c a && git push -u origin HEAD", "git -C ../plain push", "git push -n"]
    assert [each for each in denied + passed if denies(guard, each, root=root)] == denied


@pytest.mark.parametrize(
    "command",
    [
        "git commit -m {text} -m more",
        "git commit --message={text}",
        "git commit -F {file}",
        "cd src; git commit --file ../{file}",
        "git commit -F - <<'E'\n{text}\nE",
        "git commit -F - < {file}",
        "echo {text} | git commit -F -",
        "printf '%s\\n' {text} > /tmp/m && git commit -F /tmp/m",
        "cat > m <<E\n{text}\nE\ngit commit -aF m",
        'git commit -m "$(cat {file})"',
        "git commit -m \"$(cat <<'E'\n{text}\nE\n)\"",
        'M={text}; git commit -m "$M"',
    ],
)
def test_a_commit_message_is_read_however_it_is_given(root, command):
    good = "fix: a" if "<<" in command else "'fix: a'"
    assert denies(CONVENTIONAL, command.format(text="wip", file="bad"), root=root)
    assert not denies(CONVENTIONAL, command.format(text=good, file="good"), root=root)


def test_trailers_count_and_a_commit_with_no_new_message_passes():
    guard = {"on": "commit_message", "regex": "(?i)^co-authored-by:"}
    assert denies(guard, "git commit -m a --trailer Co-authored-by=b")
    assert not denies(CONVENTIONAL, "git commit --amend --no-edit")
    assert not denies({"on": "commit_message", "require": "^Signed-off-by"}, "git commit -sm a")


def test_a_message_that_never_reaches_this_repositorys_history_passes(root):
    commands = ["cd ../other; git commit -m a", "git commit --dry-run -m a"]
    commands += ["git commit -m 'fixup! a'", "T=fix; git commit -F - <<E\n$T: a\nE"]
    assert [each for each in commands if denies(CONVENTIONAL, each, root=root)] == []


def test_a_rule_on_the_message_flag_also_reads_a_message_file(root):
    guard = {"commands": [{"run": "git commit", "flag": "-m", "must_match": "^fix: "}]}
    assert denies(guard, "git commit -F bad", root=root)


def test_text_that_may_be_written_can_be_kept_out_of_commits(tmp_path):
    guard = {"calls": "breakpoint", "before": "commit"}
    commit(tmp_path, {"a.py": "breakpoint()\n"})
    write_files(tmp_path, {"a.py": "a = 1\nbreakpoint()\n", "b.py": "breakpoint()"})
    assert not hits(guard, sample("write", path="b.py", content="breakpoint()"))
    assert not denies(guard, "git commit -am x", root=tmp_path)
    assert denies(guard, "git add . && git commit -m x", root=tmp_path)


@pytest.mark.parametrize(
    ("guard", "command"),
    [
        (ON_MAIN, "git commit"),
        (TO_MAIN, "git push"),
        ({"max_changed_files": 1}, "git commit"),
        ({"run_first": "pytest", "before": "terraform apply"}, "terraform apply"),
        (CONVENTIONAL, 'git commit -m "$(make message)"'),
    ],
)
def test_a_guard_that_lacks_its_context_is_unchecked_and_says_so(guard, command, tmp_path):
    for context in Context(), Context(str(tmp_path)):
        result = verdict(guard, Command(command, context=context))
        assert (result.hits, result.ran) == ([], set())
        assert any(word in result.unchecked[1] for word in ("context", "no git", "history", "time"))
    assert not denies(guard, "git status")


def test_a_sample_gives_gits_state_as_json():
    assert hits(ON_MAIN, sample("command", {"branch": "main"}, command="git commit"))
    assert not hits(TO_MAIN, sample("command", {"branch": "a"}, command="git push"))
    tracking = {"branch": "a", "upstream": "origin/main"}
    assert hits(TO_MAIN, sample("command", tracking, command="git push"))
    assert denies(TO_MAIN, "git push origin main")
