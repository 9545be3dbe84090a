"""Guards on a change as a whole. Commands here are data for the parser. None is ever run."""

import pytest

from genes.checks.actions import Write
from genes.checks.context import Context
from tests.genes.checks.support import commit, denies, git, hits, sample, write_files

MIGRATE = {"paths": "schema.prisma", "changes_with": "migrations/"}


def details(guard, *files):
    return [hit.detail for hit in hits(guard, sample("change", files=list(files)))]


def edit(path, before, content):
    return {"path": path, "before": before, "content": content}


def test_a_file_needs_its_partner_in_the_same_change():
    assert details(MIGRATE, "schema.prisma", "a") == ["it needs a change to migrations/"]
    assert details(MIGRATE, "schema.prisma", "migrations/1.sql") == details(MIGRATE, "a") == []
    assert not hits(MIGRATE, Write("schema.prisma", "a"))


def test_a_partner_can_be_named_after_a_new_file():
    guard = {"paths": "*.ts", "exclude": "*.test.ts", "changes_with": "$dir/$name.test.ts"}
    guard["against"] = "create"
    files = ["ui/a.ts", "ui/a.test.ts", "ui/b.ts", edit("c.ts", "1", "2")]
    assert details(guard, *files) == ["it needs a change to ui/b.test.ts"]


def test_only_changed_lines_are_tested_by_when():
    guard = {"paths": "models.py", "when": "Field", "changes_with": "migrations/"}
    assert details(guard, edit("models.py", "a = Field()\n", ""))
    assert not details(guard, edit("models.py", "a = Field()\n", "a = Field()\nb = 1\n"))


def test_a_commit_is_judged_by_what_it_holds_and_a_push_by_the_branch(tmp_path):
    commit(tmp_path, {"schema.prisma": "a"})
    git(tmp_path, "switch", "-c", "topic")
    write_files(tmp_path, {"schema.prisma": "b", "migrations/1.sql": ""})
    assert denies(MIGRATE, "git commit -am x", root=tmp_path)
    assert not denies(MIGRATE, "git add -A && git commit -m x", root=tmp_path)
    at_push = MIGRATE | {"before": "push"}
    assert denies(at_push, "git commit -am x && git push", root=tmp_path)
    commit(tmp_path, {})
    write_files(tmp_path, {"schema.prisma": "c"})
    assert not denies(MIGRATE, "git commit -a --amend", root=tmp_path)
    assert not denies(at_push, "git commit -am x && git push", root=tmp_path)
    assert denies({"max_changed_lines": 1}, "git commit -am x", root=tmp_path)


def test_a_change_can_be_limited_in_files_and_lines():
    files = [edit("a", "1\n2\n", "1\n3\n4\n"), edit("b", "1\n", None), edit("c.lock", "", "1\n")]
    guard = {"max_changed_files": 1, "max_changed_lines": 3, "exclude": "*.lock"}
    assert details(guard, *files) == [
        "2 files changed; the limit is 1",
        "4 lines changed; the limit is 3",
    ]
    assert details(guard, files[0], files[2]) == []


@pytest.mark.parametrize(
    ("path", "manifest", "entry"),
    [
        ("package.json", '{"name": "a", "devDependencies": {%s"z": "1"}}', '"NAME": "^1", '),
        ("composer.json", '{"require": {%s"php": "8"}}', '"NAME": "1", '),
        ("pyproject.toml", "[project]\ndependencies = [%s]", '"NAME[x]>=1", '),
        ("pyproject.toml", "[dependency-groups]\ndev = [%s]", '"NAME>=1", '),
        ("pyproject.toml", "[tool.poetry.group.dev.dependencies]\n%s", 'NAME = "1"\n'),
        ("a/Cargo.toml", "[dependencies]\n%s", 'NAME = { version = "1" }\n'),
        ("requirements/dev.txt", "-r base.txt\n# why\n%s", "NAME==1\n"),
        ("go.mod", "module a\nrequire (\n\tc.io/d v1 // indirect\n%s)", "\ta.io/NAME v1\n"),
        ("Gemfile", "%s", "gem 'NAME', '1'\n"),
        ("pom.xml", "%s", "<dependency><groupId>g</groupId><artifactId>NAME</artifactId>1"),
        ("build.gradle.kts", "%s", 'testImplementation("g:NAME:1")\n'),
        ("a.csproj", "%s", '<PackageReference Include="NAME" Version="1" />'),
        ("pubspec.yaml", "dependencies:\n%sflutter:\n  assets: []", "  NAME: ^1\n"),
    ],
)
def test_a_new_dependency_hits_and_an_upgrade_does_not(path, manifest, entry):
    old, new = entry.replace("NAME", "old"), entry.replace("NAME", "new")
    guard, before = {"new_dependencies": True}, manifest % old
    (hit,) = hits(guard, Write(path, manifest % (old + new), before))
    assert (hit.detail.endswith("new"), "new" in hit.excerpt) == (True, True)
    assert not hits(guard, Write(path, manifest % old.replace("1", "2"), before))


def test_a_command_that_adds_a_package_hits_unless_the_project_has_it(tmp_path):
    files = {"package.json": '{"dependencies": {"@a/b": "1"}}', "requirements-dev.txt": "ruff"}
    files |= {"web/package.json": '{"name": "web", "dependencies": {"vue": "1"}}'}
    commit(tmp_path, files | {"go.mod": "require a.io/b v1"})
    guard = {"new_dependencies": ["!@types/*"]}
    denied = ["npm i zod", "pnpm add -D zod@3", "uv add 'httpx>=1'", "python -m pip install httpx"]
    passed = ["npm install", "npm i @a/b@2 @types/a", "npm i -g zod", "pip install -r a.txt -e ."]
    denied += ["npm i vue", "yarn workspace web add zod"]
    passed += ["pnpm -F web add vue@2", "npm i --omit dev", "yarn install --network-timeout 100"]
    passed += ["pip install -U ruff wheel dist/a.tar.gz", "go get a.io/b/cmd", "uv add -r a.in"]
    passed += ["pip install --progress-bar off ruff", "uv pip install --prerelease allow -e ."]
    assert [each for each in denied + passed if denies(guard, each, root=tmp_path)] == denied


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("package.json", '{"pnpm": {"onlyBuiltDependencies": ["a"]}}'),
        ("Cargo.toml", '[dependencies]\na = { path = "../a" }\nb.workspace = true'),
        ("pyproject.toml", '[tool.uv]\nconstraint-dependencies = ["a<2"]'),
    ],
)
def test_naming_a_package_without_adding_it_passes(path, text):
    assert not hits({"new_dependencies": True}, Write(path, text, ""))


def test_a_package_that_was_let_through_as_a_command_is_not_raised_again():
    context = Context(history=lambda: [{"ran": "npm i zod@3", "passed": True}])
    write = Write("package.json", '{"dependencies": {"zod": "3"}}', by_hand=False, context=context)
    assert not hits({"new_dependencies": True}, write)
    write.context = Context(history=lambda: [{"ran": "./add.sh zod"}])
    assert hits({"new_dependencies": True}, write)


@pytest.mark.parametrize(
    ("path", "test", "skipped"),
    [
        ("tests/a.py", "def test_NAME(): pass\n", "@pytest.mark.skip\ndef test_a(): pass\n"),
        ("a.test.ts", "it('NAME', () => {})\n", "it.only('a', () => {})\n"),
        ("a_test.go", "func TestNAME(t *T) {}\n", "func Testa(t *T) { t.Skip() }\n"),
        ("src/a.rs", "#[test]\nfn NAME() {}\n", "#[test]\n#[ignore]\nfn a() {}\n"),
        ("ATest.java", "@Test void NAME() {}\n", "@Disabled @Test void a() {}\n"),
        ("spec/a_spec.rb", "it 'NAME' do\nend\n", "xit 'a' do\nend\n"),
    ],
)
def test_a_deleted_or_skipped_test_hits_and_a_renamed_one_does_not(path, test, skipped):
    guard = {"dropped_tests": ["deleted", "skipped"]}
    a, b, c = (test.replace("NAME", name) for name in "abc")
    for content in a, None, skipped + b:
        assert len(hits(guard, Write(path, content, a + b))) == 1
    assert not hits(guard, Write(path, a + c, a + b))
    assert not details(guard, edit(path, a + b, a), edit(f"new/{path}", None, b))
    assert details(guard, edit(path, a + b, a))


def test_a_test_that_is_commented_out_or_removed_by_a_command_is_deleted(tmp_path):
    guard, test = {"dropped_tests": "deleted"}, "def test_a(): pass\n"
    assert hits(guard, Write("test_a.py", f"# {test}", test))
    commit(tmp_path, {"tests/test_a.py": test, "tests/data.py": ""})
    commands = ["rm -r tests", "git rm tests/test_a.py", "rm tests/*.py", "find tests -delete"]
    commands += ["rm tests/data.py", "mv tests old"]
    assert [each for each in commands if denies(guard, each, root=tmp_path)] == commands[:4]


def test_a_test_that_is_already_in_its_new_file_may_be_taken_out_of_the_old(tmp_path):
    guard, a, b = {"dropped_tests": "deleted"}, "def test_a(): pass\n", "def test_b(): pass\n"
    commit(tmp_path, {"tests/test_old.py": a + b})
    write_files(tmp_path, {"tests/test_a.py": a})
    edits = [
        Write("tests/test_old.py", left, a + b, context=Context(str(tmp_path))) for left in (b, a)
    ]
    assert [bool(hits(guard, each)) for each in edits] == [False, True]
    assert denies(guard, "rm tests/test_old.py", root=tmp_path)
    write_files(tmp_path, {"tests/test_b.py": b})
    assert not denies(guard, "rm tests/test_old.py", root=tmp_path)
    assert denies(guard, "rm -r tests", root=tmp_path)


@pytest.mark.parametrize("content", ["it.each([1])('a', f)", "it(name, f)", "test('a', f)"])
def test_a_test_that_is_written_another_way_is_not_deleted(content):
    before = "test('a', () => { test.step('b', f) })"
    assert not hits({"dropped_tests": True}, Write("a.test.ts", content, before))
