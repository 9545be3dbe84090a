"""YAML as today's tools read it, for prompt files and promptfoo's tests."""

import re
from typing import Any

import yaml

from learning.errors import InvalidInput

MAX_YAML_CHARACTERS = 2_000_000
MAX_YAML_NODES = 1_000_000


class _Loader(yaml.SafeLoader):
    """YAML 1.2's plain values. PyYAML's own would turn Yes into true, and 10:30 into 630."""

    yaml_implicit_resolvers = {}
    # Only what JSON can hold.
    yaml_constructors = {
        tag: construct
        for tag, construct in yaml.SafeLoader.yaml_constructors.items()
        if not str(tag).endswith(("binary", "timestamp", "set", "omap", "pairs"))
    }


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]{0,30})",
    "float": r"[-+]?[0-9]*\.[0-9]+(?:[eE][-+]?[0-9]+)?",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), None
    )


def _require_small(root: yaml.Node) -> None:
    """Aliases let a few lines stand for billions of values, or for themselves."""
    waiting, size = [root], 0
    while waiting:
        node = waiting.pop()
        size += 1 + len(node.value) // 20
        if size + len(waiting) > MAX_YAML_NODES:
            raise InvalidInput(f"A YAML file holds at most {MAX_YAML_NODES:,} values.")
        if isinstance(node, yaml.MappingNode):
            waiting += [part for pair in node.value for part in pair]
        elif isinstance(node, yaml.SequenceNode):
            waiting += node.value


def load_yaml(text: str) -> Any:
    if len(text) > MAX_YAML_CHARACTERS:
        raise InvalidInput(f"A YAML file is at most {MAX_YAML_CHARACTERS:,} characters.")
    try:
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            return None
        _require_small(root)
        return loader.construct_document(root)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or type(error).__name__
        place = f"Line {mark.line + 1}: " if mark else ""
        raise InvalidInput(f"{place}This is not valid YAML ({cause}).") from None
