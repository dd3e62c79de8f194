import httpx
import pytest

from tests.rig import browser
from watcher.operations import access


@pytest.fixture
def api(home, agent):
    """A client with a token, for an agent that has just started."""
    agent.start()
    headers = {"Authorization": f"Bearer {access.make_token(home)}"}
    with httpx.Client(base_url=f"{agent.url}/api/", headers=headers, trust_env=False, timeout=60) as client:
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
