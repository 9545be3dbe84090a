"""`require`: text that must be present."""

from __future__ import annotations

from genes.checks import fields
from genes.checks.actions import Action, text_of
from genes.checks.document import Check, Document, Finding, Outcome, unreadable
from genes.checks.matchers.base import FILE_OPTIONS, Matcher, Part


class Require(Matcher):
    reference = """require: regexes that must ALL be present; hits when one is missing.
{"languages":["dockerfile"],"when":["^CMD "],"require":["^USER "]}"""
    phrase = "the lack of {}"
    options = (*FILE_OPTIONS, "on", "within")
    is_quick = True

    def read(self, value: object) -> list[str]:
        return fields.regexes(value)

    def compile(self, part: Part) -> Check:
        from genes.checks.literals import proof_of

        proofs = ["" if "within" in part else proof_of(regex) for regex in part["require"]]
        return {"require": part["require"], "proofs": proofs}

    def decide_quickly(self, check: Check, action: Action) -> Outcome | None:
        text = text_of(action)
        if "cells" in check or unreadable(text):
            return None
        framed = f"\0\n{text}\n"
        return ([], 0) if all(proof and proof in framed for proof in check["proofs"]) else None

    def findings(self, check: Check, document: Document) -> list[Finding]:
        from genes.checks.regexes import contains

        if not document.text.strip():
            return []
        absent = [regex for regex in check["require"] if not contains(regex, check, document)]
        return [(0, regex, f"nothing matches the required {regex}") for regex in absent]


MATCHERS = [Require("require")]
