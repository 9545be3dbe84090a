"""Playwright on the system's Chromium."""

import shutil
from contextlib import ExitStack, contextmanager

import pytest

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    executable = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    assert executable, "The browser tests need Chromium on PATH (Debian: apt install chromium)."
    expect.set_options(timeout=30_000)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop in this thread, which Django takes for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_page(browser):
    """`open_page(url, **context_options)` gives a page with its own cookies.

    A script error or a breach of the content security policy on any such page fails the test.
    """
    faults = []

    def note(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with ExitStack() as stack:

        def open_(url=None, **options):
            options.setdefault("viewport", {"width": 1360, "height": 900})
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("console", note)
            if url:
                page.goto(url)
            return page

        yield open_
    assert faults == []
