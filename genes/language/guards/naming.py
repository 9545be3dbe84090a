"""What new files must be called."""

from genes.language.guards.parts import Check, Context, sample_path, write
from genes.language.guards.requirements import name_pattern
from genes.language.phrase import Phrase
from genes.language.places import Scope, globs_of, take_scope
from genes.language.vocabulary import regex, table


def file_names(phrase: Phrase, context: Context, spared: Scope, *, banned: bool) -> Check | None:
    shapes = table("requirements")["names"]
    if not regex(shapes["about"]).search(context.text):
        return None
    if banned and phrase.take(shapes["spaces"]):
        named: tuple[str, str] | None = (" ", "my file")
        phrase.take(shapes["filler"])
    else:
        named = None if banned else name_pattern(phrase, "file")
    scope = take_scope(phrase).narrowed(context.scope)
    if not named or phrase.leftover() or scope.channels or scope.within:
        return None
    pattern, name = named
    if "." in name and not scope.languages and scope.paths:
        scope = Scope(languages=_language_by_ending(name)).narrowed(scope)
    exclude = [*scope.exclude, *spared.globs(), *shapes["conventional"]]
    guard = {"paths": list(scope.paths), "languages": list(scope.languages), "exclude": exclude}
    guard = {key: value for key, value in guard.items() if value}
    default = (
        globs_of(scope.languages[0])[0].replace("*", "example")
        if scope.languages
        else "example.txt"
    )
    folder, slash, example = sample_path(next(iter(scope.paths), "**"), default).rpartition("/")
    ending = "." + example.rpartition(".")[2]
    described = write(folder + slash + (name if "." in name else name + ending), "x\n")
    if banned:
        other = write(f"{folder}{slash}plain{ending}", "x\n")
        return Check({**guard, "name_must_not_match": pattern}, (described,), (other,))
    other = write(f"{folder}{slash}Other name_x{ending}", "x\n")
    return Check({**guard, "name_must_match": pattern}, (other,), (described,))


def _language_by_ending(name: str) -> tuple[str, ...]:
    glob = "*." + name.rpartition(".")[2]
    return tuple(each for each in table("places")["languages"] if glob in globs_of(each))
