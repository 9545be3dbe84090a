"""Where local state lives. Hooks import this, so it avoids pathlib's import cost."""

import os


def home_dir() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("GENETREE_HOME") or "~/.genetree"))
