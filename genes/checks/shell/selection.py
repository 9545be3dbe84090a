"""The files that a command works on without naming them: a search's, a listing's, a folder's."""

from __future__ import annotations

from genes.checks.checkout import ALL_FILES
from genes.checks.globs import expand_braces, name_matches
from genes.checks.languages import ALIASES, EXTENSIONS, globs_of
from genes.checks.lazy import re
from genes.checks.shell.parser import Invocation
from genes.checks.shell.programs import SEARCHERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_PASSING_ON = ("sort", "uniq", "head", "tail", "tr", "tee", "xargs", "read", "cat", "Where-Object")
_EXCEPT = (":!", ":^", ":(exclude)")
_HIDDEN = ".[!/]*"
_FIND_NAMES = ("-name", "-iname", "-path", "-ipath", "-wholename")
# Tests of `find` that pick a few files, in ways that are not followed here.
_FIND_NARROWERS = (
    *("-empty", "-atime", "-ctime", "-mtime", "-amin", "-cmin", "-mmin", "-newer", "-size"),
    *("-regex", "-iregex", "-perm", "-user", "-group", "-lname"),
)


class Filter:
    """Which of the files at or below a path count. An empty part restricts nothing."""

    def __init__(
        self,
        kinds: tuple[str, ...] = ALL_FILES,
        names: tuple[str, ...] = (),
        skipped: tuple[str, ...] = (),
        containing: str = "",
        depth: int = 0,
    ) -> None:
        self.kinds = kinds
        self.names = names
        self.skipped = skipped
        self.containing = containing  # A regex.
        self.depth = depth

    def narrowed(
        self, names: tuple[str, ...] = (), skipped: tuple[str, ...] = (), containing: str = ""
    ) -> Filter:
        names, containing = self.names or names, self.containing or containing
        return Filter(self.kinds, names, self.skipped + skipped, containing, self.depth)

    def accepts(self, path: str, folder: str) -> bool:
        below = path[len(folder) :].lstrip("/")
        if self.depth and below.count("/") >= self.depth:
            return False
        spellings = [*below.split("/"), below, f"./{below}", path, f"./{path}"]

        def is_listed(patterns: tuple[str, ...]) -> bool:
            return any(
                name_matches(pattern, each) or each.startswith(f"{pattern}/")
                for pattern in patterns
                for each in spellings
            )

        return (not self.names or is_listed(self.names)) and not is_listed(self.skipped)


# A path, and the filter for what lies below it; None if only the path itself is meant.
Selection = tuple[str, Filter | None]


def patterns(globs: list[str]) -> tuple[str, ...]:
    expanded = [one for glob in globs for one in expand_braces(glob)]
    return tuple(one.removeprefix("**/").removesuffix("/**").strip("/") for one in expanded)


def pathspecs(invocation: Invocation) -> tuple[list[str], list[str]]:
    """The paths that a git command names, and those that it leaves out."""
    operands = invocation.arguments.after_dashes or invocation.operands
    named = [each for each in operands[operands[:1] == ["HEAD"] :] if not each.startswith(_EXCEPT)]
    return named, [each[len(no) :] for each in operands for no in _EXCEPT if each.startswith(no)]


def search_filter(pattern: str, globs: list[str], kinds: tuple[str, ...]) -> Filter:
    """For ripgrep's globs, where "!" leaves files out and any other overrides .gitignore."""
    names = patterns([glob for glob in globs if not glob.startswith("!")])
    skipped = patterns([glob[1:] for glob in globs if glob.startswith("!")])
    return Filter(ALL_FILES if names else kinds, names, skipped, pattern)


def searched(invocation: Invocation) -> list[Selection]:
    arguments, operands = invocation.arguments, invocation.operands
    has_pattern = not arguments.has("-e", "--regexp", "-f", "--file", "--files")
    regex = _regex(invocation, operands[:has_pattern] + arguments.values("-e", "--regexp"))
    paths = operands[has_pattern:]
    if invocation.name == "git grep":
        only = Filter(("tracked",), containing=regex)
    elif invocation.program in ("rg", "ag"):
        only = _ripgrep_filter(invocation, regex)
    elif arguments.has("-r", "-R", "--recursive"):
        names, skipped = (
            arguments.values("--include"),
            arguments.values("--exclude", "--exclude-dir"),
        )
        only = Filter(ALL_FILES, patterns(names), patterns(skipped), regex)
    else:
        return [(path, None) for path in paths]
    reads_a_pipe = invocation.upstream and invocation.program in ("rg", "ag")
    return [(path, only) for path in paths or ["."] * (not reads_a_pipe)]


def _regex(invocation: Invocation, given: list[str]) -> str:
    arguments = invocation.arguments
    if arguments.has("-v", "-L", "--invert-match") or not given:
        return ""
    if arguments.has("-F", "--fixed-strings") or invocation.program == "fgrep":
        given = [re.escape(each) for each in given]
    elif invocation.name in ("grep", "git grep") and not arguments.has("-E", "-P"):
        given = list(map(_as_extended, given))
    regex = rf"\b(?:{'|'.join(given)})\b" if arguments.has("-w") else "|".join(given)
    return "(?i)" * arguments.has("-i", "-S", "--ignore-case") + regex


def _as_extended(regex: str) -> str:
    """In a basic regex, these signs are special only after a backslash."""
    for sign in "(){}|+?":
        parts = regex.split(f"\\{sign}")
        regex = sign.join(part.replace(sign, f"\\{sign}") for part in parts)
    return regex


def _ripgrep_filter(invocation: Invocation, regex: str) -> Filter:
    arguments = invocation.arguments
    unrestricted = sum(word.count("u") for word in invocation.words if word.rstrip("u") == "-")
    kinds = ALL_FILES if unrestricted or arguments.has("--no-ignore") else ALL_FILES[:2]
    only = search_filter(regex, arguments.values("-g", "--glob", "--iglob"), kinds)
    if not (only.names or unrestricted > 1 or arguments.has("--hidden", "-.")):
        only = only.narrowed(skipped=(_HIDDEN,))
    languages = [ALIASES.get(name, name) for name in arguments.values("-t", "--type")]
    types = [globs_of(each) if each in EXTENSIONS else [f"*.{each}"] for each in languages]
    return only.narrowed(tuple(glob for globs in types for glob in globs))


def prints_names(invocation: Invocation) -> bool:
    return invocation.arguments.has("-l", "-L", "--files-with-matches", "--files", "--name-only")


def found(words: list[str]) -> list[Selection]:
    """What `find` selects."""
    end = next((i for i, word in enumerate(words) if word in ("-exec", "-execdir")), len(words))
    words = [word for word in words[:end] if word not in ("-L", "-H", "-P")]
    count = next((i for i, word in enumerate(words) if word[:1] in ("-", "(", "!")), len(words))
    pruned = max((i for i, word in enumerate(words) if word == "-prune"), default=0)
    names: list[str] = []
    skipped: list[str] = []
    depth, is_narrow = 0, False
    for position, (test, value) in enumerate(zip(words, [*words[1:], ""], strict=False)):
        if test in _FIND_NAMES:
            is_negated = words[position - 1] in ("!", "-not") or position < pruned
            (skipped if is_negated else names).append(value)
        elif test == "-maxdepth" and value.isdigit():
            depth = int(value)
        is_narrow |= test.startswith(_FIND_NARROWERS) or (test == "-type" and value != "f")
    if pruned and not names and "-o" not in words[pruned:]:  # As in `-name x -prune -exec rm`.
        names, skipped = skipped, []
    only = Filter(names=tuple(names), skipped=tuple(skipped), depth=depth)
    return [
        (folder, None if is_narrow and not names else only) for folder in words[:count] or ["."]
    ]


def listed_by(upstream: list[Invocation]) -> Iterator[tuple[Invocation, Selection]]:
    """The files whose names a pipeline prints, with the program that they are relative to."""
    skipped: list[str] = []
    names: list[str] = []
    for invocation in reversed(upstream):
        if selections := _listing(invocation):
            for path, only in selections:
                yield invocation, (path, only and only.narrowed((*names,), (*skipped,)))
            return
        if invocation.name in SEARCHERS and invocation.operands:
            texts = re.split(r"\\?\|", invocation.operands[0])
            globs = [f"*{re.sub(r'[^A-Za-z0-9_./-]', '', text)}*" for text in texts]
            (skipped if invocation.arguments.has("-v") else names).extend(globs)
        elif invocation.program not in _PASSING_ON and not invocation.program[:1].isupper():
            return


def _listing(invocation: Invocation) -> list[Selection]:
    name, operands, arguments = invocation.name, invocation.operands, invocation.arguments
    if name == "find":
        return found(invocation.words)
    if name in SEARCHERS and prints_names(invocation):
        return searched(invocation)
    if name in ("echo", "printf", "ls"):
        return [(path, None) for path in operands[name == "printf" :] or ["*"] * (name == "ls")]
    if name == "fd":
        return _fd_listing(invocation)
    if name == "git ls-files":
        kinds = {"-o": "untracked", "--others": "untracked", "-m": "unstaged", "-i": "ignored"}
        chosen = tuple(kind for flag, kind in kinds.items() if arguments.has(flag)) or ("tracked",)
        return [(".", Filter(chosen, patterns(operands)))]
    if name == "git diff" and prints_names(invocation):
        return [(".", Filter(("staged", "unstaged")))]
    return []


def _fd_listing(invocation: Invocation) -> list[Selection]:
    words, arguments = invocation.words, invocation.arguments
    end = next((i for i, w in enumerate(words) if w in ("-x", "-X") or w[:6] == "--exec"), None)
    pattern, *folders = invocation.spelled(*words[:end]).operands or [""]
    stem = re.sub(r"[^\w.-]", "", pattern).strip(".")
    names = [f"*{stem}*.{each}" for each in arguments.values("-e", "--extension")] or [f"*{stem}*"]
    hidden = [] if arguments.has("-H", "--hidden", "-u") else [_HIDDEN]
    kinds = ALL_FILES if arguments.has("-I", "--no-ignore", "-u") else ALL_FILES[:2]
    skipped = (*patterns(arguments.values("-E", "--exclude")), *hidden)
    return [(folder, Filter(kinds, tuple(names), skipped)) for folder in folders or ["."]]
