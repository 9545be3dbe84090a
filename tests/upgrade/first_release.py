"""The first release's source, from this repository's history."""

import json
import subprocess
from pathlib import Path

FIRST_RELEASE = "2498887"
ROOT = Path(__file__).parents[2]


def unpack(folder):
    """Its tests are set apart, so that they can be imported beside either release."""
    archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    (folder / "only_tests").mkdir()
    (folder / "tests").rename(folder / "only_tests" / "tests")
    return folder


def fill(server, source):
    """The server must run the first release. Returns the `tokens`, `sessions` and `pages`."""
    server.run("manage", "migrate")
    script = Path(__file__).with_name("fill_first_release.py").read_text()
    return json.loads(server.python(script, source / "only_tests"))
