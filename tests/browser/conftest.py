import os

import pytest
from in_browser import CHROMIUM, launch
from playwright.sync_api import sync_playwright

MS_TO_WAIT = 90_000  # other tests may fill the cores meanwhile


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None and not os.environ.get("POSONLY_TEST_BROWSER"):
        pytest.skip("these tests need Chromium")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def context(browser):
    """A fresh profile. No page may raise an error, or ask anything of another machine."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(MS_TO_WAIT)
        errors, addresses = [], []
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("request", lambda request: addresses.append(request.url))
        yield context
    assert errors == []
    assert all(address.startswith(("http://127.0.0.1:", "file:")) for address in addresses)
