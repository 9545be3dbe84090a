"""What a one-line program does to files, judged by the usual calls on literal paths."""

import re
from collections.abc import Iterator

from genes.checks.shell.arguments import Arguments

_STRING = r"""[rbf]?(?:'[^'\n]{0,400}'|"[^"\n]{0,400}"|`[^`\n]{0,400}`)"""
_AS_PATH = r"(?:(?:pathlib\.)?Path\(\s*)?"
_PATH = rf"{_AS_PATH}({_STRING}|\$?\b\w+)\)?"
_ASSIGNMENT = rf"(\$?\b\w+)\s*=\s*{_AS_PATH}({_STRING})"
_ON_PATH = rf"(?:Path\(\s*)?({_STRING}|\b\w+)\)?\."
# Each captures a path. The first that fits a place in the code decides.
_CALLS = [
    ("write", rf"""\bf?open(?:Sync)?\(\s*{_PATH}\s*,\s*(?:mode\s*=\s*)?["'](?:[wax]|r\w?\+)"""),
    ("write", rf"""{_ON_PATH}(?:write_text|write_bytes|touch|open\(\s*["'][wax])"""),
    ("delete", rf"{_ON_PATH}(?:unlink|rmdir|rename)\((?=\s*(?:\)|missing|{_STRING}\s*\)))"),
    ("read", rf"{_ON_PATH}(?:read_text|read_bytes|open\(\s*\))"),
    (
        "write",
        r"\b(?:(?:write|append)(?:Text)?File(?:Sync)?|createWriteStream|truncate(?:Sync)?"
        rf"|(?:File|Bun|IO)\.write|file_put_contents)[(\s]\s*{_PATH}",
    ),
    (
        "delete",
        r"\b(?:os\.remove|Deno\.remove\w*|unlink(?:Sync)?|rm(?:Sync|tree|dir|dirSync|_rf|_f|_r)?"
        rf"|File\.delete|rename(?:Sync)?|os\.replace|shutil\.move)[(\s]\s*{_PATH}",
    ),
    (
        "read",
        r"\b(?:f?open|read(?:Text)?File(?:Sync)?|createReadStream|(?:File|IO)\.read\w*|Bun\.file"
        rf"|file_get_contents|dotenv_values|shutil\.copy\w*|copyFile(?:Sync)?)\(\s*{_PATH}",
    ),
]
_SECOND_PATH = (
    r"\b(?:shutil\.(?:copy\w*|move)|copyFile(?:Sync)?|rename(?:Sync)?|os\.replace|FileUtils\.cp)"
    rf"\([^,()\n]{{1,400}},\s*{_PATH}"
)
_SHELL_CALL = (
    r"\b(?:system|popen|execSync|shell_exec|subprocess\.\w+)"
    rf"\(\s*(?:({_STRING})|\[((?:\s*+{_STRING}\s*+,?)++)\])"
)


def code_of(arguments: Arguments, inputs: list[str]) -> str:
    if arguments.program == "deno":
        return " ".join(arguments.operands[1:]) if arguments.subcommand == "eval" else ""
    flags = {"python": ["-c"], "py": ["-c"], "php": ["-r"]}
    given = arguments.values(*flags.get(arguments.program, ["-e", "-E", "--eval", "-p", "--print"]))
    reads_input = arguments.subcommand in ("", "-") and not arguments.has("-m")
    return "\n".join(given or inputs * reads_input)


def files_in(code: str) -> Iterator[tuple[str, str]]:
    """Each path, with "read", "write" or "delete"."""
    names = dict(re.findall(_ASSIGNMENT, code))
    seen = set()
    for change, call in [*_CALLS, ("write", _SECOND_PATH)]:
        for match in re.finditer(call, code):
            literal = names.get(match[1]) or match[1]
            if match.start(1) not in seen and re.fullmatch(_STRING, literal):
                seen.add(match.start(1))
                yield change, _unquoted(literal)


def commands_in(code: str) -> list[str]:
    return [
        _unquoted(line) if line else " ".join(re.findall(_STRING, words))
        for line, words in (re.findall(_SHELL_CALL, code) if code else [])
    ]


def _unquoted(literal: str) -> str:
    return literal.lstrip("rbf")[1:-1]
