import pytest

pytestmark = pytest.mark.django_db

COMMIT = {"type": "command", "command": "git commit -m x"}
VIOLATING = [
    COMMIT | {"context": {"branch": "main"}},
    {"type": "read", "path": ".env"},
    {"type": "mcp", "server": "db", "tool": "drop", "arguments": {"table": "a"}},
    {"type": "fetch", "url": "https://paste.example/a"},
    {"type": "change", "files": ["a.py"], "context": {"history": [{"edited": "a.py"}]}},
]
PARTS = [
    {"commands": "git commit", "branch": "main"},
    {"protect": ".env", "against": "read"},
    {"mcp": "db/drop"},
    {"fetch": "paste.example"},
    {"run_first": "pytest", "before": "turn_end"},
]


def test_every_type_of_action_is_checked_with_its_context(cast, tree):
    definition = {"any": PARTS, "strength": "ask"}
    draft = {"kind": "guard", "sentence": "Ask first.", "definition": definition}
    gene = tree.teach_through_agent(cast.teacher, draft | {"violating": VIOLATING})
    for action in VIOLATING:
        (hit,) = cast.teacher.agent.post("checks", action).json()["hits"]
        assert (hit["gene"], hit["strength"]) == (gene.pk, "ask")
    answer = cast.teacher.agent.post("checks", COMMIT).json()
    assert (answer["hits"], "the branch" in answer["unchecked"][str(gene.pk)]) == ([], True)
    refusal = cast.teacher.agent.post("checks", COMMIT | {"context": {"brnach": "main"}})
    assert (refusal.status_code, "Its keys are" in refusal.json()["detail"]) == (422, True)
