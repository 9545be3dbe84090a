"""Path globs, matched with plain string operations: importing `re` would double a hook's cost.

A glob is compiled to (a literal that every match contains, its segments).
"""

from __future__ import annotations

Glob = tuple[str, tuple[str, ...]]
MAX_ALTERNATIVES = 200


def compile_globs(patterns: list[str]) -> tuple[Glob, ...]:
    return tuple(_compile(one) for pattern in patterns for one in expand_braces(pattern))


def expand_braces(pattern: str) -> list[str]:
    if "{" not in pattern:
        return [pattern]
    import bracex

    try:
        return bracex.expand(pattern, limit=MAX_ALTERNATIVES)
    except (bracex.ExpansionLimitException, RecursionError):
        raise ValueError(f"it has more than {MAX_ALTERNATIVES} alternatives") from None


def _compile(pattern: str) -> Glob:
    segments = [segment for segment in pattern.split("/") if segment not in ("", ".")] or ["**"]
    if "/" not in pattern:
        segments.insert(0, "**")
    if pattern.endswith("/"):
        segments += ["*", "**"]
    elif "*" not in segments[-1]:
        segments.append("**")
    return max(map(literal_in, segments), key=len), tuple(segments)


def literal_in(segment: str) -> str:
    return max(segment.split("[")[0].replace("?", "*").split("*"), key=len)


def matches(globs: tuple[Glob, ...], path: str) -> bool:
    for literal, segments in globs:
        if literal in path and len(segments) in _positions(segments, path.split("/")):
            return True
    return False


def _positions(segments: tuple[str, ...], names: list[str]) -> set[int]:
    """How many of the segments the names can use up."""
    positions = _past_stars(segments, {0})
    for name in names:
        reached = set()
        for position in positions - {len(segments)}:
            if segments[position] == "**":
                reached.add(position)
            elif name_matches(segments[position], name):
                reached.add(position + 1)
        positions = _past_stars(segments, reached)
    return positions


def _past_stars(segments: tuple[str, ...], positions: set[int]) -> set[int]:
    for position, segment in enumerate(segments):
        if segment == "**" and position in positions:
            positions.add(position + 1)
    return positions


def name_matches(pattern: str, name: str) -> bool:
    if pattern == name:  # Also lets a folder called [id] be written as it is.
        return True
    if "[" in pattern or "?" in pattern:
        from fnmatch import fnmatchcase

        return fnmatchcase(name, pattern)
    if "*" not in pattern:
        return False
    first, *middle, last = pattern.split("*")
    position, end = len(first), len(name) - len(last)
    if position > end or not name.startswith(first) or not name.endswith(last):
        return False
    for piece in middle:
        position = name.find(piece, position, end)
        if position < 0:
            return False
        position += len(piece)
    return True


def listed_in(patterns: list[str], name: str) -> bool:
    """For names such as branches. "!" marks an exception; exceptions alone list all the rest."""
    wanted = [pattern for pattern in patterns if not pattern.startswith("!")] or ["*"]
    excepted = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
    return any(name_matches(pattern, name) for pattern in wanted) and not any(
        name_matches(pattern, name) for pattern in excepted
    )


def exactly(path: str) -> Glob:
    """A file, or a folder with all that is in it."""
    return "", (*path.split("/"), "**")


def has_wildcard(path: str) -> bool:
    return "*" in path or "?" in path or "[" in path
