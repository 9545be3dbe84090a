"""How two scopes lie to each other."""

from genes.checks.globs import compile_globs, matches
from genes.language.parsing.scope import Scope, language_of


def apart(first: Scope, second: Scope) -> bool:
    """Whether the two are about different places."""
    if not (first and second):
        return False
    if first.channels or second.channels:
        both_files = first.selects_files and second.selects_files
        return not set(first.channels) & set(second.channels) and not both_files
    languages = [_languages(scope) for scope in (first, second)]
    if all(languages) and not languages[0] & languages[1]:
        return True
    if _excludes(first, second) or _excludes(second, first):
        return True
    pairs = [(one, other) for one in first.paths for other in second.paths]
    return bool(pairs) and not any(_may_meet(one, other) for one, other in pairs)


def covers(outer: Scope, inner: Scope) -> bool:
    """Whether all that is in `inner` is surely in `outer`."""
    if not outer or outer == inner:
        return True
    if not inner or not set(inner.channels) <= set(outer.channels):
        return False
    if not inner.selects_files:
        return True
    paths = all(any(_holds(glob, path) for glob in outer.paths) for path in inner.paths)
    languages = _languages(inner) and _languages(inner) <= set(outer.languages)
    return bool(
        outer.selects_files
        and (not outer.paths or (inner.paths and paths))
        and (not outer.languages or languages)
        and (not outer.within or outer.within == inner.within)
        and set(outer.exclude) <= set(inner.exclude)
    )


def _languages(scope: Scope) -> set[str]:
    by_path = [language_of(path) for path in scope.paths]
    return set(scope.languages) or (set(filter(None, by_path)) if all(by_path) else set())


def _excludes(first: Scope, second: Scope) -> bool:
    if any("test" in glob for glob in first.exclude) and second.paths:
        return "test" in second.paths[0]
    return bool(first.exclude and second.paths) and set(second.paths) <= set(first.exclude)


def _holds(glob: str, path: str) -> bool:
    try:
        return glob == path or matches(compile_globs([glob]), path.lstrip("/"))
    except ValueError:  # A rule's words can spell a glob with more alternatives than any guard has.
        return False


def _may_meet(one: str, other: str) -> bool:
    # A file type can be in any folder.
    crossing = any(
        a.startswith("*.") and a.count(".") == 1 and b.endswith("/**")
        for a, b in ((one, other), (other, one))
    )
    return crossing or _holds(one, other) or _holds(other, one)
