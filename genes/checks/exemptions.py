"""A guard's exemptions: a file, or one line by its text, wherever in the file that moves."""

from genes.checks import fields
from genes.checks.actions import tidy_path

# What stands in a stored excerpt for a secret or a cut.
_GAPS = ("[REDACTED]", "…")


def read(value: object) -> list[dict[str, str]]:
    exemptions = []
    for given in fields.listed(value):
        readers = {"path": lambda path: tidy_path(fields.string(path)), "line": _line}
        given = given if isinstance(given, dict) else {"path": given}
        exemption = fields.read_keys({k: v for k, v in given.items() if v != ""}, readers)
        if not any(exemption.values()):
            raise ValueError('each needs "path", "line" (the text of the line), or both')
        exemptions.append(exemption)
    return fields.distinct(exemptions)


def _line(value: object) -> str:
    line = " ".join(fields.string(value).split())
    if not any(_pieces(line)):
        raise ValueError("nothing of this line is known; exempt its file")
    return line


def covers(exemption: dict[str, str], paths: set[str], excerpt: str) -> bool:
    if exemption.get("path", "") not in paths:
        return False
    if "line" not in exemption:
        return True
    known, found = _pieces(exemption["line"]), "".join(excerpt.split())
    if len(known) == 1:  # The excerpt of a long line is a part of it.
        return found == known[0] or ("…" in found and found.strip("…") in known[0])
    first, *middle, last = known
    is_framed = found.startswith(first) and found.endswith(last)
    return is_framed and all(piece in found for piece in middle)


def _pieces(line: str) -> list[str]:
    return "".join(line.replace(*_GAPS).split()).split(_GAPS[1])
