"""Runs a check tool's Python in the Monty sandbox."""

import ast
import atexit
import warnings
from functools import cache
from typing import TYPE_CHECKING

from genes.checks import fields
from genes.checks.document import Check, Document, Finding, Unchecked
from genes.checks.matchers.base import FILE_OPTIONS, Matcher

if TYPE_CHECKING:
    from pydantic_monty import Monty, ResourceLimits

LIMITS: "ResourceLimits" = {
    "max_feed_duration_secs": 1,
    "max_memory": 64 << 20,
    "max_total_sleep_secs": 0,
}
MAX_PROBLEMS = 1000
MAX_PRINTED_BYTES = 100_000
MAX_MESSAGE_LENGTH = 300
_SHAPE = "check(action) must return a list of messages or of (line, message) pairs"
# Cut to size inside the sandbox, so that a huge result never reaches this process.
_CALL = f"""
def _brief(problem):
    if isinstance(problem, str):
        problem = (0, problem)
    if not isinstance(problem, (tuple, list)) or len(problem) != 2:
        raise TypeError({_SHAPE!r})
    return (int(problem[0]), str(problem[1])[:{MAX_MESSAGE_LENGTH}])

_problems = check(_action) or []
if not isinstance(_problems, list):
    raise TypeError({_SHAPE!r})
[_brief(problem) for problem in _problems[:{MAX_PROBLEMS + 1}]]
"""


class Tool(Matcher):
    reference = r"""CHECK TOOL (only when no matcher can decide; a project has 8 slots)
code: sandboxed Python that defines check(action); action has "type", "path", "text". Return a list
  of (line, message). Has re, json, csv, tomllib, datetime; no ast, yaml, yield, files or network.
{"paths":["*.txt"],"code":"def check(action):\n rows = action['text'].splitlines()\n return [] if rows == sorted(rows) else [(1, 'sort the lines')]"}"""  # noqa: E501
    phrase = "whatever its Python function reports"
    options = (*FILE_OPTIONS, "on")

    def read(self, value: object) -> str:
        code = fields.string(value)
        try:
            with warnings.catch_warnings(action="ignore"):
                body = ast.parse(code).body
        except SyntaxError as error:
            raise ValueError(f"this is not valid Python: {error}") from None
        except (RecursionError, MemoryError):
            raise ValueError("it is nested too deeply") from None
        if not any(isinstance(node, ast.FunctionDef) and node.name == "check" for node in body):
            raise ValueError("define `def check(action):` and return a list of (line, message)")
        return code

    def findings(self, check: Check, document: Document) -> list[Finding]:
        return _run(check["code"], document)


MATCHERS = [Tool("code")]


@cache
def _pool() -> "Monty":
    from importlib.metadata import files

    from pydantic_monty import Monty

    # Hooks start Python without `site`, where Monty would not find its own program.
    installed = files("pydantic-monty-runtime") or []
    program = next((str(file.locate()) for file in installed if file.stem == "monty"), None)
    pool = Monty(binary_path=program, max_processes=1, request_timeout=4).__enter__()
    atexit.register(pool.__exit__, None, None, None)
    return pool


def _run(code: str, document: Document) -> list[Finding]:
    from pydantic_monty import CollectString, MontyError

    action = {"type": document.kind, "path": document.path, "text": document.text}
    # The names that actions have everywhere else work too.
    action[{"write": "content", "command": "command"}.get(document.kind, "text")] = document.text
    try:
        with _pool().checkout(limits=LIMITS) as session:
            printed = CollectString(MAX_PRINTED_BYTES)
            session.feed_run(code, print_callback=printed)
            problems = session.feed_run(_CALL, inputs={"_action": action}, print_callback=printed)
    except MontyError as error:
        raise Unchecked(f"the check tool failed: {str(error)[:MAX_MESSAGE_LENGTH]}") from None
    if len(problems) > MAX_PROBLEMS:
        raise Unchecked(f"the check tool reported more than {MAX_PROBLEMS:,} problems")
    return [_finding(line, message, document) for line, message in problems]


def _finding(line: int, message: str, document: Document) -> Finding:
    line = line if 0 < line <= len(document.lines) else 0
    # A message often quotes a count or a line number, which an unrelated edit would change.
    return line, document.line(line) or "".join(c for c in message if not c.isdigit()), message
