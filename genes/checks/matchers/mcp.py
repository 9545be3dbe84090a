"""`mcp`: calls to another server's tools, by name and argument."""

from __future__ import annotations

from genes.checks import fields
from genes.checks.actions import Action, McpCall, name_of
from genes.checks.document import Check, Outcome, Subject, Unchecked, clean_text, excerpt
from genes.checks.globs import name_matches
from genes.checks.matchers.base import Matcher, Part, quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_FILLERS = ("mcp", "server", "plugin", "claude", "ai", "user", "project")


class Mcp(Matcher):
    reference = """OTHER TOOLS
mcp: "server/tool" or "tool", with * and a|b. Or {tool, argument (its name; default: every value),
  must_match / must_not_match: regex}. A missing argument fails must_match.
{"mcp":["github/merge_*",{"tool":"*/query","argument":"sql","must_not_match":"(?i)drop"}]}"""
    options = ()
    is_quick = True

    def read(self, value: object) -> list[Any]:
        return fields.distinct([_read_entry(entry) for entry in fields.listed(value)])

    def describe(self, part: Part) -> str:
        return "; ".join(map(_describe, _entries(part)))

    def describe_place(self, part: Part) -> str:
        return ""

    def action_types(self, part: Part) -> list[str]:
        return ["mcp"]

    def decide_quickly(self, check: Check, action: Action) -> Outcome | None:
        assert isinstance(action, McpCall)
        try:
            if any(len(entry) > 1 and _is_named(entry, action) for entry in _entries(check)):
                return None
            return self.evaluate(check, Subject(action))
        except Unchecked as reason:
            return str(reason)

    def evaluate(self, check: Check, subject: Subject) -> Outcome:
        call = subject.action
        assert isinstance(call, McpCall)
        for entry in _entries(check):
            for detail in _problems(entry, check, call) if _is_named(entry, call) else ():
                return [("", 0, excerpt(clean_text(name_of(call))), detail)], 0
        return [], 0


MATCHERS = [Mcp("mcp")]


def _read_entry(given: object) -> str | dict[str, str]:
    readers = {
        "tool": lambda name: (
            fields.string(name).removeprefix("mcp__").replace("__", "/", 1).lower()
        ),
        "argument": fields.string,
        "must_match": fields.regex,
        "must_not_match": fields.regex,
    }
    entry = fields.read_keys(given if isinstance(given, dict) else {"tool": given}, readers)
    if "tool" not in entry:
        raise ValueError('each entry needs "tool", such as "github/merge_pull_request"')
    if entry.keys() == {"tool", "argument"}:
        raise ValueError('"argument" picks the value for "must_match" or "must_not_match"')
    return entry if len(entry) > 1 else str(entry["tool"])


def _entries(part: Part) -> list[dict[str, str]]:
    return [{"tool": entry} if isinstance(entry, str) else entry for entry in part["mcp"]]


def _describe(entry: dict[str, str]) -> str:
    subject = quoted(entry["argument"]) if "argument" in entry else "an argument"
    verbs = {"must_match": "does not match", "must_not_match": "matches"}
    conditions = [f" when {subject} {verbs[k]} {quoted(entry[k])}" for k in verbs if k in entry]
    return f"calling the MCP tool {quoted(entry['tool'])}{' or'.join(conditions)}"


def _is_named(entry: dict[str, str], call: McpCall) -> bool:
    servers, _, tools = entry["tool"].rpartition("/")
    if not any(name_matches(tool, call.tool.lower()) for tool in tools.split("|")):
        return False
    if not call.server and servers not in ("", "*") and tools == "*":
        raise Unchecked("the host does not say which server the tool belongs to")
    return not (servers and call.server) or any(
        name_matches(server.replace("-", "_"), name)
        for server in servers.split("|")
        for name in _names_of(call.server)
    )


def _names_of(server: str) -> list[str]:
    """Hosts add words of their own, as in `plugin_github_github` and `claude_ai_Slack`."""
    whole = server.lower().replace("-", "_")
    words = [word for word in whole.split("_") if word not in _FILLERS]
    if whole.startswith("plugin_"):  # The plugin's name, then the server's.
        cuts = range(min(len(words), 10))
        return [whole, *("_".join(part) for n in cuts for part in (words[:n], words[n:]))]
    return [whole, "_".join(words)]


def _problems(entry: dict[str, str], check: Check, call: McpCall) -> Iterator[str]:
    if len(entry) == 1:
        yield ""
        return
    from genes.checks.regexes import value_matches

    name = entry.get("argument", "")
    values = list(_values(call.arguments, name.rpartition(".")[2]))
    banned, required = entry.get("must_not_match"), entry.get("must_match")
    if banned and any(value_matches(banned, check, value) for value in values):
        yield f"{name or 'an argument'} must not match {banned}"
    if required and not all(value_matches(required, check, value) for value in values or [""]):
        yield f"{name or 'each argument'} must match {required}"


def _values(value: object, name: str) -> Iterator[str]:
    """Those under the name, at any depth; all of them if it is empty."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _values(inner, "" if key == name else name)
    elif isinstance(value, list):
        for inner in value:
            yield from _values(inner, name)
    elif not name and value is not None:
        yield clean_text(value) if isinstance(value, str) else str(value).lower()
