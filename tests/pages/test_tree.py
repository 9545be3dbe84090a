import re
from html import unescape

from django.http import QueryDict
from hypothesis import given
from hypothesis import strategies as st

from genes.models import Gene
from genes.views import layout
from tests.support.tree import banned_call, text_rule


def outline(response):
    """The drawn genes as (depth, sentence), read back from the nested lists."""
    depth, found = 0, []
    for tag in re.finditer(r'<ul class="twigs"|</ul>|class="sentence">(.*?)</span>', response.text):
        if tag[1]:
            found.append((depth - 1, unescape(tag[1])))
        else:
            depth = max(depth + (-1 if tag[0] == "</ul>" else 1), 0)
    return found


def test_a_replacement_hangs_under_what_it_replaced_and_old_generations_stay(cast, tree):
    old = tree.teach(cast.teacher, "use ruff, not flake8")
    before = tree.generation()
    new = tree.teach(cast.teacher, "use flake8, not ruff")
    pages = cast.viewer.pages

    assert outline(pages.get("/p/shop/")) == [(0, old.sentence), (1, new.sentence)]
    assert outline(pages.get("/p/shop/?state=in_force")) == [(0, old.sentence), (1, new.sentence)]
    assert outline(pages.get("/p/shop/", {"q": old.label})) == [(0, old.sentence)]
    assert outline(pages.get("/p/shop/?state=ended")) == [(0, old.sentence)]
    then = pages.get(f"/p/shop/?generation={before}")
    assert outline(then) == [(0, old.sentence)]
    assert 'class="leaf on_trial"' in then.text
    assert "1 added, 1 removed" in pages.get(f"/p/shop/generations/compare/?from={before}").text
    assert "No change" in pages.get("/p/shop/generations/compare/?from=1&to=1").text
    assert pages.get("/p/shop/?generation=99").status_code == 404


@st.composite
def forests(draw):
    leaves = {}
    for pk in range(1, draw(st.integers(0, 60))):
        parent = draw(st.sampled_from([None, pk - 1, pk - 1, pk // 2])) or None
        kind, state = (draw(st.sampled_from(names.values)) for names in (Gene.Kind, Gene.State))
        leaves[pk] = layout.Leaf(pk, parent, kind, state, f"rule {pk}", 0, "")
    return leaves


@given(forests())
def test_any_forest_is_drawn_whole_with_balanced_lists_and_parents_first(leaves):
    drawn = set()
    for key in "tools-and-guards", "skills", "schedules", "profile":
        for branch in layout.branches_of(leaves, layout.Query.of(QueryDict(f"branch={key}")), None):
            depth, seen = 0, set()
            for row in branch.rows:
                assert row.leaf.pk not in seen
                assert row.leaf.parent is None or row.leaf.parent in seen
                assert 0 <= depth <= layout.MAX_DEPTH
                seen.add(row.leaf.pk)
                depth += row.opens - len(row.closes)
            assert depth == 0
            drawn |= seen
    assert drawn == set(leaves)


def test_a_large_branch_is_folded_and_paged_but_shows_the_open_gene():
    leaves = {n: layout.Leaf(n, None, "skill", "active", f"rule {n}", 0, "") for n in range(1, 401)}

    def skills(query="", selected=None):
        branches = layout.branches_of(leaves, layout.Query.of(QueryDict(query)), selected)
        return next(branch for branch in branches if branch.key == "skills")

    assert (skills().is_open, len(skills().rows), skills().size) == (False, 25, 400)
    assert skills(selected=3).is_open
    assert skills(selected=3).rows[-1].leaf.pk == 3
    paged = [row.leaf.pk for n in (1, 2, 3) for row in skills(f"branch=skills&page={n}").rows]
    assert paged == list(range(400, 0, -1))


def test_a_poll_costs_no_markup_until_something_changes(cast, tree):
    def poll():
        return cast.viewer.pages.get("/p/shop/", {"seen": seen}, headers={"HX-Target": "tree"})

    seen = re.search(r"seen=([\w-]+)", cast.viewer.pages.get("/p/shop/").text)[1]
    assert poll().status_code == 204
    tree.teach(cast.teacher, "never call exec")
    assert len(outline(poll())) == 1
    assert "<html" not in poll().text


def test_the_project_page_says_what_to_do_until_a_hook_has_called(cast, tree):
    assert "no event has arrived" in cast.teacher.pages.get("/p/shop/").text
    tree.sync(cast.teacher, host="cli")
    assert "genetree doctor" in cast.teacher.pages.get("/p/shop/").text
    tree.sync(cast.teacher)
    tree.teach(cast.teacher, "never call exec")
    page = cast.teacher.pages.get("/p/shop/").text
    assert "genetree doctor" not in page
    assert "on claude" in page
    assert "Generation 0 of 1" in page


def test_the_tree_sorts_by_catches_noise_and_idleness_and_still_shows_no_score(cast, tree):
    idle, useful, noisy = (
        tree.teach_through_agent(cast.teacher, banned_call(name))
        for name in ("open", "exec", "eval")
    )
    for gene in noisy, noisy, useful, useful:
        tree.catch(cast.teacher, gene)
    noisy.hits.filter(pk=noisy.hits.first().pk).update(verdict="false")
    for sort, order in [
        ("catches", [useful, noisy, idle]),
        ("noise", [noisy, useful, idle]),
        ("idle", [idle, noisy, useful]),
    ]:
        page = cast.viewer.pages.get("/p/shop/", {"sort": sort})
        assert outline(page) == [(0, gene.sentence) for gene in order]


def test_the_tree_shows_its_teacher_the_backlog_and_how_to_clear_it(cast, tree):
    waiting = tree.teach(cast.teacher, "write a failing test before you fix a bug")
    tree.teach_through_agent(cast.teacher, text_rule("Keep commits small."))
    page = cast.teacher.pages.get("/p/shop/?state=backlog")
    assert outline(page) == [(0, waiting.sentence)]
    assert "go through GeneTree's backlog" in unescape(page.text)
    assert "Your backlog" not in cast.teammate.pages.get("/p/shop/").text
