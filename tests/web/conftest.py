import pytest

from tests.rig import browser


@pytest.fixture
def api(agent):
    """A client with a token, for an agent that has just started."""
    with agent.start().api() as client:
        yield client


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as running:
        yield running


@pytest.fixture
def page(chromium):
    with browser.tab(chromium) as page:
        yield page


@pytest.fixture
def visit(home, agent, page):
    """Starts the agent and signs in, on the view that is named."""

    def visit(view="Servers"):
        agent.start()
        browser.sign_in(page, home).get_by_role("link", name=view).click()
        page.get_by_role("heading", name=view, exact=True).wait_for()

    return visit
