"""Where a rule applies: paths, file types, languages, replies, commit messages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from itertools import pairwise

from genes.checks import languages
from genes.checks.languages import globs_of
from genes.language.parsing.grammar import regex, table
from genes.language.parsing.phrase import Phrase


@dataclass(frozen=True)
class Scope:
    paths: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    """Text that is not a file: "reply", "commit" or "pull_request"."""

    def __bool__(self) -> bool:
        return self.selects_files or bool(self.channels)

    def __or__(self, other: "Scope") -> "Scope":
        names = [field.name for field in fields(self)]
        both = {name: (*getattr(self, name), *getattr(other, name)) for name in names}
        return Scope(**{name: tuple(dict.fromkeys(values)) for name, values in both.items()})

    @property
    def selects_files(self) -> bool:
        return bool(self.paths or self.languages or self.exclude or self.within)

    def narrowed(self, other: "Scope") -> "Scope":
        """What is in both, as in "the .sql files" and "under models/"."""
        return replace(self | other, paths=common_paths(self.paths, other.paths))

    def globs(self) -> tuple[str, ...]:
        """The same files by glob alone, for the places where a language cannot be named."""
        types = [glob for language in self.languages for glob in globs_of(language)]
        return common_paths(self.paths, tuple(types))

    def single_files(self) -> tuple[str, ...]:
        return tuple(path for path in self.paths if "*" not in path)

    def without_single_files(self) -> "Scope":
        return replace(self, paths=tuple(path for path in self.paths if "*" in path))


def common_paths(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    """Folders crossed with file names. Of two sets that cannot be crossed, the first stands."""
    for outer, inner in ((first, second), (second, first)):
        if outer == ("/*",) and inner and all("/" not in name for name in inner):
            return tuple(f"/{name}" for name in inner)
        folders = [path for path in outer if path.endswith("/**")]
        # A kind of folder, such as any `migrations`, can lie inside one that is written out.
        is_written = not any(path.startswith("**/") for path in folders)
        kinds = [name.removeprefix("**/") for name in inner if is_written and name[:3] == "**/"]
        names = [name for name in inner if "/" not in name]
        if folders and inner and len(kinds + names) == len(inner):
            crossed = [f"{folder}/{name}" for folder in folders for name in kinds + names]
            return (*crossed, *(path for path in outer if path not in folders))
    return first or second


def language_of(path: str) -> str | None:
    """None also for a language that no sample can be written in."""
    language = languages.language_of(path)
    return language if language in table("scopes")["languages"] else None


def source_files(in_use: Sequence[str] = ()) -> Scope:
    """What "files" means in a limit or a name: not lock files, data or generated code.

    A way to name files belongs to one language: the first that is `in_use`.
    """
    known = {name: each for name, each in table("scopes")["languages"].items() if "call" in each}
    main = next((name for name in in_use if name in known), None)
    family = known["javascript"]["means"]
    languages = family if main in family else [main] if main else known
    generated = table("scopes")["named"]["generated"]["paths"]
    return Scope(languages=tuple(languages), exclude=tuple(generated))


def languages_in(scope: Scope) -> list[str]:
    """Those that it names, then those of its paths."""
    return [*scope.languages, *filter(None, map(language_of, scope.paths))]


def take_scope(phrase: Phrase) -> Scope:
    """Use up every place that the phrase names."""
    scope, spans = _scope_and_spans(phrase.original, phrase.text)
    for span in spans:
        phrase.use(*span)
    return scope


@lru_cache(maxsize=256)
def _scope_and_spans(original: str, unused: str) -> tuple[Scope, tuple[tuple[int, int], ...]]:
    """Each way to read a clause asks for its scope anew."""
    phrase = Phrase(original)
    phrase.text = unused
    return _take_scope(phrase), tuple(phrase.used)


def _take_scope(phrase: Phrase) -> Scope:
    written = _take_paths(phrase)
    found = sorted([*written, *_take_named(phrase)], key=lambda place: place[0].start())
    if not found:
        return Scope()
    explicit = {match.start() for match, _ in written}
    alternatives = [found[0][1]]
    for (earlier, _), (match, place) in pairwise(found):
        between = phrase.original[earlier.end() : match.start()]
        if re.search(r",|\b(?:or|and|nor)\b", between):
            alternatives.append(place)
        elif match.start() in explicit:
            alternatives[-1] = place.narrowed(alternatives[-1])
        else:
            alternatives[-1] = alternatives[-1].narrowed(place)
    return _either(alternatives)


def _either(alternatives: list[Scope]) -> Scope:
    scope = Scope()
    for each in alternatives:
        scope |= each
    of_files = [each for each in alternatives if each.selects_files]
    if not all(each.within for each in of_files):
        scope = replace(scope, within=())
    by_language = [each for each in of_files if each.languages]
    # "Python files in src/ or lib/" shares its language; "docs/ or Python files" does not.
    if scope.paths and by_language and not by_language[0].paths and not _shares_folder(of_files):
        globs = tuple(dict.fromkeys(glob for each in of_files for glob in each.globs()))
        return replace(scope, paths=globs, languages=())
    return scope


def _shares_folder(alternatives: list[Scope]) -> bool:
    return all(each.languages for each in alternatives)


def _take_paths(phrase: Phrase) -> list[tuple[re.Match[str], Scope]]:
    shapes = table("scopes")["paths"]
    found = []
    for match in phrase.take(shapes["folder"]):
        found.append(
            (match, Scope(paths=(_glob((match["name"] or match["package"]).rstrip("/") + "/"),)))
        )
    for match in phrase.find(shapes["ending"]):
        if not regex(shapes["sure"]).fullmatch(match["ending"]):
            phrase.use(*match.span())
            found.append((match, Scope(paths=(f"*{match['ending']}",))))
    for match in phrase.find(r"[\w.*{~/\[][\w.*{},~/\[\]-]*(?<![,.])"):
        located = bool(regex(shapes["lead_in"]).search(phrase.before(match.start())))
        sure = regex(shapes["sure"]).fullmatch(match[0])
        located = located and not phrase.text.startswith("lib code", match.start())
        possible = located and regex(shapes["possible"]).fullmatch(match[0])
        is_c_file = located and match[0].endswith((".c", ".h"))
        if (sure or possible) and (is_c_file or not regex(shapes["never"]).fullmatch(match[0])):
            phrase.use(*match.span())
            found.append((match, Scope(paths=(_glob(match[0]),))))
    return found


def _glob(written: str) -> str:
    path = written.removeprefix("./")
    usual: dict[str, str] = {name.lower(): name for name in table("scopes")["paths"]["names"]}
    path = usual.get(path.lower(), path)
    if regex(r"(?:\.(?:pb|g|d|gen|min|spec|test|freezed|generated))?\.<<extension>>").fullmatch(
        path
    ):
        return f"*{path}"
    name = path.rpartition("/")[2]
    if name == "**" or (
        name not in ("", "*") and regex(table("scopes")["paths"]["file"]).search(name)
    ):
        return path
    folder = path.rstrip("*").rstrip("/")
    in_any_module = regex(table("scopes")["paths"]["in_any_module"]).match(folder)
    anywhere = ("/" not in folder or in_any_module) and not written.startswith("./")
    return f"**/{folder}/**" if anywhere else f"{folder.lstrip('/')}/**"


def _take_named(phrase: Phrase) -> list[tuple[re.Match[str], Scope]]:
    found = []
    for place in table("scopes")["named"].values():
        found += [(match, _named_place(place, match)) for match in phrase.take(place["says"])]
    for name, language in table("scopes")["languages"].items():
        scope = Scope(languages=tuple(language.get("means", [name])))
        found += [(match, scope) for match in phrase.take(language["says"])]
    return found


def _named_place(place: dict[str, list[str]], match: re.Match[str]) -> Scope:
    scope = Scope(**{key: tuple(value) for key, value in place.items() if key != "says"})
    ending = match.groupdict().get("ending", "").lower()
    return replace(scope, paths=tuple(path.replace("<ending>", ending) for path in scope.paths))
