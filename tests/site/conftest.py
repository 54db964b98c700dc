import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def browser():
    found = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    assert found, "These tests need Chromium or Chrome on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def page(browser):
    """A tab that can reach loopback only, and notes in `trouble` whatever goes wrong."""
    page = browser.new_page()
    page.trouble = []

    def refuse(route):
        page.trouble.append(f"needs the network: {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith("http://127.0.0.1"), refuse)
    page.on("pageerror", lambda error: page.trouble.append(str(error)))
    page.on("response", lambda answer: answer.status >= 400 and page.trouble.append(answer.url))
    yield page
    page.close()
