"""`name_must_match` and `name_must_not_match`: what a new file may be called."""

from collections.abc import Iterator

from genes.checks import fields, literals
from genes.checks.document import Check, Document, Finding
from genes.checks.haystack import Needs
from genes.checks.matchers.base import Matcher, Part, Problem, quoted
from genes.checks.regexes import value_matches
from genes.checks.shell.effects import effects_of
from genes.checks.shell.line import Line
from genes.checks.shell.parser import Invocation
from genes.checks.trigger import selects


class Name(Matcher):
    reference = """name_must_match, name_must_not_match: one regex on a new file's name, without its
  folder.
{"paths":["models/**/*.sql"],"name_must_match":"^(stg|dim)_"}"""
    parses_commands = True

    def read(self, value: object) -> str:
        return fields.regex(value)

    def describe(self, part: Part) -> str:
        verb = "does not match" if self.key == "name_must_match" else "matches"
        return f"a new file whose name {verb} {quoted(part[self.key])}"

    def action_types(self, part: Part) -> list[str]:
        is_ban = self.key == "name_must_not_match" and "before" not in part
        return ["write", "command"] if is_ban else ["write"]

    def compile(self, part: Part) -> Check:
        return {self.key: part[self.key], "reads_no_text": True}

    def needs(self, action_type: str, check: Check) -> Needs:
        if action_type == "command":
            return [literals.regex_needs(check[self.key])]
        return super().needs(action_type, check)

    def findings(self, check: Check, document: Document) -> list[Finding]:
        return self._misnamed(check, document.path)

    def in_program(self, check: Check, invocation: Invocation, line: Line) -> Iterator[Problem]:
        for _, effect in effects_of(invocation, line):
            if effect.change == "create" and selects(check["files"], path := effect.path):
                yield from ((path, detail) for _, _, detail in self._misnamed(check, path))

    def _misnamed(self, check: Check, path: str) -> list[Finding]:
        name, regex = path.rpartition("/")[2], check[self.key]
        wanted = self.key == "name_must_match"
        if value_matches(regex, check, name.encode(errors="replace").decode()) == wanted:
            return []
        return [(0, name, f"the name must {'' if wanted else 'not '}match {regex}")]


MATCHERS = [Name("name_must_match"), Name("name_must_not_match")]
