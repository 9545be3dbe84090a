"""Rules from data work, infrastructure, mobile and prose need no check tool either."""

import pytest

from genes.checks.samples import sample_objections

RULES = {
    "models use ref(), never a schema's table": (
        {"paths": "models/**/*.sql", "regex": r"(?i)\b(from|join)\s+\w+\.\w+", "within": "code"},
        ("models/a.sql", "select 1\nFROM\n  raw.orders"),
        ("models/a.sql", "{# from raw.orders #}\nselect 1 from {{ ref('orders') }}"),
    ),
    "no DELETE without WHERE": (
        {"regex": r"(?i)\bdelete\s+from\b[^;]*", "allow": r"(?i)\bwhere\b", "within": "code"},
        ("a.sql", "delete from a where b;\ndelete from c;"),
        ("a.sql", "-- delete from c;\ndelete from a\nwhere b;"),
    ),
    "no inplace=True": (
        {
            "languages": "python",
            "rule": {"kind": "keyword_argument", "regex": r"^inplace\s*=\s*True"},
        },
        ("a.py", "df.drop(a,\n inplace=True)"),
        ("a.py", "inplace = True\ndf.drop(a, inplace=False)"),
    ),
    "splits are seeded": (
        {"calls": "train_test_split", "allow": "random_state"},
        ("a.py", "from sklearn.model_selection import train_test_split as s\ns(x)"),
        ("a.py", "train_test_split(x,\n random_state=1)"),
    ),
    "notebooks hold no output": (
        {"paths": "*.ipynb", "regex": r'"outputs":\s*\[\s*\{'},
        ("a.ipynb", '{"cells": [{"outputs": [\n {"text": "1"}]}]}'),
        ("a.ipynb", '{"cells": [{"outputs": []}]}'),
    ),
    "base images are pinned": (
        {"languages": "dockerfile", "regex": r"(?i)^FROM\s+[^\s:@]+(:latest)?(\s|$)"},
        ("api.Dockerfile", "FROM python AS build"),
        ("Dockerfile", "# FROM python\nFROM python:3.12"),
    ),
    "every bucket has tags": (
        {
            "languages": "terraform",
            "rule": {
                "kind": "block",
                "regex": '^resource "aws_s3_bucket"',
                "not": {"has": {"kind": "attribute", "regex": r"^tags\b", "stopBy": "end"}},
            },
        },
        ("a.tf", 'resource "aws_s3_bucket" "a" {\n tags = {}\n}\nresource "aws_s3_bucket" "b" {}'),
        ("a.tf", 'resource "aws_s3_bucket" "a" {\n tags = {}\n}\nresource "aws_vpc" "b" {}'),
    ),
    "deployments set limits": (
        {"languages": "yaml", "when": "^kind: Deployment", "require": r"^\s+limits:"},
        ("a.yml", "kind: Deployment\nspec:\n  # limits:"),
        ("a.yml", "kind: Service"),
    ),
    "no wildcard versions": (
        {"paths": "Cargo.toml", "regex": r'=\s*"\*"', "within": "code"},
        ("a/Cargo.toml", 'serde = "*"'),
        ("Cargo.toml", '# serde = "*"\nserde = "1"'),
    ),
    "no v-html": (
        {"languages": "vue", "words": "v-html", "within": "code"},
        ("A.vue", '<template><p v-html="a"/></template>'),
        ("A.vue", "<!-- v-html -->\n<script>\n// v-html\n</script>"),
    ),
    "no double bang": (
        {"languages": "kotlin", "pattern": "$A!!"},
        ("A.kt", "val a = b!!.c"),
        ("A.kt", 'val a = "b!!" // c!!'),
    ),
    "no forced try": (
        {"languages": "swift", "regex": r"\btry!", "within": "code"},
        ("A.swift", "let a = try! b()"),
        ("A.swift", 'let a = try? b("try!")'),
    ),
    "no setState in screens": (
        {"paths": "lib/screens/", "calls": "setState"},
        ("lib/screens/a.dart", "void a() { setState(() {}); }"),
        ("lib/widgets/a.dart", "void a() { setState(() {}); }"),
    ),
    "one top heading a page": (
        {"languages": "markdown", "regex": "^# ", "max_matches": 1, "within": "prose"},
        ("a.md", "# One\n# Two"),
        ("a.md", "# One\n```sh\n# a comment\n```"),
    ),
}


@pytest.mark.parametrize("rule", RULES)
def test_a_guard_tells_a_mistake_from_its_near_miss(rule):
    definition, *samples = RULES[rule]
    violating, compliant = ([{"type": "write", "path": p, "content": c}] for p, c in samples)
    assert sample_objections(definition, violating, compliant) == []
