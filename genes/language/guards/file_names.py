"""What new files must be called."""

import re

from genes.checks.languages import globs_of
from genes.language.draft import Json
from genes.language.guards.parts import Check, Context, sample_path, write
from genes.language.guards.requirements import name_pattern
from genes.language.parsing.grammar import regex, table
from genes.language.parsing.phrase import Phrase
from genes.language.parsing.scope import Scope, source_files, take_scope


def file_names(phrase: Phrase, context: Context, spared: Scope, *, banned: bool) -> Check | None:
    shapes = table("requirements")["names"]
    if not regex(shapes["about"]).search(regex("`-[^`]*`").sub("", context.text)):
        return None
    if regex(shapes["not_of_files"]).search(phrase.original):
        return None
    # Some words of a place, such as "models", are also filler for a name.
    place = phrase.trial()
    named = _banned_characters(phrase) if banned else name_pattern(phrase, "file")
    for start, end in phrase.used:
        if not regex(shapes["filler"]).fullmatch(phrase.original[start:end]):
            place.use(start, end)
    scope = take_scope(place).without_single_files().narrowed(context.scope)
    place.take(shapes["filler"])
    if not named or place.leftover() or scope.channels or scope.within:
        return None
    pattern, name = named
    # A pattern such as `*View.swift` is for some files, and only a path says which.
    if not (banned or scope.paths or regex(shapes["any_file"]).search(phrase.original)):
        return None
    if "." in name and not scope.languages:
        scope = Scope(languages=_language_by_ending(name)).narrowed(scope)
    scope = scope or source_files(context.languages)
    exclude = [*scope.exclude, *spared.globs(), *shapes["conventional"]]
    guard = {"paths": list(scope.paths), "languages": list(scope.languages), "exclude": exclude}
    guard = {key: value for key, value in guard.items() if value}
    described = _sample(scope, name)
    if banned:
        return Check({**guard, "name_must_not_match": pattern}, described, _sample(scope, "plain"))
    # "Test files start with test_" is about the tests among the files of a folder.
    needs_context = not regex(r"\bfile ?names?\b").search(phrase.original)
    other = _sample(scope, "Other name_x")
    return Check({**guard, "name_must_match": pattern}, other, described, needs_context)


def _banned_characters(phrase: Phrase) -> tuple[str, str] | None:
    shapes = table("requirements")["names"]
    found = [(source, name) for says, source, name in shapes["banned"] if phrase.take(says)]
    if not found and phrase.take(shapes["suffixed"]):
        endings = [match[0].strip("`\"'") for match in phrase.take(shapes["banned_suffix"])]
        found = [(rf"{re.escape(each)}(?:\.|$)", f"plain{each}") for each in endings]
    phrase.take(shapes["filler"])
    return ("|".join(source for source, _ in found), found[0][1]) if found else None


def _sample(scope: Scope, name: str) -> tuple[Json]:
    usual = globs_of(scope.languages[0])[0].replace("*", "example") if scope.languages else "a.txt"
    folder, slash, example = sample_path(next(iter(scope.paths), "**"), usual).rpartition("/")
    ending = "" if "." in name else "." + example.rpartition(".")[2]
    return (write(folder + slash + name + ending, "x\n"),)


def _language_by_ending(name: str) -> tuple[str, ...]:
    glob = "*." + name.rpartition(".")[2]
    return tuple(each for each in table("scopes")["languages"] if glob in globs_of(each))
