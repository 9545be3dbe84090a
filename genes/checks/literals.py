"""Works out, when guards are compiled, which literals each one needs in order to hit.

Asking for too little only costs time. Asking for too much would hide a mistake.
"""

import re
import warnings
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from genes.checks.command_spec import is_flag, read_spec
from genes.checks.globs import Glob, literal_in
from genes.checks.haystack import FOLDER_ABOVE, NON_ASCII, WILDCARD, Needs, fold, words_in
from genes.checks.programs import DELETERS, FILE_CHANGERS, SYNONYMS

Groups = list[list[bytes]]

# RE2 spellings, and what Python's parser needs in their place.
_RE2_ONLY = re.compile(r"\\x\{([0-9a-fA-F]+)\}|\\[pP](?:\{\^?\w+\}|\w)|\\.|\[:\^?\w+:\]", re.S)
# ast-grep's regexes are Rust's, which has nested classes and more flags and assertions.
_RUST_ONLY = re.compile(r"\(\?\w*x|\[[^\]]*(?:\[|&&|--|~~)|\\[<>]|\\b\{")
_FLAGS = re.compile(r"(?<![\\\[])\(\?[imsU-]+\)")


def whole_words(name: str) -> Groups:
    """For a name such as `console.log`. A part that touches a wildcard may be longer."""
    pieces = [piece for piece in re.split(r"[^\w*]+", name) if "*" not in piece]
    return [[b" %b " % word] for piece in pieces for word in words_in(fold(piece))]


def phrase_needs(phrase: str) -> Groups:
    return [[fold(piece)] for piece in re.split(r"[\s'’]+", phrase) if piece]


def pattern_needs(pattern: str) -> Groups:
    """The names in an ast-grep pattern, leaving out metavariables, strings and comments."""
    code = re.split(r"""["'`#]|//|/\*|--""", pattern)[0]
    names = re.findall(r"(?<![\w$])[A-Za-z_]\w*", code)
    return [[fold(name)] for name in names]


def command_needs(entry: str | dict[str, Any]) -> Groups:
    spec = read_spec(entry if isinstance(entry, str) else entry["run"])
    groups = one_of([_program_needs(program) for program in spec.programs])
    groups += [group for each in spec.settings for group in whole_words(each.partition("=")[0])]
    for alternatives in spec.words:
        if not any(map(_has_other_spellings, alternatives)):
            groups += one_of([whole_words(word) for word in alternatives])
    return groups


def _program_needs(program: str) -> Groups:
    """Part of a word, since `pip` may be typed as `pip3`."""
    return [[piece] for part in program.split("*") for piece in fold(part).split()]


_RESPELLED = {word for row in SYNONYMS.values() for word in row.replace("/", " ").split()}


def _has_other_spellings(word: str) -> bool:
    is_short_flag = is_flag(word) and not word.startswith("--")
    return is_short_flag or word.partition("=")[0] in _RESPELLED or "?" in word or "[" in word


def protect_needs(globs: tuple[Glob, ...], against: list[str]) -> Needs:
    """A command names the file, or reaches it through a folder above it or a wildcard."""
    wildcard = [WILDCARD]
    changer = [b">", *(word for name in FILE_CHANGERS for word in whole_words(name)[-1])]
    remover = [b" %b " % name.split()[-1].encode() for name in (*DELETERS, "mv", "find")]
    needs = [[wildcard] if "read" in against else [wildcard, changer], [remover, [FOLDER_ABOVE]]]
    for _, segments in globs:
        named = [[piece] for segment in segments for piece in fold(literal_in(segment)).split()]
        needs += [named, [remover, *named[:1]]]
    return needs


def rule_needs(rule: dict[str, Any]) -> Groups:
    groups = pattern_needs(rule["pattern"]) if isinstance(rule.get("pattern"), str) else []
    if isinstance(rule.get("regex"), str) and not _RUST_ONLY.search(rule["regex"]):
        groups += regex_needs(rule["regex"])
    related = [rule.get(key) for key in ("has", "inside", "follows", "precedes", "rule")]
    for part in related + _listed(rule.get("all")):
        groups += rule_needs(part) if isinstance(part, dict) else []
    choices = [part for part in _listed(rule.get("any")) if isinstance(part, dict)]
    return groups + one_of([rule_needs(part) for part in choices])


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def regex_needs(regex: str) -> Groups:
    return _sequence_needs(_parsed(regex))


def proof_of(regex: str) -> str:
    """A string whose presence proves a match, with "\\0\\n" for the text's start; or "".

    It lets a hook see that required content is there without loading a regex engine.
    """
    items = _parsed(regex)
    starts = {_parser.AT_BEGINNING: "\n", _parser.AT_BEGINNING_STRING: "\0\n"}
    proof = ""
    for position, (operator, argument) in enumerate(items):
        if operator is _parser.LITERAL:
            proof += chr(argument)
        elif operator is _parser.AT and argument in starts and position == 0:
            proof += starts[argument]
        elif operator is _parser.AT and argument is _parser.AT_END and position == len(items) - 1:
            proof += "\n"
        elif operator is _parser.MAX_REPEAT and argument[0] == 0:
            continue
        elif operator is _parser.MAX_REPEAT and list(argument[2]) == _parsed(r"\s"):
            proof += " " * argument[0]
        else:
            return ""
    return "" if re.search(r"\(\?\w*-", regex) else proof


def _parsed(regex: str) -> list[Any]:
    """Python's reading of an RE2 regex; nothing if the two dialects might differ on it."""
    if re.search(r"\\Q|\{,|\{(\d+,)?0\d|(?<!\[)\[:|^\(\?[a-zA-Z-]+\)[*+?{]", regex):
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(_parser.parse(_in_python_syntax(regex)))
    except (re.error, RecursionError, OverflowError):
        return []


def _in_python_syntax(regex: str) -> str:
    def respell(match: re.Match[str]) -> str:
        if match[1]:
            return f"\\U{int(match[1], 16):08x}"
        if match[0].startswith(("\\p", "\\P", "[:")):
            return r"\w"
        return r"\Z" if match[0] == r"\z" else match[0]

    leading_flags = _FLAGS.match(regex)
    return _RE2_ONLY.sub(respell, regex[leading_flags.end() if leading_flags else 0 :])


def _sequence_needs(items: Any) -> Groups:
    groups: Groups = []
    run = ""
    for operator, argument in [*items, (None, 0)]:
        if operator is _parser.LITERAL and not chr(argument).isspace():
            run += chr(argument)
            continue
        groups += [[fold(run)]] if run else []
        groups += _item_needs(operator, argument)
        run = ""
    return groups


def _item_needs(operator: object, argument: Any) -> Groups:
    if operator is _parser.SUBPATTERN:
        return _sequence_needs(argument[3])
    if operator in (_parser.MAX_REPEAT, _parser.MIN_REPEAT) and argument[0] > 0:
        return _sequence_needs(argument[2])
    if operator is _parser.BRANCH:
        return one_of([_sequence_needs(branch) for branch in argument[1]])
    if operator is _parser.IN and all(_is_beyond_ascii(*member) for member in argument):
        return [[NON_ASCII]]
    return []


def _is_beyond_ascii(operator: object, argument: Any) -> bool:
    if operator not in (_parser.LITERAL, _parser.RANGE):
        return False
    low, high = argument if operator is _parser.RANGE else (argument, argument)
    folds_to_ascii = "\u017f\u212a"  # The long s and the Kelvin sign.
    return bool(low > 127) and not any(low <= ord(char) <= high for char in folds_to_ascii)


def one_of(choices: list[Groups]) -> Groups:
    if not choices or not all(choices):
        return []
    return [[literal for groups in choices for literal in rarest(groups)]]


def rarest(groups: Groups) -> list[bytes]:
    """A longer literal is the better guess at a rare one."""
    return max(groups, key=lambda group: min(map(len, group)), default=[b""])
