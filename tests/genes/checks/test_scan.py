import json
import subprocess
import sys

import pytest

from genes.checks.compiled import compile_checks
from genes.checks.work_tree import list_files, scan_files
from learning.errors import GeneTreeError
from tests.genes.checks.support import write_files
from tests.genes.checks.test_safety import DEEP, slow_rule

GUARDS = compile_checks(
    {1: {"calls": "print"}, 2: {"protect": "*.py"}, 3: {"paths": "*.go", "words": "a"}}
)


@pytest.fixture
def root(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path / "checkout"], check=True)
    return tmp_path / "checkout"


def test_a_scan_reads_unignored_files_and_reports_those_it_cannot_check(root):
    files = {
        ".gitignore": "ignored.py",
        "ignored.py": "print(1)",
        "é a.py": "\nprint(1)",
        "b.py": "\0",
    }
    for name, text in files.items():
        (root / name).write_text(text)
    (root / "latin.py").write_bytes(b"# caf\xe9\nprint(1)")
    scan = scan_files(str(root), GUARDS, list_files(str(root)))
    assert [(h.gene, h.path, h.line) for h in scan.hits] == [(1, "latin.py", 2), (1, "é a.py", 2)]
    assert scan.matched == {1: 2, 2: 3}
    assert scan.unchecked == [("b.py", "it is binary")]


def test_a_scan_never_leaves_the_checkout(root):
    (root.parent / "outside.py").write_text("print(1)")
    (root / "link.py").symlink_to(root.parent / "outside.py")
    (root / "folder").symlink_to(root.parent)
    paths = ["link.py", "folder/outside.py", "../outside.py", str(root.parent / "outside.py")]
    assert scan_files(str(root), GUARDS, dict.fromkeys(paths, "H")).matched == {}


def test_a_folder_that_is_no_checkout_is_an_error(tmp_path):
    with pytest.raises(GeneTreeError, match="could not list"):
        list_files(str(tmp_path / "missing"))


# In a process of its own, since one with threads does not fork.
SCAN = """
import json, sys
from genes.checks import compiled, isolation, work_tree
isolation.CHECK_CPU_SECONDS = 1  # With room for the imports of a first check.
if sys.argv[2] == "isolated":
    work_tree.run_forked = lambda *_: {}
guards = compiled.compile_checks(dict(enumerate(json.load(sys.stdin), 1)))
scan = work_tree.scan_files(sys.argv[1], guards, work_tree.list_files(sys.argv[1]))
print(json.dumps([scan.packed(), "concurrent.futures" in sys.modules]))
"""


def scanned(root, guards, way="forked"):
    """The scan, and whether any of it was left to isolated checks."""
    command = [sys.executable, "-c", SCAN, root, way]
    return json.loads(subprocess.check_output(command, input=json.dumps(guards), text=True))


def test_forked_processes_find_what_isolated_checks_find(root):
    texts = ["print(1)", "pprint(a)  # Straße", "import a.b\n# TODO", "\0", "x = 'ZAP—'", ""]
    write_files(root, {f"{n % 3}/{n}.py": texts[n % len(texts)] for n in range(60)})
    guards = [{"calls": "print"}, {"words": ["STRAßE", "zap"]}, {"regex": "TO.?DO|—"}]
    guards += [{"imports": "a"}, {"max_lines": 1}, {"code": "def check(action): return ['a']"}]
    scan, was_isolated = scanned(root, guards)
    assert ({hit["gene"] for hit in scan[0]}, was_isolated) == ({1, 2, 3, 4, 5, 6}, False)
    assert scanned(root, guards, "isolated") == [scan, True]


def test_forked_processes_scan_for_guards_that_need_no_word(root):
    write_files(root, {"a.py": "a\nb"})
    (hits, *_), was_isolated = scanned(root, [{"max_lines": 1}])
    assert ([hit["path"] for hit in hits], was_isolated) == (["a.py"], False)


def test_a_check_that_ends_a_forked_process_costs_only_itself(root):
    write_files(root, {f"{n:02}.py": "print(1)" for n in range(40)} | {"15.py": DEEP.content})
    (hits, _, matched, unchecked), _ = scanned(root, [slow_rule(), {"calls": "print"}])
    assert [hit["path"] for hit in hits] == [f"{n:02}.py" for n in range(40)]
    assert (matched, [path for path, _ in unchecked]) == ({"1": 39, "2": 40}, ["15.py"])
