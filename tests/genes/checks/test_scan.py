import subprocess

import pytest

from genes.checks.compiled import compile_checks
from genes.checks.scan import scan_repository
from learning.errors import GeneTreeError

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
    scan = scan_repository(str(root), GUARDS)
    assert [(h.gene, h.path, h.line) for h in scan.hits] == [(1, "latin.py", 2), (1, "é a.py", 2)]
    assert scan.matched == {1: 2, 2: 3}
    assert scan.unchecked == [("b.py", "it is binary")]


def test_a_scan_never_leaves_the_checkout(root):
    (root.parent / "outside.py").write_text("print(1)")
    (root / "link.py").symlink_to(root.parent / "outside.py")
    (root / "folder").symlink_to(root.parent)
    paths = ["link.py", "folder/outside.py", "../outside.py", str(root.parent / "outside.py")]
    assert scan_repository(str(root), GUARDS, paths).matched == {}


def test_a_folder_that_is_no_checkout_is_an_error(tmp_path):
    with pytest.raises(GeneTreeError, match="could not list"):
        scan_repository(str(tmp_path / "missing"), GUARDS)
