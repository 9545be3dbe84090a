import pytest

from genes.checks.compiled import compile_checks
from genes.checks.repository import replay_commits, scan_committed
from tests.genes.checks.support import commit, git, write_files

GUARDS = compile_checks(
    {
        1: {"calls": "print"},
        2: {"on": "commit_message", "words": "wip"},
        3: {"paths": "schema", "changes_with": "migrations/"},
        4: {"protect": "*.lock", "by_hand": True},
    }
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("repository") / "shop"
    commit(root, {"a.py": "import a\nimport b\nprint(1)\n"}, "First")
    commit(root, {"é b.py": "print(2)", "uv.lock": ""}, "Print\n\nMore")
    git(root, "mv", "a.py", "moved.py")
    (root / "link.py").symlink_to("print(3)")
    commit(root, {}, "Move")
    commit(root, {"schema": ""}, "wip")
    write_files(root, {"untracked.py": "print(4)", "moved.py": "print('uncommitted')"})
    git(root, "clone", "--bare", "--depth=3", root.as_uri(), "../bare")
    return root


@pytest.mark.parametrize("name", ["shop", "bare"])
def test_a_scan_reads_only_committed_files(root, name):
    scan = scan_committed(str(root.parent / name), GUARDS)
    assert [(hit.path, hit.excerpt) for hit in scan.hits] == [
        ("moved.py", "print(1)"),
        ("é b.py", "print(2)"),
    ]
    assert (scan.matched[1], scan.finished) == (2, True)


def test_a_replay_blames_each_commit_for_what_it_introduced(root):
    replay = replay_commits(str(root), GUARDS)
    assert list(replay.subjects.values()) == ["wip", "Move", "Print"]
    found = {replay.subjects[id]: [hit.gene for hit in hits] for id, hits in replay.hits.items()}
    assert found == {"wip": [2, 3], "Print": [1]}
    assert replay_commits(str(root), GUARDS, count=1).commits == 1
    assert replay_commits(str(root), compile_checks({1: {"commands": "ls"}})).ran == 0


def test_the_oldest_commit_of_a_shallow_clone_is_not_blamed_for_every_file(root):
    replay = replay_commits(str(root.parent / "bare"), GUARDS)
    assert (replay.commits, len(replay.hits)) == (2, 1)


def test_running_out_of_time_is_said(root):
    assert not scan_committed(str(root), GUARDS, seconds=0).finished
    replay = replay_commits(str(root), GUARDS, seconds=0)
    assert (replay.commits, replay.finished) == (0, False)


def test_a_repository_with_no_commit_has_nothing_to_check(tmp_path):
    git(tmp_path, "init")
    assert scan_committed(str(tmp_path), GUARDS).matched == {}
    assert replay_commits(str(tmp_path), GUARDS).commits == 0
