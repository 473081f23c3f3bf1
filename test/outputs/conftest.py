"""A real browser."""

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser(program):
    quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=quiet)


@pytest.fixture
def opened(browser):
    """Opens a robot's report, and sees that it fetches nothing and logs no error."""
    pages = []

    def report(robot, **how):
        out, page, others = robot.folder / "report.html", browser.new_page(**how), []
        pages.append(page)
        assert robot("report", "--out", out).code == 0
        page.on("request", lambda request: others.append(request.url))
        page.on("console", lambda message: others.append(message.text))
        page.on("pageerror", others.append)
        page.goto(out.as_uri())
        assert others == [out.as_uri()]
        return page

    yield report
    for page in pages:
        page.close()
