"""The page that `genetree connect` opens, in a real browser."""

from playwright.sync_api import expect

from learning.devices import logins


def test_a_new_project_is_preselected_and_created_and_a_sign_in_can_be_cancelled(cast, visit):
    secret, code = logins.start_login("laptop", named_project="mill")
    page = visit(cast.teacher, f"/connect/{code}/")
    expect(page.locator("option:checked")).to_have_text("Create the project mill")
    page.get_by_role("button", name="Connect", exact=True).dblclick()
    expect(page.get_by_role("heading", name="Teach the first rule")).to_be_visible()
    _, [grant] = logins.claim_login(secret)
    assert grant.project == "mill"

    _, code = logins.start_login("laptop")
    page = visit(cast.teacher, f"/connect/{code}/")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Nothing was connected")).to_be_visible()
