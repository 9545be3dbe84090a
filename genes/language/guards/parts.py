"""One matcher with its samples, and how it is fitted to a rule's scope."""

import re
from dataclasses import dataclass, replace

from genes.checks.languages import globs_of
from genes.language.draft import Json
from genes.language.parsing.grammar import table
from genes.language.parsing.scope import Scope, common_paths, language_of, languages_in

_SYNTAX_MATCHERS = {"pattern", "rule"}


class NotUnderstood(Exception):
    """The rule says something that a guard might get wrong."""


@dataclass(frozen=True)
class Context:
    """What a clause's reader may know of the rest."""

    text: str
    wanted: str
    scope: Scope
    languages: tuple[str, ...]
    """The repository's."""


@dataclass(frozen=True)
class Part:
    guard: Json
    bad: tuple[str, ...]
    """Commands, or the texts of files or replies, that break the rule."""
    good: tuple[str, ...]
    prose: bool = False
    """It reads plain text, so it works on replies and commit messages too."""
    file: str = ""
    spares: str = ""
    """A pattern for the exceptions that the guard already respects."""
    needs_text: bool = False
    """It applies only to comments or messages that the rule names."""
    literal: str = ""
    """The code that it was made from, if that is no well-known name."""


@dataclass(frozen=True)
class Check:
    guard: Json
    violating: tuple[Json, ...]
    compliant: tuple[Json, ...]
    needs_context: bool = False
    """It is right only if the rule's words are all that was said on the matter."""


def write(path: str, content: str | None, **more: str) -> Json:
    return {"type": "write", "path": path, "content": content, **more}


def command(line: str, **more: str) -> Json:
    return {"type": "command", "command": line, **more}


def fit(part: Part, scope: Scope, spared: Scope, context: Context) -> list[Check]:
    """The part, applied in `scope` and not in `spared`."""
    if "commands" in part.guard or part.guard.get("on") == ["command"]:
        return [_fit_command(part, scope, spared)]
    if part.needs_text and not (scope.within or scope.channels):
        raise NotUnderstood
    channels = scope.channels or (
        () if scope else ("reply",) * ("reply" in part.guard.get("on", ()))
    )
    if channels and not part.prose:
        raise NotUnderstood
    checks = [_fit_channel(part, name) for name in channels if name not in spared.channels]
    if scope.selects_files or not (scope or part.guard.get("on") == ["reply"]):
        checks.append(_fit_files(part, scope, spared, context))
    return checks


def _fit_command(part: Part, scope: Scope, spared: Scope) -> Check:
    folders = [path for path in scope.paths if path.endswith("/**")]
    # Only a folder that was written out is where a command runs; "in scripts" is not.
    if any("{" in folder for folder in folders):
        raise NotUnderstood
    if spared or len(folders) < len(scope.paths) or (folders and "commands" not in part.guard):
        raise NotUnderstood
    # A rule about the titles of pull requests is none about `git commit`.
    programs = (table("scopes")["channels"].get(name, {}).get("run") for name in scope.channels)
    if scope.channels and not any(run and run in part.bad[0] for run in programs):
        raise NotUnderstood
    if "branch" in part.guard:
        return _fit_branch(part, folders)
    if not folders:
        return Check(part.guard, tuple(map(command, part.bad)), tuple(map(command, part.good)))
    entries = [{**as_entry(entry), "cwd": folders} for entry in part.guard["commands"]]
    cwd = sample_path(folders[0], "").rstrip("/")
    violating = tuple(command(line, cwd=cwd) for line in part.bad)
    compliant = (*(command(line, cwd=cwd) for line in part.good), command(part.bad[0]))
    return Check({**part.guard, "commands": entries}, violating, compliant)


def _fit_branch(part: Part, folders: list[str]) -> Check:
    if folders:
        raise NotUnderstood
    on, off = ({"context": {"branch": name}} for name in (part.guard["branch"][0], "topic"))
    compliant = [*(command(line) | on for line in part.good), command(part.bad[0]) | off]
    return Check(part.guard, tuple(command(line) | on for line in part.bad), tuple(compliant))


def as_entry(entry: str | Json) -> Json:
    return {"run": entry} if isinstance(entry, str) else entry


def _fit_channel(part: Part, name: str) -> Check:
    guard = {key: value for key, value in part.guard.items() if key not in ("paths", "languages")}
    if name == "reply":
        bad, good = ([{"type": "reply", "text": t} for t in ts] for ts in (part.bad, part.good))
        return Check({**guard, "on": ["reply"]}, tuple(bad), tuple(good))
    if not {"words", "regex"} & guard.keys() or any("^" in each for each in guard.get("regex", ())):
        raise NotUnderstood
    channel = table("scopes")["channels"][name]
    guard = {key: value for key, value in guard.items() if key != "within"}
    violating = tuple(command(channel["sample"].format(text)) for text in part.bad)
    compliant = (command(channel["sample"].format(part.good[0])), command(f"echo '{part.bad[0]}'"))
    return Check(guard | channel["guard"], violating, compliant)


def _fit_files(part: Part, scope: Scope, spared: Scope, context: Context) -> Check:
    guard = {key: value for key, value in part.guard.items() if key != "on"}
    own_paths = () if part.prose and scope else tuple(guard.get("paths", ()))
    usually_spared = [glob for glob in guard.get("exclude", ()) if glob not in scope.paths]
    narrowed = {
        "paths": common_paths(scope.paths, own_paths),
        "languages": _languages(part, scope),
        "exclude": (*usually_spared, *scope.exclude, *spared.globs()),
        "within": _within(part, scope, spared),
    }
    guard = {key: value for key, value in (guard | narrowed).items() if value}
    guard |= {key: list(guard[key]) for key in narrowed if key in guard}
    path = _sample_file(part, guard, context)
    bad, good = (_as_files(texts, path, scope, part) for texts in (part.bad, part.good))
    name = path.rpartition("/")[2]
    elsewhere = [sample_path(glob, name) for glob in (*scope.exclude[:1], *spared.globs()[:1])]
    if scope.paths and all("/" in glob for glob in guard["paths"]) and "test" not in name:
        elsewhere.append(f"elsewhere/{name}")
    return Check(guard, bad, (*good, *(write(each, bad[0]["content"]) for each in elsewhere)))


def _languages(part: Part, scope: Scope) -> tuple[str, ...]:
    own = tuple(part.guard.get("languages", ()))
    shared = tuple(language for language in scope.languages if language in own)
    if own and scope.languages and not shared:
        if _SYNTAX_MATCHERS & part.guard.keys():
            raise NotUnderstood
        return scope.languages
    named_by_path = scope.paths and all(map(language_of, scope.paths))
    if named_by_path and not _SYNTAX_MATCHERS & part.guard.keys():
        return scope.languages
    return shared or scope.languages or own


def _within(part: Part, scope: Scope, spared: Scope) -> tuple[str, ...]:
    own = tuple(part.guard.get("within", ()))
    if scope.within and not part.prose and scope.within != own:
        raise NotUnderstood
    if spared.within and (not own or set(own) & set(spared.within)):
        return tuple(
            each for each in own or ("code", "comments", "strings") if each not in spared.within
        )
    named = set(languages_in(scope))
    reads_source = named - {"markdown"} if scope.languages else named & {"json", "yaml"}
    return scope.within or (() if own == ("prose",) and reads_source else own)


def _as_files(texts: tuple[str, ...], path: str, scope: Scope, part: Part) -> tuple[Json, ...]:
    language = table("scopes")["languages"].get(language_of(path), {})
    frame = language.get("frame", "TEXT") if "calls" in part.guard else "TEXT"
    if part.prose and scope.within:
        frame = (
            f"{language.get('comment', '#')} TEXT" if "comments" in scope.within else 'x = "TEXT"'
        )
    return tuple(write(path, frame.replace("TEXT", text).rstrip("\n") + "\n") for text in texts)


def _sample_file(part: Part, guard: Json, context: Context) -> str:
    known = [each for each in context.languages if each in table("scopes")["languages"]]
    coded = [each for each in known if "call" in table("scopes")["languages"][each]]
    plain = (
        "markdown"
        if part.prose
        and guard.get("within", ["prose"]) == ["prose"]
        and "*.md" not in guard.get("exclude", ())
        else "python"
    )
    language = next(iter(guard.get("languages") or (coded if plain == "python" else ())), plain)
    fits = part.file and language_of(part.file) in guard.get("languages", [language_of(part.file)])
    name = part.file if fits else globs_of(language)[0].replace("*", "example")
    if not guard.get("paths"):
        return name
    glob = guard["paths"][0]
    ending = name.rpartition(".")[2]
    stem, _, endings = glob.partition(".{")
    if guard.get("languages") and ending in endings.rstrip("}").split(","):
        glob = f"{stem}.{ending}"
    return sample_path(glob, name)


def sample_path(glob: str, name: str) -> str:
    """A path that the glob matches; in a folder, the file is called `name`."""
    path = re.sub(r"\{([^,}]*)[^}]*\}", r"\1", glob).replace("**/", "").lstrip("/")
    path = re.sub(r"(?<=[A-Z])\*$", ".md", path)
    if path.endswith("**"):
        return path.removesuffix("**") + name
    return re.sub(r"\.\*$", "." + name.rpartition(".")[2], path).replace("*", "example")


def with_samples(part: Part, good: list[str]) -> Part:
    return replace(part, good=tuple(dict.fromkeys((*part.good, *good))))


def literal_regex(text: str) -> str:
    """A regex for this code or text, whatever its spacing and kind of quotes."""
    text = re.sub(r"(?<=\w\()(?:x|foo|obj|arr|value|…)(?=\))", "...", text)
    pieces = re.findall(r"\w+|\.\.\.|<[a-z_ ]+>(?!$)|\S", text)
    source = r"\b" if re.match(r"\w", text, re.ASCII) else ""
    for index, piece in enumerate(pieces):
        if index:
            source += (
                r"\s+" if re.fullmatch(r"\w\w", pieces[index - 1][-1] + piece[0]) else r"[ \t]*"
            )
        if index and pieces[index - 1] in (":", "=") and piece.isalnum():
            source += "[\"']?"
        if piece == ":" and index and re.fullmatch(r"\w+", pieces[index - 1]):
            source += "[\"']?"
        if piece in ("'", '"'):
            source += "[\"']"
        else:
            source += ".*" if piece == "..." else re.escape(piece)
    return source + (r"\b" if re.search(r"[A-Za-z0-9]$", text) else "")
