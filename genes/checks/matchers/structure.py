"""`pattern` and `rule`: code of a given shape, as ast-grep describes it."""

from __future__ import annotations

from genes.checks import fields
from genes.checks.document import Check, Document, Outcome, Span, Subject
from genes.checks.haystack import Needs
from genes.checks.languages import WITH_GRAMMAR, grammars_of
from genes.checks.lazy import re
from genes.checks.matchers.base import Part, SyntaxMatcher
from genes.checks.syntax import rule_problem, rule_spans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.checks.literals import Groups

MAX_RULE_DEPTH = 12
# ast-grep's regexes are Rust's, which has nested classes and more flags and assertions.
_RUST_ONLY = r"\(\?\w*x|\[[^\]]*(?:\[|&&|--|~~)|\\[<>]|\\b\{"


class Structure(SyntaxMatcher):
    supported = WITH_GRAMMAR

    def named_rules(self, part: Part) -> dict[str, dict[str, Any]]:
        raise NotImplementedError

    def problems(self, part: Part) -> list[str]:
        if "languages" not in part:
            return [f'"{self.key}" needs "languages", such as ["python"].']
        return super().problems(part)

    def trial_checks(self, part: Part) -> list[tuple[str, Check]]:
        return [
            (
                f"The {name} does not work for {language}",
                {"matcher": self.key, "config": _config(rule), "grammars": grammars_of(language)},
            )
            for name, rule in self.named_rules(part).items()
            for language in part["languages"]
        ]

    def evaluate(self, check: Check, subject: Subject) -> Outcome:
        if "grammars" in check:
            return rule_problem(check["config"], check["grammars"]) or ([], 0)
        return super().evaluate(check, subject)

    def needs(self, action_type: str, check: Check) -> Needs:
        return [_rule_needs(rule) for rule in self.named_rules(check).values()]

    def spans(self, check: Check, document: Document) -> list[Span]:
        rules = list(self.named_rules(check).values())
        return rule_spans(_config(rules[0] if len(rules) == 1 else {"any": rules}), document)


class Pattern(Structure):
    reference = """pattern: ast-grep patterns, each one complete node; $A = one node, $$$ = any
  number. Needs languages."""
    phrase = "code shaped like {}"

    def read(self, value: object) -> list[str]:
        return fields.strings(value)

    def named_rules(self, part: Part) -> dict[str, dict[str, Any]]:
        return {f"pattern {pattern!r}": {"pattern": pattern} for pattern in part["pattern"]}


class Rule(Structure):
    reference = """rule: an ast-grep rule object (kind, pattern, regex, has, inside, not, all, any;
  add "stopBy":"end" to look beyond direct children). Needs languages. calls/imports cover the first
  group of languages, pattern/rule the first two.
{"languages":["typescript"],"rule":{"kind":"enum_declaration"}}"""

    def read(self, value: object) -> dict[str, Any]:
        if not isinstance(value, dict) or not value:
            raise ValueError('expected an ast-grep rule object, such as {"kind": "except_clause"}')
        level: list[Any] = [value]
        for _ in range(MAX_RULE_DEPTH):
            inner = [v for each in level for v in (each.values() if type(each) is dict else each)]
            level = [each for each in inner if isinstance(each, dict | list)]
        if level:
            raise ValueError(f"a rule nests at most {MAX_RULE_DEPTH} deep")
        return value

    def describe(self, part: Part) -> str:
        import json

        return f"code that matches the rule `{json.dumps(part['rule'])}`"

    def named_rules(self, part: Part) -> dict[str, dict[str, Any]]:
        return {"rule": part["rule"]}


MATCHERS = [Pattern("pattern"), Rule("rule")]


def _config(rule: dict[str, Any]) -> dict[str, Any]:
    return rule if "rule" in rule else {"rule": rule}


def _pattern_needs(pattern: str) -> Groups:
    """The names in an ast-grep pattern, leaving out metavariables, strings and comments."""
    from genes.checks.literals import whole_words

    code = re.split(r"""["'`#]|//|/\*|--""", pattern)[0]
    names = re.findall(r"(?<![\w$])[A-Za-z_]\w*", code)
    return [group for name in names for group in whole_words(name)]


def _rule_needs(rule: dict[str, Any]) -> Groups:
    from genes.checks.literals import one_of, regex_needs

    groups = _pattern_needs(rule["pattern"]) if isinstance(rule.get("pattern"), str) else []
    if isinstance(rule.get("regex"), str) and not re.search(_RUST_ONLY, rule["regex"]):
        groups += regex_needs(rule["regex"])
    related = [rule.get(key) for key in ("has", "inside", "follows", "precedes", "rule")]
    for part in related + _listed(rule.get("all")):
        groups += _rule_needs(part) if isinstance(part, dict) else []
    choices = [part for part in _listed(rule.get("any")) if isinstance(part, dict)]
    return groups + one_of([_rule_needs(part) for part in choices])


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
