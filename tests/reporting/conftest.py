from contextlib import contextmanager

import pytest
from support import program


@pytest.fixture(scope="module")
def visit():
    """Opens a page in one Chromium for the whole module. It must raise no error, and ask for no other address."""
    from playwright.sync_api import sync_playwright

    @contextmanager
    def opened(path, fragment="", **settings):
        problems, requests = [], set()
        with browser.new_context(offline=True, **settings) as context:
            page = context.new_page()
            page.on("pageerror", lambda error: problems.append(error))
            page.on("console", lambda message: problems.append(message.text))
            page.on("request", lambda request: requests.add(request.url.partition("#")[0]))
            page.goto(path.as_uri() + fragment)
            yield page
        assert (problems, requests) == ([], {path.as_uri()})

    chromium = program("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield opened
