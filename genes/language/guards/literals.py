"""Calls, imports and pieces of code that a rule spells out."""

import re
from collections.abc import Sequence
from dataclasses import replace

from genes.checks.languages import globs_of
from genes.language.guards.concepts import part_of
from genes.language.guards.parts import (
    Context,
    NotUnderstood,
    Part,
    literal_regex,
    sample_path,
    with_samples,
)
from genes.language.parsing.code_names import is_library, known_names
from genes.language.parsing.grammar import mentions, regex, table
from genes.language.parsing.phrase import Phrase, unquoted
from genes.language.parsing.scope import Scope, language_of, languages_in

LITERAL = "<<quoted>>|<<code_token>>"
_NAME = r"[A-Za-z_$][\w$]*(?:(?:\.|::)[A-Za-z_$*][\w$]*)*[!*]?"


def take_literals(phrase: Phrase) -> list[str]:
    """Use up what is quoted, looks like code, or is a known library, function or keyword."""
    found = phrase.take(LITERAL)
    for match in phrase.find("<<named_module>>"):
        if not mentions("harmless", match[0]):
            found += phrase.take(re.escape(match[0]))
    for match in phrase.find(r"[A-Za-z][\w-]*"):
        word = match[0].lower()
        # `Alert` is some library's, and not the browser's `alert`.
        is_function = word in known_names("functions") and not match[0].istitle()
        known = is_function or any(word in known_names(kind) for kind in ("libraries", "keywords"))
        named = regex(r"\b(?:import|importing|call|calling)$").search(phrase.before(match.start()))
        if known or (named and not mentions("harmless", word)):
            phrase.use(*match.span())
            found.append(match)
    return [match[0] for match in sorted(found, key=re.Match.start)]


def imported_paths(phrase: Phrase) -> list[Part]:
    """As in "never import from packages/server", however the import spells the way there."""
    shape = table("code")["imported_path"]
    matches = [each for each in phrase.find(shape["says"]) if not is_library(each["path"])]
    for match in matches:
        phrase.use(*match.span())
    return [
        part_of(shape, {"name": each["path"].rstrip("/*").rpartition("/")[2]}) for each in matches
    ]


def banned_code(phrase: Phrase, scope: Scope, context: Context) -> list[Part]:
    named = languages_in(scope) or [
        each for glob in scope.paths[:1] if (each := language_of(sample_path(glob, "")))
    ]
    found = take_literals(phrase) + _take_keywords(phrase, named)
    if found and all(regex(table("code")["value"]).match(unquoted(each)) for each in found):
        phrase.take("hard-?cod(?:e|ed|ing)")
    return [
        replace(_code_part(each, phrase, named, context), literal=_unless_known(each, named))
        for each in found
    ]


def _unless_known(literal: str, named: list[str]) -> str:
    code = unquoted(literal).strip().removesuffix("()")
    kinds = ("libraries", "functions", "keywords")
    reserved = (table("code")["reserved"].get(language) for language in named)
    is_known = any(code.lower() in known_names(kind) for kind in kinds) or any(
        regex(source).fullmatch(code) for source in reserved if source
    )
    is_package = regex(table("code")["package"]).fullmatch(code)
    return "" if is_known or is_package else unquoted(literal).strip()


def _take_keywords(phrase: Phrase, languages: list[str]) -> list[str]:
    """Ordinary words that are code once their language is named, as `return` is in Scala."""
    sources = [table("code")["reserved"].get(language) for language in languages]
    return [match[0] for source in sources if source for match in phrase.take(source)]


def _code_part(literal: str, phrase: Phrase, named: list[str], context: Context) -> Part:
    code = unquoted(literal).strip()
    name = re.sub(r"\((?:\.\.\.|…)?\)?$", "", code)
    is_name = bool(re.fullmatch(rf"\.?{_NAME}", name))
    is_function = _is_function(name, named)
    if tag := re.fullmatch(r"<([A-Za-z]\w*) ?/?>", code):
        return part_of(table("code")["element"], {"name": tag[1]})
    if module := re.fullmatch(r"import ([\w.@/-]+)", code):
        return _import(module[1], named, context)
    imported = regex(table("code")["importing"]).search(phrase.original) and re.fullmatch(
        r"(?!@import)[\w.@/:-]+", code
    )
    is_package = literal != code and regex(table("code")["package"]).fullmatch(code)
    if is_library(code) or is_package or (imported and not is_function and name == code):
        return _import(code, named, context)
    called = name != code or name.endswith("*") or is_function or mentions("call", phrase.original)
    owners = named or known_names("functions").get(name.lower(), (name, []))[1]
    if is_name and called and _can_parse_calls(owners):
        return _call(name, named, context)
    if mentions("importing", phrase.original):
        raise NotUnderstood
    is_call = is_name and (name != code or is_function)
    return _code_text(f"{name}(" if is_call else code, owners if is_call else named, context)


def _is_function(name: str, named: list[str]) -> bool:
    """`DateTime.Now` is not Python's `datetime.now`, and a shell calls `eval` without brackets."""
    written, languages = known_names("functions").get(name.lower(), ("", []))
    is_foreign = bool(named) and not set(named) & set(languages)
    is_other_name = name not in (written, name.lower()) or named[:1] == ["bash"]
    return bool(written) and not (is_foreign and is_other_name)


def _can_parse_calls(languages: list[str]) -> bool:
    return all("call" in table("scopes")["languages"][each] for each in languages)


def languages_implied_by(code: str) -> list[str]:
    """`\\hline` is LaTeX, and `%>%` is R."""
    looks = table("code")["looks"].items()
    return next((names.split("-") for names, look in looks if regex(look).search(code)), [])


def _language(candidates: list[str], named: list[str], context: Context) -> str:
    """The language to write samples in."""
    in_use = [each for each in context.languages if each in candidates or not candidates]
    known = table("scopes")["languages"]
    return next(
        (each for each in (*named, *in_use, *candidates) if "call" in known.get(each, ())), "python"
    )


def _sample_name(language: str) -> str:
    return globs_of(language)[0].replace("*", "example")


def _import(said: str, named: list[str], context: Context) -> Part:
    module, languages = known_names("libraries").get(said.lower(), (said, []))
    language = _language(languages, named, context)
    syntax = table("scopes")["languages"][language]
    if language == "python" and not languages and not module.replace(".", "").isidentifier():
        language, syntax = "typescript", table("scopes")["languages"]["typescript"]
    statement = syntax["import"].replace("NAME", module)
    good = (
        f"{syntax['comment']} {statement.splitlines()[-1]}",
        statement.replace(module, f"other_{module.strip('@')}"),
    )
    guard = {"imports": [module], "allow": table("code")["separate_parts"].get(module, [])}
    if language == "python" and "." in module:
        # `os.path` is reached through a plain `import os` too.
        guard |= {"regex": [literal_regex(module)], "within": ["code"], "languages": [language]}
    return Part(guard, (statement,), good, file=_sample_name(language))


def _call(said: str, named: list[str], context: Context) -> Part:
    name, languages = known_names("functions").get(said.lower(), (said, []))
    receiver, _, method = name.rpartition(".")
    if regex(table("code")["any_object"]).fullmatch(receiver):
        name = f".{method}"
    calls = [name] if languages or "." in name else [name, f".{name}"]
    calls = [*calls, *table("code")["same_calls"].get(name, ())]
    language = _language(languages, named, context)
    syntax = table("scopes")["languages"][language]
    written = f"value{name}" if name.startswith(".") else name.replace("*", "ln")
    line = syntax["call"].replace("NAME", written)
    good = (
        f"{syntax['comment']} {line}\n",
        syntax["call"].replace("NAME", f"my_{written}" if "." not in name else "other"),
    )
    return Part({"calls": calls}, (line,), good, file=_sample_name(language))


def _code_text(code: str, named: list[str], context: Context) -> Part:
    written, languages = known_names("keywords").get(code.lower(), (code, []))
    languages = languages or languages_implied_by(code)
    bad = code if code.lower() == written.lower() and named else written
    guard = {"regex": [code_regex(bad, named or languages)], "languages": languages}
    if not (named or guard["languages"]):
        guard["exclude"] = table("scopes")["prose"]
    language = next(iter(named or guard["languages"]), None) or _language([], [], context)
    good = ["value"]
    if mentions("spelling_out", context.text) and not languages:
        guard["within"] = ["code", "strings"]
    elif not regex(table("code")["comment_or_string"]).search(code):
        guard["within"] = ["code", "strings"] if language in ("yaml", "json") else ["code"]
    elif not regex(table("code")["in_comments"]).search(code):
        guard["within"] = ["code", "strings"]
    if "within" in guard:
        good.append(f"{table('scopes')['languages'][language].get('comment', '')} {code}")
    commented = "comment" in table("scopes")["languages"][language]
    return Part(guard, (bad,), tuple(good if commented else good[:1]), file=_sample_name(language))


def code_regex(code: str, languages: Sequence[str]) -> str:
    if "dockerfile" in languages and regex(table("code")["looks"]["dockerfile"]).match(code):
        return rf"^[ \t]*{literal_regex(code)}"
    if re.match(r"#+ ", code) and not {"python", "bash", "r"} & set(languages):
        return rf"^{literal_regex(code)}"
    source = literal_regex(code)
    if re.fullmatch(r"(?:[A-Z][a-z]+){2,}s", code):  # The name may have been put in the plural.
        source = source.removesuffix(r"\b") + r"?\b"
    if "yaml" in languages:
        source = re.sub(r"true\\b$", r"(?i:true|yes)\\b", source)
    return ("(?i)" if {"sql", "powershell"} & set(languages) else "") + source


def sparing_code(part: Part, text: str) -> Part:
    """The part, narrowed so that a longer form that `text` recommends passes."""
    banned = [each for key in ("calls", "imports", "words") for each in part.guard.get(key, ())]
    patterns = [*part.guard.get("regex", ()), *(literal_regex(each.rstrip("*")) for each in banned)]
    allow = list(part.guard.get("allow", ()))
    for code in (unquoted(literal).removesuffix("()") for literal in take_literals(Phrase(text))):
        if any(_is_inside(pattern, code) for pattern in patterns):
            allow.append(literal_regex(code))
    spared = replace(part, guard={**part.guard, "allow": allow}) if allow else part
    quoted = [unquoted(match[0]) for match in Phrase(text).find("<<quoted>>")]
    quoted = [each for each in quoted if each.strip(" .,!?") not in banned]
    return with_samples(
        spared, [f"We note {each} here." for each in quoted if "words" in part.guard]
    )


def _is_inside(pattern: str, code: str) -> bool:
    try:
        found = re.search(pattern, code)
    except re.error:
        # RE2 knows classes, such as \p{...}, that `re` does not.
        return False
    return bool(found and found[0] != code.strip(" .,!?"))
