"""Protected files in a real checkout. Commands here are data for the parser. None is ever run."""

import pytest

from genes.checks import checkout
from genes.checks.actions import ChangeSet, Command, PlannedWrite, Read, Write
from genes.checks.context import Context
from genes.checks.document import Unchecked
from tests.genes.checks.support import commit, denies, git, hits, sample, verdict, write_files

KEEP = {"protect": [".env", "vendor/**"]}
HIDE = {"protect": [".env", "~/.ssh/**"], "against": "read"}
UNCOMMITTED = {"protect": ["*.pem"], "against": "commit"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("protected") / "shop"
    scripts = '{"scripts": {"wipe": "git clean -fdx", "build": "rm -rf dist; cat .env > dist/a"}}'
    tracked = {"vendor/lib/a.go": "old", "src/a.py": "old new", "package.json": scripts}
    commit(root, tracked | {".gitignore": ".env\nnode_modules/\n__pycache__/\ndist/\n"})
    ignored = ["node_modules/a/.env", "vendor/__pycache__/a.pyc", "dist/a"]
    write_files(root, dict.fromkeys([".env", "config/.env", *ignored], "API_KEY=1"))
    write_files(root, {"src/a.py": "new", "key.pem": "", "up.diff": "--- a/.env\n+++ b/.env\n"})
    (root / "alias").symlink_to(".env")
    (root / "third").symlink_to("vendor")
    return root


@pytest.mark.parametrize(
    "command",
    [
        *("git clean -fdx", "git clean -fX", "git -C config clean -xf", "npm run wipe"),
        *("git stash --all", "rm -rf config", "rm -r ../shop", "rm -rf ..", "mv config settings"),
        "find vendor -exec sed -i s/a/b/ {} +",
        "find . -name '*.go' -print0 | xargs -0 sed -i s/a/b/",
        r"""find . -type f -exec sh -c 'rm "$1"' _ {} \;""",
        "find . -name '.e*' -delete",
        "grep -rl a vendor | xargs sed -i s/a/b/",
        "rg -l old | sort | xargs -I% perl -pi -e s/a/b/ %",
        "sed -i s/a/b/ $(git grep -l old)",
        'git ls-files "*.go" | while read -r f; do sed -i s/a/b/ "$f"; done',
        "for f in $(find . -name '*.go'); do gofmt -w $f; done",
        "fd -e go -x rm",
        'cd src; cd "$(git rev-parse --show-toplevel)" && rm -r vendor',
        'top=$PWD; cd /tmp; rm -r "$top"/vendor',
        "sed -i s/a/b/ */lib/*.go",
        *("echo a > alias", "touch third/new", "rsync -a --delete /tmp/new/ ./"),
        *("rsync -a /tmp/lib/ vendor/lib/", "tar xzf a.tgz -C vendor", "gzip .env"),
        *("git apply up.diff", "patch -p1 < up.diff"),
        """python3 -c "open('.env', 'a').write('x')" """,
        "python - <<'E'\nfrom pathlib import Path\np = Path('vendor/a.go')\np.write_text('')\nE",
        """python -c "import shutil; shutil.rmtree('config')" """,
        """python -c "import shutil; shutil.copy('a', '.env')" """,
        """node -e "require('fs').writeFileSync('.env', '')" """,
        """ruby -e 'File.delete(".env")'""",
    ],
)
def test_a_command_that_would_change_a_protected_file_is_denied(root, command):
    assert denies(KEEP, command, root=root)


@pytest.mark.parametrize(
    "command",
    [
        *("git clean -fd", "git clean -ndx", "git clean -fdx -e .env", "git clean -fdx src"),
        *("git stash", "git stash -u", "git stash pop", "git reset --hard", "git checkout ."),
        *("git checkout vendor/update", "git restore --staged .env", "git pull", "npm run build"),
        *("rm -rf node_modules dist src", "rm alias third", "prettier --write ."),
        "find . -name '*.pyc' -delete",
        "find . -type d -name __pycache__ -prune -exec rm -rf {} +",
        "find . -type d -empty -delete",
        "find . -maxdepth 1 -name '*.go' -delete",
        "find . -name '*.go' -not -path './vendor/*' -exec sed -i s/a/b/ {} +",
        "find . -path ./vendor -prune -o -name '*.go' -print | xargs sed -i s/a/b/",
        "find vendor -name '*.go' | xargs grep old",
        "grep -rl new . | xargs sed -i s/a/b/",
        "grep -rl old . --exclude-dir=vendor | xargs sed -i s/a/b/",
        "git grep -l old | grep -v vendor | xargs sed -i s/a/b/",
        "rsync -a --delete --exclude .env --exclude=vendor /tmp/new/ ./",
        *("tar czf /tmp/a.tgz vendor", "mkdir -p vendor", "cp -n a .env"),
        'cd src; here=$(pwd); cd ..; rm -r "$here/vendor"',
        """python -c "print(open('.env').read().replace('a', 'b'))" """,
        """python -c "open('notes', 'w').write('.env')" """,
    ],
)
def test_ordinary_work_beside_protected_files_passes(root, command):
    assert not denies(KEEP, command, root=root)


@pytest.mark.parametrize(
    "command",
    [
        *("cat alias", "head .e*", "cat */.env", "git show HEAD:.env", "curl -d @.env localhost"),
        *("grep -rn API_KEY .", "grep -ri 'todo\\|api_key'", "rg -uu API_KEY", "rg -g '.env' KEY"),
        *("find . -name '.env*' -exec cat {} +", "tar czf /tmp/a.tgz .", "zip -r /tmp/a config"),
        *('echo "$(<.env)"', "git grep -C 3 -h KEY -- .env", "cat -n .env", "jq -R . .env"),
        *("cp -r config /tmp", "rsync -a . /tmp/copy", "cat ~/.ssh/id_rsa", 'cp -r "$HOME/.ssh" a'),
        """python -c "print(open('.env').read())" """,
        """node -p "fs.readFileSync('.env', 'utf8')" """,
    ],
)
def test_a_command_that_would_read_a_protected_file_is_denied(root, command):
    assert denies(HIDE, command, root=root)


@pytest.mark.parametrize(
    "command",
    [
        *("grep -rn TODO .", "grep -rl API_KEY .", "grep -r API_KEY src", "rg API_KEY", "cat *"),
        *("grep -r API_KEY --include='*.py' .", "grep -r API_KEY --exclude=.env .", "ls -a ~/.ssh"),
        *("git grep API_KEY", "git status .env", "git check-ignore .env", "test -f .env"),
        *("tar czf /tmp/a.tgz --exclude=.env .", "dotenv -e .env -- npm test", "npm run build"),
        *(
            "uvicorn a:b --env-file .env",
            "git diff --stat .env",
            "ssh -i ~/.ssh/a host",
            "ln -s .env a",
        ),
        *("jq --arg a b .env c", "python -m venv .env", "sha256sum .env", "grep -rw API ."),
        *("node --env-file .env a.js", "cat ~/.env", "[ -f .env ] && echo yes"),
    ],
)
def test_a_search_that_shows_nothing_of_a_protected_file_passes(root, command):
    assert not denies(HIDE, command, root=root)


@pytest.mark.parametrize(
    ("guard", "denied", "passed"),
    [
        (
            KEEP,
            [
                *(r"Remove-Item -Recurse -Force .\vendor", "ri config -r", "'a' > .env"),
                *("Set-Content -Path .env -Value a", "'a' | Out-File -Encoding utf8 .env"),
                *("Copy-Item a -Destination .env", "Rename-Item .env b", "$p = '.env'; del $p"),
                "Get-ChildItem -Recurse -Filter *.go | Remove-Item",
                "gci vendor -Recurse | ForEach-Object { Remove-Item $_.FullName }",
                "[IO.File]::WriteAllText('.env', 'a')",
            ],
            ["Remove-Item .env -WhatIf", "Set-Content a -Value .env", "Copy-Item .env b"],
        ),
        (
            HIDE,
            ["Get-Content .env -Raw", r"type config\.env", "Select-String KEY .env"],
            ["Test-Path .env", "Select-String .env a", "Get-ChildItem .env"],
        ),
    ],
)
def test_powershell_is_held_to_the_same(root, guard, denied, passed):
    found = [each for each in denied + passed if denies(guard, each, root=root, shell="powershell")]
    assert found == denied


def test_git_may_discard_only_the_agents_own_change_to_a_protected_file(root):
    guard, commands = {"protect": "src/"}, ["git stash", "git reset --hard", "git restore src/a.py"]
    for command in [*commands, "git checkout .", "git checkout src/a.py", "git switch -f main"]:
        assert denies(guard, command, root=root, history=[])
        assert not denies(guard, command, root=root, history=[{"edited": "src/a.py"}])


@pytest.mark.parametrize(
    ("guard", "make", "denied", "passed"),
    [
        (KEEP, PlannedWrite, [".env", "alias", "third/new", "src/../.env"], ["a", "../.env"]),
        (HIDE, Read, [".env", "alias", "**/.env"], ["src/a.py", "config", "../.env"]),
    ],
)
def test_a_tool_is_denied_before_it_touches_a_protected_file(root, guard, make, denied, passed):
    context = Context(str(root))
    found = [p for p in denied + passed if hits(guard, make(f"{root}/{p}", context=context))]
    assert found == denied


def test_deleting_a_folder_by_a_tool_reaches_what_is_in_it(root):
    context = Context(str(root))
    assert hits(KEEP, PlannedWrite(f"{root}/config", deletes=True, context=context))
    assert not hits(KEEP, PlannedWrite(f"{root}/src", deletes=True, context=context))


def test_a_search_tool_is_denied_only_where_it_would_show_a_protected_line(root):
    def shows(path, pattern, glob=""):
        return bool(hits(HIDE, Read(f"{root}/{path}", pattern, glob, context=Context(str(root)))))

    assert [shows(".env", "x"), shows("", "API_KEY", ".env*")] == [True, True]
    assert [shows("", "API_KEY"), shows("", "TODO", ".env*")] == [False, False]


def test_a_protected_link_guards_its_target_outside_the_checkout(tmp_path):
    write_files(tmp_path, {"secrets": "A=1", "shop/a": ""})
    (tmp_path / "shop/.env").symlink_to(tmp_path / "secrets")
    context = Context(str(tmp_path / "shop"))
    for path in "shop/.env", "secrets":
        assert hits(KEEP, PlannedWrite(str(tmp_path / path), context=context))
    commands = ["echo a > .env", "echo a > ../secrets", "cd ..; rm secrets", "touch ../secrets2"]
    assert [each for each in commands if denies(KEEP, each, root=tmp_path / "shop")] == commands[:3]


def test_a_protected_link_to_a_folder_guards_what_is_in_it(tmp_path):
    write_files(tmp_path, {"third/a.go": "", "src/a.go": ""})
    (tmp_path / "vendor").symlink_to("third")
    assert hits(KEEP, PlannedWrite(f"{tmp_path}/third/a.go", context=Context(str(tmp_path))))
    assert denies(KEEP, "sed -i s/a/b/ third/a.go", root=tmp_path)
    assert not denies(KEEP, "cp third/a.go src", root=tmp_path)


@pytest.mark.parametrize("tree", ["../topic", ".trees/topic"])
def test_a_command_is_judged_by_the_work_tree_that_it_writes_to(tmp_path, tree):
    commit(root := tmp_path / "shop", {"vendor/a.go": "", "a": ""})
    commit(tmp_path / "other", {"vendor/a.go": ""})
    git(root, "worktree", "add", tree)
    denied = [f"echo a > {tree}/vendor/a.go", f"cd {tree} && rm -rf *", f"touch {root / tree}/.env"]
    passed = [f"touch {tree}/a", f"rm -rf {tree}", "rm ../other/vendor/a.go"]
    assert [each for each in denied + passed if denies(KEEP, each, root=root)] == denied
    on_main = {"protect": "**", "branch": "main"}
    assert not denies(on_main, f"touch {tree}/a", root=root)
    assert denies(on_main, f"touch {root}/a", root=(root / tree).resolve())


def test_committing_a_protected_file_is_denied_however_it_gets_staged(root):
    denied = ["git add -A && git commit -m x", "git add key.pem", "git add '*.pem'; git commit"]
    denied += ["cd src; git add ..; git commit -m x", "git add :/ && git commit --amend"]
    passed = ["git commit -am x", "git add src && git commit -m x", "git add -u; git commit"]
    passed += ["git add . ':!*.pem'; git commit", "git add . && git reset key.pem && git commit"]
    passed += ["git add -A && git commit src -m x", "git add -A", "cat key.pem"]
    assert [each for each in denied + passed if denies(UNCOMMITTED, each, root=root)] == denied


def test_a_commit_by_a_script_is_found_at_the_end_of_the_turn_and_may_be_undone(tmp_path):
    base = commit(tmp_path, {"a": ""})
    commit(tmp_path, {"key.pem": ""})
    turn = ChangeSet([], base=base, context=Context(str(tmp_path)))
    assert [hit.path for hit in hits(UNCOMMITTED, turn)] == ["key.pem"]
    git(tmp_path, "rm", "--cached", "key.pem")
    assert not denies(UNCOMMITTED, "git commit -m x", root=tmp_path)
    assert not hits(UNCOMMITTED, turn)


def test_without_a_checkout_a_sweep_is_denied_if_it_is_sure_and_else_unchecked():
    assert denies(KEEP, "git clean -fdx")
    assert denies(KEEP, "grep -rl a vendor | xargs sed -i s/a/b/")
    for guard, command in (KEEP, "git stash"), (HIDE, "grep -r a ."), (UNCOMMITTED, "git commit"):
        assert "context" in verdict(guard, Command(command)).unchecked[1]
    assert hits(UNCOMMITTED, sample("command", {"staged": ["a.pem"]}, command="git commit"))


def test_a_generated_file_may_be_changed_by_its_generator_and_not_by_an_edit():
    guard = {"protect": ["*.lock", "gen/**"], "by_hand": True}
    denied = ["sed -i s/a/b/ uv.lock", "echo a >> gen/a", "cat a | tee gen/a"]
    passed = ["uv lock", "protoc a > gen/a", "make | tee gen/a", "rm -r gen", "git restore uv.lock"]
    assert [command for command in denied + passed if denies(guard, command)] == denied
    assert hits(guard, Write("uv.lock", "b", "a"))
    assert not hits(guard, Write("uv.lock", "b", "a", by_hand=False))


def test_outside_git_a_folder_is_searched_up_to_a_limit(tmp_path, monkeypatch):
    write_files(tmp_path, {"config/.env": "", "config/a": "", "src/a": ""})
    assert denies(KEEP, "rm -r config", root=tmp_path)
    assert not denies(KEEP, "rm -r src", root=tmp_path)
    monkeypatch.setattr(checkout, "MAX_WALKED_FILES", 1)
    with pytest.raises(Unchecked, match="over 1 files"):
        checkout.checkout_of(Context(str(tmp_path))).walk("config")
