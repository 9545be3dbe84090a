"""A command line in its checkout: every program that it would start, package scripts included."""

from __future__ import annotations

from genes.checks.actions import Command, tidy_path
from genes.checks.branches import git_folder
from genes.checks.checkout import Checkout, checkout_of
from genes.checks.document import Subject, Unchecked, clean_text
from genes.checks.git_commands import GIT_COMMANDS
from genes.checks.lazy import shlex
from genes.checks.places import place
from genes.checks.shell.parser import Invocation, State, joined, read_script
from genes.checks.shell.programs import SCRIPT_RUNNERS
from genes.checks.shell.words import UNKNOWN

MAX_SCRIPTS = 200
MAX_EARLIER = 200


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
        self._makes_a_repository = False
        root = self.command.context.root
        self._state = State(joined(root, self.command.cwd) if root else "")
        if root:
            self._state.variables["(git rev-parse --show-toplevel)"] = root
        self._add(read_script(text, self._state.copy()))

    def _add(self, invocations: list[Invocation]) -> None:
        for invocation in invocations:
            self.invocations.append(invocation)
            self._makes_a_repository |= invocation.name in ("git init", "git clone", "git worktree")
            if invocation.program in SCRIPT_RUNNERS and self.checkout.knows_files:
                self._add_scripts(invocation)
            elif (
                invocation.program == "git" and invocation.arguments.subcommand not in GIT_COMMANDS
            ):
                self._add_alias(invocation)

    def _add_alias(self, invocation: Invocation) -> None:
        """What an alias stands for counts as typed."""
        state, name = self._state.copy(), invocation.arguments.subcommand
        state.via, state.passed = (*invocation.via, f"git {name}"), invocation.passed
        state.exported, state.piped_in = invocation.settings, invocation.input
        state.upstream = invocation.upstream
        state.move_to(invocation.folder)
        if state.via[-1] not in invocation.via and (script := self._alias_script(invocation)):
            self._add(read_script(script, state))

    def _alias_script(self, invocation: Invocation) -> str:
        """The command that git's settings give for the subcommand, with its arguments."""
        root, arguments = self.command.context.root, invocation.arguments
        settings = self.checkout.settings() if root and git_folder(root) else {}
        alias = clean_text(settings.get(f"alias.{arguments.subcommand.lower()}", ""))
        words = shlex.join(invocation.words[arguments.leading + 1 :])
        command = alias[1:] if alias.startswith("!") else f"git {alias}"
        return alias and command + " " + words.replace(UNKNOWN, "'\"$unknown\"'")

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
            state = self._state.copy()
            depth = len(self.command.cwd.split("/")) if self.command.cwd else 0
            state.move_to("../" * depth + package or ".")
            state.passed = invocation.passed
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
        if invocation not in self.invocations[: MAX_EARLIER + 1]:
            raise Unchecked(f"it depends on more than {MAX_EARLIER} programs before it")
        return self.invocations[: self.invocations.index(invocation)]

    def work_tree(self, invocation: Invocation) -> Checkout | None:
        """None if the program works in some other repository."""
        if UNKNOWN in invocation.folder:
            raise Unchecked("the folder that it runs in is known only at run time")
        folder = tidy_path(joined(self.command.cwd or ".", invocation.folder))
        if self._makes_a_repository and self.checkout.exists(folder) is False:
            return None
        return self.checkout.work_tree_at(folder)
