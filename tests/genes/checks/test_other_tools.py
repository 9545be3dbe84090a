"""Addresses and commands here are data. Nothing is fetched or run."""

import pytest

from genes.checks.actions import Fetch, McpCall
from tests.genes.checks.support import denies, hits, verdict


@pytest.mark.parametrize(
    ("entry", "denied", "passed"),
    [
        (
            "mcp__github__merge_*",
            [("github", "merge_pr"), ("plugin_GitHub_x", "merge_pr"), ("", "merge_pr")],
            [("github", "get_pr"), ("gitlab", "merge_pr")],
        ),
        (
            "prod-db/*",
            [("prod_db", "a"), ("plugin_x_prod-db", "a"), ("prod-db-mcp-server", "a")],
            [("prod-db-copy", "a")],
        ),
        ("db/*", [("claude_ai_DB", "a")], [("dev-db", "a")]),
        ("send|post", [("slack", "post")], [("slack", "poster")]),
        (
            {"tool": "*/query", "argument": "sql", "must_not_match": "(?i)drop"},
            [("db", "query", {"sql": "DROP a"}), ("db", "query", {"all": [{"sql": "drop"}]})],
            [("db", "query", {"sql": "select", "why": "drop"}), ("db", "query", None)],
        ),
        (
            {"tool": "create_pr", "argument": "draft", "must_match": "^true$"},
            [("a", "create_pr", {"draft": False}), ("a", "create_pr", {})],
            [("a", "create_pr", {"draft": True})],
        ),
    ],
)
def test_an_mcp_call_is_judged_by_name_and_argument(entry, denied, passed):
    assert [call for call in denied + passed if hits({"mcp": [entry]}, McpCall(*call))] == denied


def test_a_rule_on_a_whole_server_is_unchecked_where_the_host_names_none():
    assert "which server" in verdict({"mcp": "prod/*"}, McpCall("", "query")).unchecked[1]


@pytest.mark.parametrize(
    ("patterns", "denied", "passed"),
    [
        (
            ["a.example", "b.example/*/settings"],
            ["https://WWW.a.example./x", "http://c.example@a.example:1", "b.example/x/settings"],
            ["https://aa.example", "https://c.example/a.example", "https://b.example/x"],
        ),
        (["!a.example"], ["https://a.example.b.example"], ["https://a.example", "localhost:80"]),
        (["!a.example"], ["b.example"], ["http://app.localhost", "127.0.0.2"]),
    ],
)
def test_a_fetch_is_judged_by_its_address_by_tool_or_command(patterns, denied, passed):
    guard = {"fetch": patterns}
    assert [url for url in denied + passed if hits(guard, Fetch(url))] == denied
    assert [url for url in denied + passed if denies(guard, f"curl -o a.b -sS {url}")] == denied
