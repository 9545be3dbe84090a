"""JSON through the standard library's C core alone.

`import json` also imports `re` and `enum`, which take as long as the rest of a per-tool hook.
"""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


_core: Any = _json
_scan = _core.make_scanner(_Defaults)
_encode = _core.make_encoder(
    None, None, _core.encode_basestring_ascii, None, ":", ",", False, False, True
)


def loads(data: bytes) -> Any:
    text = data.decode("utf-8", "replace").lstrip("\ufeff").strip()
    try:
        value, end = _scan(text, 0)
        if end == len(text):
            return value
    except (ValueError, StopIteration, SystemError):
        pass  # The core cannot word its errors without the full module.
    import json

    return json.loads(text)


def dumps(value: object) -> bytes:
    return "".join(_encode(value, 0)).encode()
