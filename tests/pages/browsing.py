"""What the browser tests share."""

from learning import approvals
from tests.support.tree import banned_call

PHONE = {"width": 375, "height": 720}
PHONE_FAULTS = r"""() => {
  const faults = [], shown = (selector) =>
    [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility());
  for (const control of shown("button, .button, select, .tabs a, .side-menu a, .leaf"))
    if (control.offsetHeight < 44) faults.push(`small target: ${control.textContent.trim()}`);
  for (const tabs of shown(".tabs, .side-menu"))
    if (tabs.offsetHeight > 60) faults.push("tabs wrap");
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode, range = new Range();
    if (text.parentElement.closest("pre, code, textarea, .diff")) continue;
    for (const word of text.data.matchAll(/(?<!\S)[\w,.]{2,12}(?!\S)/g)) {
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      const lines = new Set([...range.getClientRects()].filter((r) => r.width).map((r) => r.top));
      if (lines.size > 1) faults.push(`broken word: ${word[0]}`);
    }
  }
  return faults;
}"""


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
