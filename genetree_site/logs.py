"""Logs say where something failed, never with which words."""

import logging
import traceback
from types import TracebackType

from pythonjsonlogger.json import JsonFormatter as BaseJsonFormatter

ExceptionInfo = tuple[type[BaseException] | None, BaseException | None, TracebackType | None]


class TextFormatter(logging.Formatter):
    def formatException(self, ei: ExceptionInfo) -> str:
        """Types and places only: an exception's message can quote a person or hold a secret."""
        parts: list[str] = []
        error = ei[1]
        while error and len(parts) < 5:
            frames = "".join(traceback.format_tb(error.__traceback__))
            parts.append(f"{frames}{type(error).__module__}.{type(error).__qualname__}")
            error = error.__cause__
        return "\ncaused by\n".join(parts)


class JsonFormatter(BaseJsonFormatter):
    formatException = TextFormatter.formatException
