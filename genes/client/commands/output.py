"""How the commands show text that other people or agents wrote."""

import time


def plain(text: str) -> str:
    """One line, with nothing that a terminal would take for an instruction."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def local_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
