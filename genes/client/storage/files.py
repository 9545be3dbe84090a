"""Private state on disk, safe against parallel hooks and against dying halfway."""

from __future__ import annotations

import os
import time
from _blake2 import blake2b  # hashlib would load OpenSSL, on every tool call

from genes.client.storage import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any


def digest(*parts: str | bytes) -> str:
    data = (p.encode("utf-8", "surrogatepass") if isinstance(p, str) else p for p in parts)
    return blake2b(b"\0".join(data), digest_size=12).hexdigest()


def unique_id() -> str:
    return os.urandom(12).hex()


def read_bytes(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_line(path: str) -> str:
    return os.fsdecode(read_bytes(path) or b"").strip()


def read_json(path: str) -> Any:
    """None if the file is missing; ValueError if it is damaged."""
    data = read_bytes(path)
    return None if data is None else fastjson.loads(data)


def make_folder(path: str) -> None:
    if not os.path.isdir(path):
        make_folder(os.path.dirname(path))
        os.makedirs(path, mode=0o700, exist_ok=True)


def _open_private(path: str, flags: int) -> int:
    make_folder(os.path.dirname(path))
    return os.open(path, flags, 0o600)


def write_bytes(path: str, data: bytes, *, durable: bool = False) -> None:
    """Readers see the old content or the new, never a part."""
    partial = f"{path}.{unique_id()}.partial"
    try:
        with open(partial, "wb", opener=_open_private) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError:
        remove(partial)
        raise


def replace_keeping_mode(path: str, data: bytes) -> None:
    """Replace a file that is the person's: through a link to it, and with its permissions."""
    target = os.path.realpath(path)
    mode = os.stat(target).st_mode if os.path.exists(target) else 0o644
    write_bytes(target, data)
    os.chmod(target, mode)


def write_json(path: str, value: object, *, durable: bool = False) -> None:
    write_bytes(path, fastjson.dumps(value), durable=durable)


def _lines(records: Iterable[object]) -> bytes:
    # The leading line break keeps a record apart from one that a full disk cut short.
    return b"".join(b"\n" + fastjson.dumps(record) for record in records)


def append_record(path: str, *records: object) -> None:
    with open(path, "ab", opener=_open_private) as file:
        file.write(_lines(records))


def write_records(path: str, records: Iterable[object]) -> None:
    write_bytes(path, _lines(records))


def read_records(path: str) -> list[Any]:
    return parse_records((read_bytes(path) or b"").split(b"\n")[1:])


def parse_records(lines: list[bytes]) -> list[Any]:
    records = []
    for line in filter(bytes.strip, lines):
        try:
            records.append(fastjson.loads(line))
        except ValueError:
            continue  # Cut short; the hook that was writing it has told the person.
    return records


def claim(path: str) -> bool:
    """Create an empty marker. Of several processes that try, exactly one gets True."""
    try:
        open(path, "xb", opener=_open_private).close()
    except FileExistsError:
        return False
    return True


def remove(path: str) -> bool:
    try:
        os.unlink(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def remove_folder(path: str) -> None:
    """Remove a flat folder of ours."""
    for name in names_in(path):
        remove(os.path.join(path, name))
    try:
        os.rmdir(path)
    except OSError:
        return  # Already gone, or a parallel hook has just written into it.


def remove_older(folder: str, seconds: float) -> None:
    for path in (os.path.join(folder, name) for name in names_in(folder)):
        try:
            if time.time() - os.lstat(path).st_mtime > seconds:
                os.unlink(path)
        except FileNotFoundError:
            continue  # A parallel hook has removed it.


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def modified_at(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except (FileNotFoundError, NotADirectoryError):
        return 0.0
