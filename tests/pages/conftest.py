import pytest

from tests.pages.world import build_world
from tests.support.browser import chromium
from tests.support.tree import TreeDriver

# Pages poll every few seconds, which a test need not wait for.
QUICK_POLLS = """
const wait = window.setTimeout;
window.setTimeout = (work, ms) => wait(work, ms === 2000 || ms === 3000 ? 600 : ms);
"""


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def tree(cast):
    return TreeDriver(cast)


@pytest.fixture
def world(cast, settings):
    settings.ANONYMOUS_REQUESTS_PER_MINUTE = 1_000_000
    return build_world(cast)


@pytest.fixture
def visit(live_server, open_page, cast):
    """`visit(person, path)` opens the path in a browser in which that person is signed in."""

    def open_as(person, path, **options):
        page = open_page(base_url=live_server.url, **options)
        page.add_init_script(QUICK_POLLS)
        if person:
            for name, cookie in person.pages.cookies.items():
                sent = {"name": name, "value": cookie.value, "url": live_server.url}
                page.context.add_cookies([sent])
        page.goto(path)
        return page

    return open_as
