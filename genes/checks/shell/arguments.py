"""Splits a program's words into flags and operands, as the program itself most likely would."""

from genes.checks.shell import programs
from genes.checks.shell.spec import is_flag


class Arguments:
    def __init__(self, program: str, words: list[str]) -> None:
        self.program = program
        self.words = words
        self.operands: list[str] = []
        # Each flag's values. For a flag that we do not know, the next word stands in as one.
        self.flags: dict[str, list[str]] = {}
        # Positions of the operands that could really be the value of such a flag.
        self.doubtful: set[int] = set()
        self.after_dashes: list[str] = []
        # How many words come before the subcommand.
        self.leading = len(words)
        remaining = words[::-1]
        while remaining:
            word = remaining.pop()
            if word == "--":
                self.flags["--"] = []
                self.after_dashes = remaining[::-1]
                self.operands += self.after_dashes
                break
            if is_flag(word):
                self._read_flag(word, remaining)
            else:
                self.leading = min(self.leading, len(words) - len(remaining) - 1)
                self.operands.append(word)

    @property
    def subcommand(self) -> str:
        return self.operands[0] if self.operands else ""

    @property
    def asks_for_help(self) -> bool:
        last = [] if self.after_dashes else self.words[-1:]  # As in `kubectl exec a -- df -h`.
        is_short = self.program in programs.SHORT_HELP and last == ["-h"]
        is_single = self.program in programs.SINGLE_DASH_PROGRAMS and "-help" in self.flags
        return is_short or is_single or "--help" in (*self.flags, *last)

    @property
    def is_dry_run(self) -> bool:
        return self.has("--dry-run") and not {"none", "false"} & set(self.values("--dry-run"))

    def _read_flag(self, word: str, remaining: list[str]) -> None:
        takes_value = programs.value_flags(self.program, self.subcommand)
        flag, equals, value = word.partition("=")
        if not word.startswith("--") and self.program not in programs.SINGLE_DASH_PROGRAMS:
            self.flags.setdefault(flag, []).extend([value] if equals and len(flag) > 2 else [])
            flag, value = self._read_cluster(word, takes_value)
            equals = "=" if value else ""
        values = self.flags.setdefault(flag, [])
        if equals:
            values.append(value)
        elif remaining and flag in takes_value:
            values.append(remaining.pop())
        elif remaining and not is_flag(remaining[-1]) and not self._is_switch(flag):
            values.append(remaining[-1])
            self.doubtful.add(len(self.operands))

    def _read_cluster(self, word: str, takes_value: frozenset[str]) -> tuple[str, str]:
        """Notes each flag of `-abc`, and returns the last with any value attached to it."""
        takes_value |= programs.ATTACHED_FLAGS.get(f"{self.program} {self.subcommand}", frozenset())
        for position, letter in enumerate(word[1:], 2):
            self.flags.setdefault(f"-{letter}", [])
            if f"-{letter}" in takes_value or not word[position : position + 1].isalpha():
                break
        return f"-{letter}", word[position:].removeprefix("=")

    def _is_switch(self, flag: str) -> bool:
        is_known = self.program == "curl" and len(flag) == 2  # All that take a value are listed.
        return is_known or flag in programs.SWITCHES or flag.startswith("--no-")

    def spellings(self, word: str) -> list[str]:
        return programs.spellings(self.program, self.subcommand, word)

    def has(self, *flags: str) -> bool:
        return any(spelling in self.flags for flag in flags for spelling in self.spellings(flag))

    def values(self, *flags: str) -> list[str]:
        names = dict.fromkeys(spelling for flag in flags for spelling in self.spellings(flag))
        return [value for name in names for value in self.flags.get(name, [])]
