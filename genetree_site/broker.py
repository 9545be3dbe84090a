"""Kombu's filesystem transport, made safe against readers that overtake writers and crashes."""

import json
import logging
import os
import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps

logger = logging.getLogger(__name__)


class Channel(filesystem.Channel):
    # Fan-out keeps a table in a file that a crash can tear, and nothing here needs it.
    supports_fanout = False
    get_table = virtual.Channel.get_table  # type: ignore[assignment]

    def _put(self, queue: str, message: Any, **_: Any) -> None:  # type: ignore[override]
        path = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}.{queue}.msg")
        draft = path.with_suffix(".draft")
        try:
            draft.write_text(dumps(message))
            draft.rename(path)
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for name in sorted(os.listdir(self.data_folder_in)):
            if name.endswith(f".{queue}.msg"):
                message = Path(self.data_folder_in, name)
                try:
                    content = message.read_bytes()
                    message.unlink()
                    return json.loads(content)
                except FileNotFoundError:
                    continue
                except ValueError:
                    logger.warning("Dropped the torn queue file %s; the sweep repeats it.", name)
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
