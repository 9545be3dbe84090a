"""What the browser tests share."""

from learning import approvals
from tests.support.tree import banned_call

PHONE = {"width": 375, "height": 720}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def centre(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def earned_guard(tree, name):
    gene = tree.teach_through_agent(tree.cast.teacher, banned_call(name))
    return tree.press(tree.cast.teacher, gene, "right")


def approval_url(gene):
    return f"/inbox/approvals/{approvals.open_approval(gene).pk}/"
