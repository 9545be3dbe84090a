"""Runs checks in a separate process, which ends itself when one takes too long.

ast-grep holds the GIL and cannot be interrupted, and a native parser can crash. In a worker
either costs one unchecked guard, and never a hook or a web thread.
"""

from __future__ import annotations

import atexit
import marshal
import os
import sys
import time

from genes.checks import actions
from genes.checks.actions import Action, ChangeSet
from genes.checks.context import Context
from genes.checks.document import ACTION_SECONDS, Subject, Unchecked
from learning.errors import GeneTreeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen
    from typing import IO, Any

    from genes.checks.document import Check, Outcome

CHECK_CPU_SECONDS = 2
MAX_IDLE_WORKERS = 4
WORKERS = min(os.cpu_count() or 1, MAX_IDLE_WORKERS)
TOO_SLOW = "the check was too slow, or its parser crashed"
# With backtraces on, each rule that a grammar refuses would cost a tenth of a second.
_NO_BACKTRACES = {"RUST_LIB_BACKTRACE": "0"}
_BOOT = (
    "import sys; sys.path[:] = sys.argv[1:]; from genes.checks.isolation import serve;"
    "serve(sys.stdin.buffer, sys.stdout.buffer)"
)


class Worker:
    requests: IO[bytes]
    answers: IO[bytes]

    def __init__(self) -> None:
        self.process: Popen[bytes] | None = None
        # Forking saves a hook an interpreter's start, but is safe only where no thread can exist.
        if hasattr(os, "fork") and "threading" not in sys.modules:
            self._fork()
        else:
            self._spawn()

    def _fork(self) -> None:
        child_reads, we_write = os.pipe()
        we_read, child_writes = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                _keep_only(child_reads, child_writes)
                serve(os.fdopen(0, "rb"), os.fdopen(1, "wb"))
            finally:
                os._exit(0)
        os.close(child_reads)
        os.close(child_writes)
        self.requests, self.answers = os.fdopen(we_write, "wb"), os.fdopen(we_read, "rb")

    def _spawn(self) -> None:
        from subprocess import DEVNULL, PIPE, Popen

        # The working directory is someone's checkout, whose files must not be imported.
        package_root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        paths = [path for path in sys.path if os.path.isabs(path) and path != os.getcwd()]
        command = [sys.executable, "-I", "-S", "-c", _BOOT, *paths, package_root]
        self.process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        assert self.process.stdin
        assert self.process.stdout
        self.requests, self.answers = self.process.stdin, self.process.stdout

    def run(self, checks: list[Check], action: object, seconds: float) -> list[Outcome]:
        """Returns fewer outcomes than checks if the worker died on the next one."""
        outcomes: list[Outcome] = []
        try:
            _send(self.requests, (checks, action, seconds, CHECK_CPU_SECONDS))
            for _ in checks:
                outcomes.append(marshal.loads(_receive(self.answers)))
        except (EOFError, OSError, ValueError):
            self.close()
        return outcomes

    def is_gone(self) -> bool:
        return self.process is not None and self.process.poll() is not None

    def close(self) -> None:
        from contextlib import suppress

        for pipe in self.requests, self.answers:
            with suppress(OSError):
                pipe.close()
        if self.process:
            self.process.kill()
            self.process.wait()
        else:
            with suppress(ChildProcessError):
                os.waitpid(self.pid, 0)


# By process id, since a forked child must not talk to its parent's workers.
_idle: dict[int, list[Worker]] = {}


@atexit.register
def _close_idle_workers() -> None:
    for worker in _idle.pop(os.getpid(), []):
        worker.close()


def run_here(checks: list[Check], action: Action) -> list[Outcome]:
    """For a forked process that can be spared: past a limit on time, it ends."""
    import _signal  # type: ignore[import-not-found]

    os.environ.update(_NO_BACKTRACES)
    _signal.setitimer(_signal.ITIMER_REAL, ACTION_SECONDS)
    subject = Subject(_unpacked(*_packed(action, checks)))
    outcomes = [_evaluate(subject, check, CHECK_CPU_SECONDS) for check in checks]
    _signal.setitimer(_signal.ITIMER_REAL, 0)
    return outcomes


def run_isolated(checks: list[Check], action: Action) -> list[Outcome]:
    """One outcome for each check, in order."""
    deadline = time.monotonic() + ACTION_SECONDS
    packed = _packed(action, checks)
    idle = _idle.setdefault(os.getpid(), [])
    outcomes: list[Outcome] = []
    reason = f"the guards needed more than {ACTION_SECONDS} s together"
    while len(outcomes) < len(checks) and (seconds := deadline - time.monotonic()) > 0:
        try:
            worker = _take(idle)
        except OSError as error:
            reason = f"no process could be started for the check: {error}"
            break
        outcomes += worker.run(checks[len(outcomes) :], packed, seconds)
        if len(outcomes) < len(checks):
            outcomes.append(TOO_SLOW)
        elif len(idle) < MAX_IDLE_WORKERS:
            idle.append(worker)
        else:
            worker.close()
    return outcomes + [reason] * (len(checks) - len(outcomes))


def _take(idle: list[Worker]) -> Worker:
    while True:
        try:
            worker = idle.pop()
        except IndexError:
            return Worker()
        if not worker.is_gone():
            return worker
        worker.close()


def _keep_only(reads: int, writes: int) -> None:
    """A worker that held the hook's own output or locks would keep others waiting."""
    os.dup2(reads, 0)
    os.dup2(writes, 1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    os.closerange(3, 1024)


def _packed(action: Action, checks: list[Check]) -> tuple[str, dict[str, Any]]:
    """As plain data. The history is fetched only if one of the checks reads it."""
    context = action.context
    given = context.with_events() if any("history" in each for each in checks) else context.given
    values = vars(action) | {"context": (context.root, None, given)}
    if isinstance(action, ChangeSet):
        values["writes"] = [vars(write) | {"context": None} for write in action.writes]
    return type(action).__name__, values


def _unpacked(name: str, values: dict[str, Any]) -> Action:
    context = {"context": Context(*values["context"])}
    if "writes" in values:
        values["writes"] = [actions.Write(**write | context) for write in values["writes"]]
    action: Action = getattr(actions, name)(**values | context)
    return action


def _send(pipe: IO[bytes], value: object) -> None:
    data = marshal.dumps(value)  # type: ignore[arg-type]
    pipe.write(len(data).to_bytes(8) + data)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    return pipe.read(int.from_bytes(pipe.read(8)))


def serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    """The worker's loop. It ends when its parent closes the pipe or exits."""
    import faulthandler

    os.environ.update(_NO_BACKTRACES)
    while request := _receive(requests):
        checks, packed, seconds, cpu_seconds = marshal.loads(request)
        # Its watchdog is a native thread, so it fires even while the GIL is held.
        faulthandler.dump_traceback_later(seconds, exit=True, file=2)
        subject = Subject(_unpacked(*packed))
        for check in checks:
            _send(answers, _evaluate(subject, check, cpu_seconds))
        faulthandler.cancel_dump_traceback_later()


def _evaluate(subject: Subject, check: Check, cpu_seconds: float) -> Outcome:
    from genes.checks.evaluation import evaluate

    _limit_processor_time(cpu_seconds)
    try:
        if "function" in check:  # Not a guard's, but a caller's own use of a parser.
            module, name = check["function"]
            outcome: Outcome = getattr(__import__(module, fromlist=[name]), name)(subject)
            return outcome
        return evaluate(check, subject)
    except (Unchecked, GeneTreeError) as reason:
        return str(reason)
    except RecursionError:
        return "it is nested too deeply"
    except BaseException as error:  # A Rust panic is no Exception.
        return f"the check failed: {type(error).__name__}: {str(error)[:200]}"
    finally:
        _limit_processor_time(0)


def _limit_processor_time(seconds: float) -> None:
    """Unlike the clock, this does not run out merely because the machine is busy."""
    if sys.platform != "win32":
        import _signal  # `signal` would import `enum`.

        _signal.setitimer(_signal.ITIMER_PROF, seconds)
