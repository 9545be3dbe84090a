"""Which files a check is about."""

from genes.checks import globs
from genes.checks.languages import languages_of

# Paths, exclusions, languages. An empty part restricts nothing.
Trigger = tuple[tuple[globs.Glob, ...], tuple[globs.Glob, ...], tuple[str, ...]]
EVERYWHERE: Trigger = ((), (), ())


def selects(trigger: Trigger, path: str) -> bool:
    paths, exclude, languages = trigger
    if path[:2] in ("~", "~/"):  # Outside the checkout, only a glob that says so applies.
        paths = tuple(glob for glob in paths if glob[1][0] == "~")
        if not paths:
            return False
    if languages and not any(language in languages for language in languages_of(path)):
        return False
    return (not paths or globs.matches(paths, path)) and not globs.matches(exclude, path)
