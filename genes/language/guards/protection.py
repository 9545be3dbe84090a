"""Files that must not be edited, created, deleted, read or committed."""

import re

from genes.language.guards.parts import Check, command, sample_path, write
from genes.language.phrase import Phrase
from genes.language.places import Scope, take_scope
from genes.language.vocabulary import mentions, table

_VERBS = ("edit", "delete", "read", "commit", "create")
_EVERY_CHANGE = ["create", "edit", "delete"]


def protect(phrase: Phrase, setting: Scope, spared: Scope, permitted: str) -> Check | None:
    """`permitted` holds the words of the rule's exceptions and of what to do instead."""
    scope = take_scope(phrase)
    if scope.channels or scope.within or not scope.globs():
        return None
    verbs = {verb for verb in _VERBS if phrase.take(f"<<{verb}>>")}
    if all(glob.endswith("/**") for glob in scope.globs()):
        phrase.take("<<folder_contents>>")
    keeps_new = phrase.take("<<already_there>>") or mentions("fresh", permitted)
    if phrase.leftover() or not (verbs or _bans_existence(phrase)):
        return None
    globs = list(scope.narrowed(setting).globs())
    exclude = [*scope.exclude, *spared.globs()]
    if ".env" in globs and phrase.find("files"):
        globs.append(".env.*")
        exclude += table("places")["named"]["env"]["exclude"]
    if verbs == {"commit"}:
        return _never_committed(globs, exclude)
    against = _against(
        verbs or {"create"}, bool(keeps_new) and "edit" in verbs and "create" not in verbs
    )
    return _protecting(globs, exclude, against)


def _bans_existence(phrase: Phrase) -> bool:
    """As in "no .js files". "Not in components" bans something else."""
    written = re.search(r"[./*]\w", phrase.original) and not phrase.find("in|on|from|under")
    about_files = phrase.find("files?") or written
    return bool(
        phrase.find("no|never")
        and about_files
        and not phrase.find("<<use>>|<<run>>|<<import>>|<<call>>")
    )


def _protecting(globs: list[str], exclude: list[str], against: list[str]) -> Check:
    path = sample_path(globs[0], "example.txt")
    samples = {
        "edit": write(path, "changed\n", before="original\n"),
        "create": write(path, "new\n"),
        "delete": command(f"rm {path}"),
        "read": command(f"cat {path}"),
    }
    violating = tuple(sample for verb, sample in samples.items() if verb in against)
    compliant = [write("elsewhere/notes.unrelated", f"See {path}\n")]
    if "read" not in against:
        compliant += [sample for verb, sample in samples.items() if verb not in against]
    compliant += [write(sample_path(glob, "example.txt"), "new\n") for glob in exclude[:1]]
    guard = {"protect": globs, "against": against, "exclude": exclude}
    return Check({key: value for key, value in guard.items() if value}, violating, tuple(compliant))


def _against(verbs: set[str], keeps_new: bool) -> list[str]:
    against = set(_EVERY_CHANGE) if "edit" in verbs else set()
    against |= verbs - {"commit"}
    return [
        each
        for each in (*_EVERY_CHANGE, "read")
        if each in against and not (keeps_new and each == "create")
    ]


def _never_committed(globs: list[str], exclude: list[str]) -> Check:
    names = "|".join(_path_regex(glob) for glob in globs)
    guard = {"commands": [{"run": "git add", "must_not_match": f"(?:^|/)(?:{names})$"}]}
    allow = {"allow": [_path_regex(glob) for glob in exclude]} if exclude else {}
    path = sample_path(globs[0], "example.txt")
    compliant = (command("git add notes.unrelated"), command(f"git rm --cached {path}"))
    return Check(guard | allow, (command(f"git add {path}"),), compliant)


def _path_regex(glob: str) -> str:
    source = re.escape(glob.removeprefix("**/").lstrip("/"))
    source = re.sub(r"\\\{(.*?)\\\}", lambda match: f"(?:{match[1].replace(',', '|')})", source)
    source = source.replace(r"/\*\*/", "/(?:.*/)?").replace(r"/\*\*", "(?:/.*)?")
    return source.replace(r"\*", r"[^/\s]*")
