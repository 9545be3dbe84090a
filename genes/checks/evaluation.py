"""Applies one check to one action. Each matcher's module is imported when first needed."""

from __future__ import annotations

from genes.checks import sizes
from genes.checks.actions import Action, Command, Write, text_of
from genes.checks.introduced import judge
from genes.checks.source import Finding, Outcome, Source, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.checks.source import Check


class Subject:
    """An action whose texts are parsed once for all of its checks."""

    def __init__(self, action: Action) -> None:
        self.action = action
        path = action.path if isinstance(action, Write) else ""
        self.now = Source(text_of(action) or "", path, action.type)
        self.before = None
        if isinstance(action, Write) and action.before is not None:
            self.before = Source(action.before, action.moved_from or path)
            # A rename can give a script its extension, and the old text is no less code for that.
            self.before.language = self.now.language

    def evaluate(self, check: Check) -> Outcome:
        if check["matcher"] == "compiles":
            from genes.checks.syntax import rule_of, rule_problem

            return rule_problem(rule_of("rule", check["rule"]), check["grammars"]) or ([], 0)
        if isinstance(self.action, Command) and ("commands" in check or "files" in check):
            from genes.checks.commands import command_reports

            applies = _applies(check, self.now)
            return (command_reports(check, self.action, self.now) if applies else []), 0
        now, before = _as_read(check, self.now), self.before and _as_read(check, self.before)
        outcome = judge(lambda source: _findings(check, source), now, before)
        reports, old = outcome
        tolerated = check.get("max_matches", 0) if check["matcher"] in ("words", "regex") else 0
        return outcome if len(reports) + old > tolerated else ([], 0)


def _as_read(check: Check, source: Source) -> Source:
    if source.language != "notebook" or "cells" not in check:
        return source
    from genes.checks.notebooks import code_of

    return source.derived(code_of)


def _applies(check: Check, source: Source) -> bool:
    if "when" not in check:
        return True
    from genes.checks.text import contains

    return any(contains(regex, check, source) for regex in check["when"])


def _findings(check: Check, source: Source) -> list[Finding]:
    matcher = check["matcher"]
    if not _applies(check, source):
        return []
    if matcher in sizes.UNITS:
        return sizes.oversize(matcher, check[matcher], source)
    if matcher == "code":
        from genes.checks.tools import run_tool

        return run_tool(check["code"], source)
    if matcher == "require" or matcher.startswith("name_"):
        from genes.checks.text import misnamed, missing

        return missing(check, source) if matcher == "require" else misnamed(check, source.path)
    spans = _spans(check, source)
    if spans and "allow" in check:
        from genes.checks.text import not_allowed

        spans = not_allowed(spans, check, source)
    if matcher == "max_line_length":
        return sizes.describe_long_lines(check[matcher], spans, source)
    return source.findings_at(spans)


def _spans(check: Check, source: Source) -> list[Span]:
    matcher = check["matcher"]
    if matcher == "max_line_length":
        return sizes.long_lines(check[matcher], source)
    if matcher == "calls":
        from genes.checks.calls import call_spans

        return call_spans(check["calls"], source)
    if matcher == "imports":
        from genes.checks.imports import import_spans

        return import_spans(check["imports"], source)
    if matcher in ("pattern", "rule"):
        from genes.checks.syntax import rule_of, rule_spans

        return rule_spans(rule_of(matcher, check[matcher]), source)
    from genes.checks.text import text_spans

    return text_spans(check, source)
