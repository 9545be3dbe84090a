def test_the_api_page_works_under_the_security_policy_with_nothing_from_elsewhere(
    server, open_page
):
    page = open_page()
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(f"{server.url}/api/v1/docs")
    page.get_by_role("button", name="Authorize").first.click()
    form = page.locator(".modal-ux form").filter(has_text="TokenAuth")
    form.locator("input").fill(server.token)
    form.locator(".authorize").click()
    page.locator(".modal-ux .close-modal").click()
    page.locator('.opblock-get [data-path="/api/v1/me"]').click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    page.locator(".live-responses-table").get_by_text('"admin"').wait_for()
    assert [url for url in fetched if not url.startswith((server.url, "data:"))] == []
