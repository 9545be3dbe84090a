"""The author's data files, and the regular expressions written in them."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

_DATA = Path(__file__).parents[1] / "data"

# A token's edges. Unlike \b, these do not fall inside `os.path`, `src/app` or `--no-verify`.
START = r"(?<![\w./@$-])"
END = r"(?![\w/(-]|\.\w|=\w)"


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((_DATA / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def tables(folder: str) -> dict[str, dict[str, Any]]:
    paths = sorted((_DATA / folder).glob("*.toml"))
    return {path.stem: table(f"{folder}/{path.stem}") for path in paths}


@cache
def expand(source: str) -> str:
    """Join a pattern's lines, and put the pattern of grammar.toml in place of each `<<name>>`."""
    joined = re.sub(r"\n\s*", "", source)
    return re.sub(r"<<(\w+)>>", lambda m: f"(?:{expand(table('grammar')[m[1]])})", joined)


@lru_cache(maxsize=4096)
def regex(source: str) -> re.Pattern[str]:
    return re.compile(expand(source), re.IGNORECASE)


@lru_cache(maxsize=4096)
def tokens(source: str) -> re.Pattern[str]:
    """The pattern, matching whole tokens only."""
    return regex(f"{START}(?:{source}){END}")


def mentions(name: str, text: str) -> bool:
    return bool(tokens(f"<<{name}>>").search(text))


def opens_with(name: str, text: str) -> bool:
    return bool(tokens(f"<<{name}>>").match(text))
