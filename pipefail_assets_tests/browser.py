"""A page in Chromium that can reach nothing but this machine."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
PATIENCE_S = 240
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")


@contextmanager
def open_page(allowed):
    """The test fails if the page asks for an address that does not start like this."""
    outbound = []

    def only_allowed(route):
        if route.request.url.startswith(allowed):
            route.continue_()
        else:
            outbound.append(route.request.url)
            route.abort()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_default_timeout(PATIENCE_S * 1000)
        page.route("**/*", only_allowed)
        yield page
        page.unroute_all(behavior="ignoreErrors")
    assert outbound == []
