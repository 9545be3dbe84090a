"""Which users get a version that is released to a share of them. Client and server agree."""

import hashlib


def is_in_share(version: str, user: str, percent: int) -> bool:
    """The same on every machine. A user who is in a share stays in it as the share grows."""
    digest = hashlib.sha256(f"{version}\n{user}".encode(errors="replace")).digest()
    return bool(user) and int.from_bytes(digest[:8]) % 100 < percent
