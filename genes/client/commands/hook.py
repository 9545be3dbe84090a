"""`genetree hook`, for a committed hook that finds an installed `genetree` but not its launcher."""

import argparse
import os
import sys

from genes.client import hook
from genes.client.hosts.base import HOST_NAMES
from learning.home import home_dir


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="genetree hook", description="Answer one hook call.")
    parser.add_argument("host", choices=HOST_NAMES)
    parser.add_argument("level", help="the level of the host's settings that has the hook")
    options = parser.parse_args(argv)
    os.environ["GENETREE_LEVEL"] = options.level
    sys.argv[1:] = options.host, home_dir()
    hook.main()
    return 0
