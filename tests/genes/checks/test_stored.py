"""Guards that were accepted before there were limits on their parts, globs and regexes."""

from unittest.mock import patch

import pytest

from genes.checks import limits
from genes.checks.definition import DefinitionError, validate_definition
from tests.support.tree import banned_call, write

STORED = {
    "parts": {"any": [{"calls": ["exec"], "paths": [f"{n}/**"]} for n in range(51)]},
    "globs": {"calls": ["exec"], "paths": [f"{n}{{,{{1..199}}}}/**" for n in range(11)]},
    "regexes": {"regex": ["^exec", *(rf"\pL{{100}}{n}" for n in range(5))]},
}


@pytest.mark.parametrize("definition", STORED.values(), ids=STORED)
def test_a_stored_guard_past_a_newer_limit_is_enforced_and_shown(cast, tree, definition):
    with pytest.raises(DefinitionError):
        validate_definition(definition)
    sample = write("exec(a)") | {"path": "1/a.py"}
    draft = banned_call("exec") | {"definition": definition, "violating": [sample]}
    with patch.object(limits, "require_within_limits"):
        gene = tree.teach_through_agent(cast.teacher, draft)
    answer = cast.teacher.agent.post("checks", sample).json()
    assert ([hit["gene"] for hit in answer["hits"]], answer["unchecked"]) == ([gene.pk], {})
    node = cast.teacher.pages.get(gene.get_absolute_url()).text
    assert ("Catches " in node, "Try it on your own example" in node) == (True, True)
    assert cast.teacher.pages.get(f"{gene.get_absolute_url()}edit/").status_code == 200


def test_the_page_of_a_guard_that_has_no_room_for_its_suggested_edit_opens(cast, tree):
    definition = {"calls": ["exec"], "exclude": ["a" * 19_950]}
    gene = tree.teach_through_agent(cast.teacher, banned_call("exec") | {"definition": definition})
    hit = tree.catch(cast.teacher, gene)
    cast.teacher.pages.post(f"/p/shop/hits/{hit.pk}/", {"verdict": "false"})
    assert cast.teacher.pages.get(gene.get_absolute_url()).status_code == 200
    refusal = cast.teacher.pages.post(f"/p/shop/hits/{hit.pk}/", {"exempt": "file"})
    assert "at most 20,000 characters" in refusal.text
