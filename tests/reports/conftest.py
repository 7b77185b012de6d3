import pytest
from playwright.sync_api import sync_playwright

from specjudge.browser.install import find_browser
from specjudge.cli.report_files import write_html
from specjudge.config import Config


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser(playwright.chromium))


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a run's report, or `report.html` as it is. It may load nothing else, and log nothing."""
    pages, complaints, path = [], [], tmp_path / "report.html"

    def open_report(run=None, fragment="", **options):
        if run:
            write_html(run, Config(root=tmp_path), path)
        pages.append(page := browser.new_page(**options))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda sent: sent.url.startswith((path.as_uri(), "data:")) or complaints.append(sent.url))
        page.goto(path.as_uri() + fragment)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert complaints == []
