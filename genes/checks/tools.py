"""Runs a check tool's Python in the Monty sandbox."""

import atexit
from functools import cache
from importlib.metadata import files

from pydantic_monty import CollectString, Monty, MontyError, ResourceLimits

from genes.checks.source import Finding, Source, Unchecked

LIMITS: ResourceLimits = {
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


@cache
def _pool() -> Monty:
    # Hooks start Python without `site`, where Monty would not find its own program.
    installed = files("pydantic-monty-runtime") or []
    program = next((str(file.locate()) for file in installed if file.stem == "monty"), None)
    pool = Monty(binary_path=program, max_processes=1, request_timeout=4).__enter__()
    atexit.register(pool.__exit__, None, None, None)
    return pool


def run_tool(code: str, source: Source) -> list[Finding]:
    action = {"type": source.kind, "path": source.path, "text": source.text}
    # The names that actions have everywhere else work too.
    action[{"write": "content", "command": "command"}.get(source.kind, "text")] = source.text
    try:
        with _pool().checkout(limits=LIMITS) as session:
            printed = CollectString(MAX_PRINTED_BYTES)
            session.feed_run(code, print_callback=printed)
            problems = session.feed_run(_CALL, inputs={"_action": action}, print_callback=printed)
    except MontyError as error:
        raise Unchecked(f"the check tool failed: {str(error)[:MAX_MESSAGE_LENGTH]}") from None
    if len(problems) > MAX_PROBLEMS:
        raise Unchecked(f"the check tool reported more than {MAX_PROBLEMS:,} problems")
    return [_finding(line, message, source) for line, message in problems]


def _finding(line: int, message: str, source: Source) -> Finding:
    line = line if 0 < line <= len(source.lines) else 0
    # A message often quotes a count or a line number, which an unrelated edit would change.
    return line, source.line(line) or "".join(c for c in message if not c.isdigit()), message
