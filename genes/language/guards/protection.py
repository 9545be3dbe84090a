"""Files that must not be edited, created, deleted, read or committed."""

import re
from dataclasses import replace

from genes.language.guards.parts import Check, Context, command, sample_path, write
from genes.language.guards.unparsed import take_unless_restricting
from genes.language.parsing.grammar import mentions, regex, table
from genes.language.parsing.phrase import Phrase
from genes.language.parsing.scope import Scope, take_scope

_VERBS = ("edit", "delete", "read", "commit", "create")
# "Docs live in docs/" forbids no README elsewhere.
_NOT_A_FILE_TYPE = ("docs", "documentation", "guides", "tutorials")
_EVERY_CHANGE = ["create", "edit", "delete"]


def protect(phrase: Phrase, context: Context, spared: Scope, permitted: str) -> Check | None:
    """`permitted` holds the words of the rule's exceptions and of what to do instead."""
    # No guard sees a motive or a manner, or what else an example stands for.
    if phrase.find("<<limited_protection>>"):
        return None
    scope = take_scope(phrase)
    if scope.channels or scope.within or not scope.globs():
        return None
    if not regex("typescript|\\bts\\b").search(phrase.original):
        # A rule about JavaScript code covers TypeScript, but one about its files does not.
        scope = replace(scope, languages=tuple(x for x in scope.languages if x != "typescript"))
    verbs = {verb for verb in _VERBS if phrase.take(f"<<{verb}>>")}
    if "read" in verbs and "create" in verbs:
        verbs.add("edit")  # "Read or write" is about every write.
    if regex("<<files_acting>>").search(phrase.original) or phrase.find("<<part_of_a_file>>"):
        return None
    phrase.take("extensions?")
    keeps_new = phrase.take("<<already_there>>") or mentions("fresh", permitted)
    take_unless_restricting(phrase, "<<this_place>>")
    if phrase.find("<<pronoun>>"):
        return None
    if phrase.leftover() or not (verbs or _bans_existence(phrase)):
        return None
    globs = list(scope.narrowed(context.scope).globs())
    homes = [
        glob for text in permitted.split(" ; ") for glob in _homes(text) if verbs <= {"create"}
    ]
    exclude = [*scope.exclude, *spared.globs(), *(glob for glob in homes if glob not in globs)]
    if ".env" in globs and phrase.find("files"):
        globs.append(".env.*")
        exclude += table("scopes")["named"]["env"]["exclude"]
    if verbs == {"commit"}:
        return _never_committed(globs, exclude)
    against = _against(
        verbs or {"create"}, bool(keeps_new) and "edit" in verbs and "create" not in verbs
    )
    if verbs == {"edit"} and set(globs) <= set(table("scopes")["built"]):
        # Clearing a build folder is part of building.
        return _protecting(globs, exclude, ["create", "edit"], by_hand=True)
    by_hand = verbs in ({"edit"}, {"create"}) and _is_generated(globs, context)
    return _protecting(globs, exclude, against, by_hand=by_hand)


def _is_generated(globs: list[str], context: Context) -> bool:
    """A package manager or a generator must still be able to write such files."""
    named = table("scopes")["named"]
    known = {*named["lockfiles"]["paths"], *named["generated"]["paths"]}
    by_name = all(glob in known or glob.lower().endswith(".lock") for glob in globs)
    return by_name or bool(regex("<<made_by_a_tool>>").search(context.text))


def confine(text: str, spared: Scope) -> Check | None:
    """As in "notebooks live in notebooks/": no such file is created anywhere else."""
    if not (said := regex("<<confinement>>").fullmatch(text)):
        return None
    files, folders = Phrase(said["files"]), _homes(text)
    names = [glob for glob in take_scope(files).globs() if "/" not in glob]
    if files.leftover() or not (names and folders) or files.original.lower() in _NOT_A_FILE_TYPE:
        return None
    conventional = table("requirements")["names"]["conventional"]
    return _protecting(names, [*folders, *spared.globs(), *conventional], ["create"])


def _homes(text: str) -> list[str]:
    said = regex("<<confinement>>").fullmatch(text)
    home = Phrase(said["home"] if said else "")
    folders = [path for path in take_scope(home).paths if path.endswith("/**")]
    return [] if home.leftover() else folders


def _bans_existence(phrase: Phrase) -> bool:
    """As in "no .js files". "Not in components" bans something else."""
    written = re.search(r"[./*]\w", phrase.original) and not phrase.find("in|on|from|under")
    about_files = phrase.find("files?") or written
    return bool(
        regex(r"no |never .*files|not (?:`?\*|.* files$)").match(phrase.original)
        and about_files
        and not phrase.find("<<use>>|<<run>>|<<import>>|<<call>>")
    )


def _protecting(
    globs: list[str], exclude: list[str], against: list[str], *, by_hand: bool = False
) -> Check:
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
    compliant += [
        write(sample_path(glob, path.rpartition("/")[2]), "new\n") for glob in exclude[:1]
    ]
    guard = {"protect": globs, "against": against, "exclude": exclude, "by_hand": by_hand}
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
    path, line = sample_path(globs[0], "example.txt"), "git add -A && git commit -m 'Fix'"
    bad, good = (
        command(line) | {"context": {"untracked": [each]}} for each in (path, "a.unrelated")
    )
    guard = {"protect": globs, "against": ["commit"], "exclude": exclude}
    kept = {key: value for key, value in guard.items() if value}
    return Check(kept, (bad,), (good, write(path, "changed\n")))
