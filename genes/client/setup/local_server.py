"""The server that runs on this machine, from the same GENETREE_HOME."""

import os
import subprocess
import sys
from importlib.util import find_spec

from genes.client.caller import SHARED_VARIABLES
from genes.client.storage import files
from learning.errors import GeneTreeError
from learning.home import home_dir


def local_url() -> str:
    return files.read_line(os.path.join(home_dir(), "server", "url")).rstrip("/")


def can_manage(url: str) -> bool:
    """Whether we can run that server's own commands. The small client cannot."""
    return url == local_url() and find_spec("django") is not None


def run_on_local_server(*arguments: str) -> str:
    """Server commands load Django, so they run in a process of their own."""
    command = [sys.executable, "-P", "-m", "genetree_site", *arguments]
    # It has no terminal, so an editor's variables would make it look like an agent's.
    env = {name: value for name, value in os.environ.items() if name not in SHARED_VARIABLES}
    result = subprocess.run(command, capture_output=True, text=True, input="", env=env)
    if result.returncode:
        reason = result.stderr.strip().rpartition("\n")[2].removeprefix("genetree: ")
        raise GeneTreeError(f"`genetree {arguments[0]}` failed: {reason}")
    return result.stdout.strip()
