"""What a file, reply or command must be like: its size, its name, what it contains."""

import re
from dataclasses import replace

from genes.language.draft import Json
from genes.language.guards.concepts import part_of
from genes.language.guards.literals import LITERAL, code_regex, languages_implied_by
from genes.language.guards.parts import Context, Part
from genes.language.parsing.grammar import mentions, regex, table
from genes.language.parsing.phrase import Phrase, unquoted
from genes.language.parsing.scope import languages_in, source_files, take_scope

# Samples for a limit are that long, and travel with the gene.
_LARGEST_SAMPLE = 60_000


def size_limit(phrase: Phrase, context: Context, *, banned: bool) -> list[Part]:
    shapes = table("requirements")["limits"]
    amounts = phrase.take(shapes["amount"]) or phrase.take(shapes["line_length"])
    bounded = phrase.take(shapes["too_much" if banned else "at_most"])
    if len(amounts) != 1 or not (bounded or "unit" not in amounts[0].groupdict()):
        return []
    number = int(amounts[0]["number"].replace(",", ""))
    said = amounts[0].groupdict().get("unit") or "columns"
    unit = next(name for name, words in shapes["units"].items() if regex(words).fullmatch(said))
    phrase.take(shapes["filler"])
    if not 0 < number * (1024 if unit == "kilobytes" else 8) <= _LARGEST_SAMPLE:
        return []
    if unit in ("characters", "columns") and phrase.take(shapes["commit_subject"]):
        return [_templated("commit_subject", number, over="x" * (number + 1))]
    if unit in shapes["counted"]:
        part = _templated(unit, number, over=shapes["counted"][unit] * (number + 1))
        in_replies = (take_scope(phrase.trial()) | context.scope).channels == ("reply",)
        return [replace(part, guard=part.guard | {"max_matches": number})] * in_replies
    if unit == "lines" and phrase.take(shapes["function"]):
        return _function_limits(phrase, context, number)
    per_line = phrase.take("lines?|wrap(?:ped)?") or regex(r"\blines?\b").search(context.text)
    key = (
        "max_line_length"
        if unit == "columns" or (unit == "characters" and per_line)
        else shapes["keys"][unit]
    )
    piece = {"max_lines": "x = 1\n", "max_words": "word "}.get(key, "x")
    if unit == "kilobytes":
        number *= 1024
    whole_files = key == "max_line_length" or phrase.find("files?|modules?")
    scope = take_scope(phrase.trial()) | context.scope
    if not (whole_files or scope):
        return []
    within_limit = piece * (number - (key in ("max_bytes", "max_characters")))
    guard: Json = {key: number}
    if not (scope.paths or scope.languages or scope.channels or key == "max_bytes"):
        guard |= {"languages": source_files().languages, "exclude": source_files().exclude}
    return [Part(guard, ((piece * (number + 1)).strip(),), (within_limit.strip(),), prose=True)]


def _templated(name: str, number: int, **slots: str) -> Part:
    values: dict[str, str | None] = {"limit": str(number), **slots}
    return part_of(table("requirements")["templates"][name], values)


def _function_limits(phrase: Phrase, context: Context, number: int) -> list[Part]:
    scope = take_scope(phrase.trial()) | context.scope
    named = set(languages_in(scope))
    parts = []
    for language, function in table("requirements")["functions"].items():
        if language in named or not named:
            rule = {
                "any": [{"kind": kind} for kind in function["kinds"]],
                "regex": rf"\A(?:.*\n){{{number}}}",
            }
            bad, good = (
                function["sample"].replace("BODY", "    step()\n" * n) for n in (number + 1, 1)
            )
            parts.append(Part({"languages": [language], "rule": rule}, (bad,), (good,)))
    return parts


def required_content(phrase: Phrase, context: Context) -> list[Part]:
    """As in "every shell script must start with `set -euo pipefail`"."""
    shapes = table("requirements")["content"]
    trial = phrase.trial()
    own = take_scope(trial)
    scope = own | context.scope
    literals = trial.find(LITERAL) or trial.find(shapes["section"]) or trial.find(shapes["key"])
    # What "every" governs is the subject, and not what each file must hold.
    if any(regex(r"\b(?:every|each|all|any)$").search(phrase.before(m.start())) for m in literals):
        return []
    at_start, at_end = phrase.take(shapes["at_start"]), phrase.take(shapes["at_end"])
    # "In src/: always use `x`" is no demand on each file there.
    names_files = own or phrase.find("files?")
    of_every_file = phrase.find(shapes["every"]) and names_files and scope.globs()
    contains = phrase.take(shapes["contains"])
    demands = at_start or at_end or contains
    if not (literals and demands and (of_every_file or scope.channels)):
        return []
    is_choice = phrase.find("or") and len(literals) > 1
    if is_choice or phrase.find(shapes["not_per_file"]) or phrase.find("<<negation>>"):
        return []
    for match in literals:
        phrase.use(*match.span())
    phrase.take(shapes["filler"])
    phrase.take(shapes["named_content"])
    texts = [unquoted(match[0]) for match in literals]
    if not scope.channels and regex(shapes["of_headings"]).search(phrase.original):
        titles = (re.escape(text.lstrip("# ")).replace("\\ ", " ") for text in texts)
        return [_templated("section", 0, title=title) for title in titles]
    # "Always add `await` in tests" means wherever it is needed, not once in each file.
    if any(re.fullmatch("[a-z]+", text) for text in texts) and not phrase.find("every|each|all"):
        return []
    # A tag can take more attributes, and only some components may need it.
    if any(text.startswith("<") for text in texts) or mentions("component", phrase.original):
        return []
    anchor = r"(?:\A|\n)[ \t#*]*" if at_start and scope.channels else ""
    has_types = any(not path.endswith("/**") for path in scope.paths)
    languages = list(scope.languages) or ([] if has_types else languages_implied_by(texts[0]))
    guard = {"require": [anchor + code_regex(text, languages) for text in texts]}
    if not scope.channels:
        guard |= {"languages": languages, "exclude": shapes["never_required_in"]}
    return [Part(guard, ("x = 1",), ("\n".join(texts) + "\n",), prose=True)]


def required_argument(phrase: Phrase, context: Context) -> list[Part]:
    """As in "always pass timeout= to requests.get"."""
    shapes = table("requirements")["argument"]
    if not phrase.find("<<supply>>|without|with|always"):
        return []
    names = phrase.take(shapes["name"]) or phrase.take(shapes["supplied_name"])
    calls = phrase.take(shapes["call"])
    if len(names) != 1 or not calls:
        return []
    phrase.take("<<supply>>|without|explicit(?:ly)?|arguments?|args?|kwargs?|param(?:eter)?s?")
    argument, _, value = unquoted(names[0][0]).strip("`").partition("=")
    setting = value.strip() if value.strip() in ("True", "False") else ""
    parts = []
    for match in calls:
        name = re.sub(r"^(?:df)?\.|\(\)$", "", match[0].strip("`"))
        callee = shapes["callees"].get(name) or rf"(?:^|\.){re.escape(name)}$"
        written = shapes["samples"].get(name, name)
        slots: dict[str, str | None] = {
            "argument": argument.strip(),
            "callee": callee,
            "call": written,
            "value": setting,
        }
        parts.append(part_of(table("requirements")["templates"]["argument"], slots))
    return parts


def name_pattern(phrase: Phrase, subject: str) -> tuple[str, str] | None:
    """A regex for the names that the phrase describes, and one such name."""
    shapes = table("requirements")["names"]
    for style in shapes["styles"].values():
        if phrase.take(style["says"]):
            phrase.take(shapes["filler"])
            return style[subject], style["sample"]
    at_start, at_end = phrase.take(shapes["prefix"]), phrase.take(shapes["suffix"])
    if any(match[0].strip("`")[0].isdigit() for match in phrase.find(shapes["template"])):
        at_start = at_end = []
    matches = phrase.find(shapes["affix"] if at_start or at_end else shapes["template"])
    written = [each for each in matches if not _is_location(phrase, each)]
    if not written:
        return None
    for match in written:
        phrase.use(*match.span())
    phrase.take(shapes["filler"])
    forms = [_template(unquoted(match[0]), bool(at_start), bool(at_end)) for match in written]
    return f"^(?:{'|'.join(source for source, _ in forms)})$", forms[0][1]


def _is_location(phrase: Phrase, match: re.Match[str]) -> bool:
    return bool(
        regex(r"(?<!\bend )(?<!\bends )\b(?:in|under|inside)(?: the)?$").search(
            phrase.before(match.start())
        )
    )


def _template(text: str, is_prefix: bool, is_suffix: bool) -> tuple[str, str]:
    holes = table("requirements")["names"]["holes"]
    source, sample = "", ""
    written = ("*" if is_suffix else "") + text + ("*" if is_prefix else "")
    for piece in re.finditer("|".join(f"({hole[0]})" for hole in holes) + "|.", written):
        filled = holes[piece.lastindex - 1][1:] if piece.lastindex else None
        source += filled[0] if filled else re.escape(piece[0])
        sample += filled[1] if filled else piece[0]
    return source + (r"(?:\.\w+)?" if "." not in text else ""), sample


def branch_names(phrase: Phrase, context: Context) -> list[Part]:
    if not phrase.take("branch(?:es)?(?: names?)?") or not (
        named := name_pattern(phrase, "branch")
    ):
        return []
    slots: dict[str, str | None] = {"pattern": named[0], "name": named[1]}
    return [part_of(table("requirements")["templates"]["branch"], slots)]


def commit_prefix(phrase: Phrase, context: Context) -> list[Part]:
    shapes = table("requirements")
    if not (
        phrase.take(shapes["limits"]["commit_subject"]) and phrase.find(shapes["names"]["prefix"])
    ):
        return []
    if not (named := name_pattern(phrase, "branch")):
        return []
    slots: dict[str, str | None] = {"pattern": named[0].removesuffix("$"), "name": named[1]}
    return [part_of(shapes["templates"]["commit_prefix"], slots)]
