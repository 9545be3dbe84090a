"""A command line in its checkout: every program that it would start, package scripts included."""

from __future__ import annotations

from genes.checks.actions import Command, tidy_path
from genes.checks.checkout import Checkout, checkout_of
from genes.checks.document import Subject, Unchecked
from genes.checks.places import place
from genes.checks.shell.parser import Invocation, State, joined, read_script
from genes.checks.shell.programs import SCRIPT_RUNNERS
from genes.checks.shell.words import UNKNOWN

MAX_SCRIPTS = 200


class Line:
    def __init__(self, subject: Subject) -> None:
        assert isinstance(subject.action, Command)
        self.command = subject.action
        self.checkout = checkout_of(self.command.context)
        self.invocations: list[Invocation] = []
        self._scripts: set[tuple[str, str]] = set()
        text = subject.now.text
        if self.command.shell == "powershell":
            from genes.checks.shell.powershell import as_bash

            text = as_bash(text)
        self._add(read_script(text, State()))

    def _add(self, invocations: list[Invocation]) -> None:
        for invocation in invocations:
            self.invocations.append(invocation)
            if invocation.program in SCRIPT_RUNNERS and self.checkout.knows_files:
                self._add_scripts(invocation)

    def _add_scripts(self, invocation: Invocation) -> None:
        from genes.checks.shell.packages import scripts_run_by

        folder = self.place(".", invocation.cwd)
        found = [] if folder is None else scripts_run_by(invocation, folder, self.checkout)
        for package, script in found:
            if invocation.typed is not invocation and (package, script) in self._scripts:
                continue
            self._scripts.add((package, script))
            if len(self._scripts) > MAX_SCRIPTS:
                raise Unchecked(f"it runs more than {MAX_SCRIPTS} package scripts")
            state = State()
            state.cwd = (
                "../" * len(self.command.cwd.split("/") if self.command.cwd else []) + package
            )
            state.cwd, state.passed = state.cwd or ".", invocation.passed
            state.via = (*invocation.via, f"{invocation.program} run")
            inner = read_script(script, state)
            for each in inner:
                each.typed = invocation.typed
            self._add(inner)

    def place(self, path: str, cwd: str) -> str | None:
        """Where a path lies, seen from a folder that `cd` has reached."""
        path = joined(cwd, path)
        if path.startswith(UNKNOWN):
            return None
        return place(path.replace(UNKNOWN, "…"), self.command.context.root, self.command.cwd)

    def before(self, invocation: Invocation) -> list[Invocation]:
        return self.invocations[: self.invocations.index(invocation)]

    def work_tree(self, invocation: Invocation) -> Checkout | None:
        """None if the program works in some other repository."""
        if UNKNOWN in invocation.folder:
            raise Unchecked("the folder that it runs in is known only at run time")
        return self.checkout.work_tree_at(
            tidy_path(joined(self.command.cwd or ".", invocation.folder))
        )
