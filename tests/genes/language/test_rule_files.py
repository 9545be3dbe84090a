import pytest

from genes.language.rule_files import front_matter_globs, rules_in

AGENTS = """\
---
description: never mind this
---
# Shop

This file guides agents.
<!-- never show this -->

## Commands
- `make test` - runs the tests

```sh
never run this block
```

| Tool | Use |
|---|---|

## Rules
1. **Always** run the linter, because the pipeline rejects anything that is
   not clean.
2. [x] Match `src/**/*.py` only.

Keep replies short.
Use British spelling.

### Never
- Use pnpm
- Global state
- No secrets in logs

## Python style
- Don't call print.
### Tests
- Don't sleep.

## api/AGENTS.md
- ❌ Uploads are not built yet
- ❌ Use globals

## Reviews
- Keep replies short.
"""


@pytest.mark.parametrize("text", [AGENTS, "\ufeff" + AGENTS.replace("\n", "\r\n")])
def test_each_rule_reads_alone_as_it_did_in_the_file(text):
    assert rules_in(text) == [
        "Always run the linter, because the pipeline rejects anything that is not clean.",
        "Match `src/**/*.py` only.",
        "Keep replies short.",
        "Use British spelling.",
        "Do not use pnpm",
        "Avoid Global state",
        "No secrets in logs",
        "Python: Don't call print.",
        "Python: Don't sleep.",
        "❌ Uploads are not built yet",
        "Do not use globals",
    ]


def test_an_item_that_says_never_or_ask_first_governs_the_items_under_it():
    text = "- **Never:**\n  - use pnpm\n- Ask first:\n\t- adding a package\n- Use tabs"
    assert rules_in(text) == ["Do not use pnpm", "Ask first: adding a package", "Use tabs"]


@pytest.mark.parametrize(
    ("front_matter", "globs"),
    [
        ("globs: *.{ts,tsx}, src/**", ["*.{ts,tsx}", "src/**"]),
        ('globs: ["*.py"]', ["*.py"]),
        ("globs:\n  - '*.py'\n  - '*.pyi'", ["*.py", "*.pyi"]),
        ("globs: *.py\nalwaysApply: true", []),
        ("globs:\nalwaysApply: false", []),
    ],
)
def test_a_cursor_rule_names_its_files(front_matter, globs):
    assert front_matter_globs(f"---\n{front_matter}\n---\nNo eval.") == globs
