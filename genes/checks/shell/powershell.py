"""Reads PowerShell by respelling it for Bash's grammar, and its cmdlets as POSIX programs."""

import re
import shlex
from base64 import b64decode

from genes.checks.shell.words import UNKNOWN

_ALIASES = {
    "Remove-Item": "rm ri del erase rd rmdir",
    "Get-Content": "gc cat type",
    "Set-Content": "sc",
    "Add-Content": "ac",
    "Clear-Content": "clc",
    "Out-File": "",
    "Tee-Object": "tee",
    "New-Item": "ni",
    "Copy-Item": "cp cpi copy",
    "Move-Item": "mv mi move",
    "Rename-Item": "ren rni",
    "Select-String": "sls",
    "Get-ChildItem": "gci ls dir",
    "Get-Item": "gi",
    "Invoke-WebRequest": "iwr",
    "Invoke-RestMethod": "irm",
    "Invoke-Expression": "iex",
    "Start-Process": "start saps",
    "Write-Output": "write",
    "cd": "set-location sl chdir",
    "pushd": "push-location",
    "popd": "pop-location",
}
_NAMES = {alias.lower(): name for name, row in _ALIASES.items() for alias in (name, *row.split())}
_TWINS = {
    "Remove-Item": ["rm"],
    "Get-Content": ["cat"],
    "Get-Item": ["ls"],
    "Copy-Item": ["cp"],
    "Move-Item": ["mv"],
    "Rename-Item": ["mv"],
    "Add-Content": ["tee", "-a"],
    "Invoke-WebRequest": ["curl"],
    "Invoke-RestMethod": ["curl"],
    "Write-Output": ["echo"],
    **{name: ["tee"] for name in ("Set-Content", "Clear-Content", "Out-File", "Tee-Object")},
    "New-Item": ["touch"],
}
# A parameter may be cut to any start of its name.
_SWITCHES = ("recurse", "force", "whatif", "append", "raw", "nonewline", "file", "wait", "confirm")
_PARAMETERS = (
    *("path", "literalpath", "filepath", "uri", "destination", "newname", "pattern", "filter"),
    *("include", "exclude", "outfile", "argumentlist", "name"),
)
_TOKEN = re.compile(
    r"""(?P<skip><\#[\s\S]*?(?:\#>|\Z)|\#.*|`\r?\n|[^\S\n]+|,)
    |(?P<here>@(?P<quote>['"])\r?\n[\s\S]*?(?:\n(?P=quote)@|\Z))
    |(?P<redirect>[\d*]?>>?(?:&\d)?)
    |(?P<join>&&|\|\||\|)
    |(?P<end>[;\n(){}&]|[$@][({])
    |(?P<word>(?:'(?:[^']|'')*+'?|"(?:[^"`]|`[\s\S]|"")*+"?|`.|[^\s;|&(){}<>,'"`])++)""",
    re.X,
)
_PIECE = re.compile(r"""'((?:[^']|'')*+)'?|`(.)|\$(?:env:)?(\w+)|"|([^'"`$]+|\$)""", re.S)
_FILE_METHOD = re.compile(r"(?i)\[(?:System\.)?IO\.File\]::(write|append|read|delete)\w*\(")
_METHODS = {"write": "sc", "append": "ac", "read": "gc", "delete": "ri"}


def uses_own_words(script: str) -> bool:
    """Whether the script says anything that a search for POSIX words would miss."""
    words = re.findall(r"[\w-]+", script.lower())
    return "`" in script or "::" in script or any(word in _NAMES for word in words)


def script_of(program: str, words: list[str]) -> str:
    """What `pwsh -Command ...`, `cmd /c ...` or Invoke-Expression would run."""
    for position, word in enumerate(words if program != "Invoke-Expression" else []):
        flag, rest = word.lower(), words[position + 1 :]
        if flag in ("/c", "//c") or (len(flag) > 1 and "-command".startswith(flag)):
            return as_bash(" ".join(rest).replace(" & ", "; "))
        if flag in ("-e", "-ec", "-enc", "-encodedcommand") and rest:
            encoded = re.sub(r"[^A-Za-z0-9+/]", "", rest[0])
            padded = encoded + "A" * (-len(encoded) % 4)
            return as_bash(b64decode(padded).decode("utf-16-le", "ignore").replace("\0", ""))
    return as_bash(" ".join(words)) if program == "Invoke-Expression" else ""


def as_bash(script: str) -> str:
    script = _FILE_METHOD.sub(lambda call: f"({_METHODS[call[1].lower()]} ", script)
    lines: list[str] = []
    words: list[str] = []
    joiner = "\n"
    for token in _TOKEN.finditer(script + "\n"):
        kind, text = token.lastgroup, token[0]
        if kind == "word":
            words.append(text)
        elif kind == "here":
            words.append("'" + text[2:-2].strip("\r\n").replace("'", "''") + "'")
        elif kind == "redirect":
            words.append(text.replace("*", "&"))
        elif kind != "skip":
            statement, words = _statement(words), []
            lines += [joiner, statement] if statement else []
            joiner = text if kind == "join" else "\n" if statement else joiner
    return " ".join(lines[1:])


def _statement(words: list[str]) -> str:
    if words[:1] and words[0].startswith("$") and "=" in "".join(words[:2]):
        name, _, value = " ".join(words[:2]).partition("=")
        name, words = name.strip("$ "), [*filter(None, [value.strip()]), *words[2:]]
        if len(words) == 1 and words[0][0] in "'\"0123456789" and re.fullmatch(r"[\w:]+", name):
            return f"{re.sub('(?i)^env:', 'export ', name)}={_word(words[0])}"
    keywords = ("if", "else", "elseif", "try", "catch", "finally", "foreach", "for", "while", "do")
    if not words or words[0].lower() in (*keywords, "%", "foreach-object"):
        return ""
    program = _NAMES.get(words[0].lower()) or _word(words[0])
    is_redirect = re.compile(r"[\d&]?>>?(&\d)?").fullmatch
    return " ".join([program, *(w if is_redirect(w) else _word(w) for w in words[1:])])


def _word(written: str) -> str:
    if written.startswith("$_"):
        return '"$_item"'
    if written.startswith('"'):  # Inside double quotes, an apostrophe is only that.
        written = written.replace("'", "`'")
    pieces = []
    for quoted, escaped, variable, plain in _PIECE.findall(written):
        text = quoted.replace("''", "'") or {"n": "\n", "t": "\t"}.get(escaped, escaped) or plain
        text = text if re.search(r"\s", written) else text.replace("\\", "/")
        pieces.append(f'"${{{variable}}}"' if variable else shlex.quote(text) if text else "")
    return "".join(pieces) or "''"


def posix_twin(cmdlet: str, words: list[str]) -> list[str]:
    """The POSIX command that does the same to files; none for any other cmdlet."""
    named, unnamed = _parameters(words)
    paths = [path for key in _PARAMETERS[:4] for path in named.get(key, [])]
    if "whatif" in named:
        return []
    if cmdlet == "Start-Process":
        return " ".join(paths + unnamed + named.get("argumentlist", [])).split()
    if cmdlet == "Select-String":
        pattern = named.get("pattern") or unnamed[:1]
        files = paths + unnamed[0 if "pattern" in named else 1 :]
        return ["grep", "-iE", "-e", "|".join(pattern), *(files or [UNKNOWN])]
    if cmdlet == "Get-ChildItem":
        return _listing(paths + unnamed, named)
    twin = _TWINS.get(cmdlet, [])
    if twin[:1] in (["tee"], ["touch"]):
        return twin + (paths or named.get("name") or unnamed[:1] or [UNKNOWN])
    flags = [f"-{name[0]}" for name in ("recurse", "force") if name in named]
    output = [word for path in named.get("outfile", []) for word in ("-o", path)]
    targets = named.get("destination", []) + named.get("newname", [])
    return twin and [*twin, *flags, *output, *(paths + unnamed or [UNKNOWN]), *targets]


def _listing(paths: list[str], named: dict[str, list[str]]) -> list[str]:
    names = named.get("filter", []) + named.get("include", []) + paths[1:]
    words = ["find", *paths[:1], *([] if "recurse" in named else ["-maxdepth", "1"])]
    words += [word for name in names for word in ("-name", name)]
    return words + [word for name in named.get("exclude", []) for word in ("!", "-name", name)]


def _parameters(words: list[str]) -> tuple[dict[str, list[str]], list[str]]:
    named: dict[str, list[str]] = {}
    unnamed: list[str] = []
    values = unnamed
    for word in words:
        start, colon, _ = word[1:].lower().partition(":")
        is_listing = values is named.get("argumentlist")
        if word.lower() in ("-rf", "-fr", "/s"):
            named |= {"recurse": [], "force": []}
        elif word.startswith("-") and start.isalpha() and not (is_listing and len(start) < 3):
            name = next((n for n in (*_SWITCHES, *_PARAMETERS) if n.startswith(start)), start)
            named[name] = []
            values = unnamed if name in _SWITCHES or colon else named[name]
        elif word.lower() not in ("/q", "/f"):
            values.append(word)
            values = values if is_listing else unnamed
    return named, unnamed
