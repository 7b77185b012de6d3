"""What a verdict says was found, when an element could not be measured or used."""

import pytest

from tests.support.project import Project, check, spec
from tests.support.site import Site
from tests.support.steps import on

PAGE = """<h1>Form</h1><input id=full disabled value=a><input id=fixed readonly>
<button id=off disabled>Off</button><select><option>a</select><a id=slow href=/slow>Slow</a>
<div style="position: relative"><button id=under>Under</button><p style="position: absolute; inset: 0; margin: 0"></div>
"""
SOON = "{ timeout: 2000 }"
CASES = {
    "a disabled field": ("await expect(page.locator('#full')).toHaveValue('b');", '"a"'),
    "no field": ("await expect(page.locator('#off')).toHaveValue('b');", "Not an input element"),
    "not enabled": ("await expect(page.locator('#off')).toBeEnabled();", "disabled"),
    "no attribute": ("await expect(page.locator('#off')).toHaveAttribute('title', 'b');", "no such attribute"),
    "disabled": (f"await page.locator('#off').click({SOON});", "disabled"),
    "covered": (f"await page.locator('#under').click({SOON});", "covered by another element"),
    "read-only": (f"await page.locator('#fixed').fill('b', {SOON});", "read-only"),
    "no option": (f"await page.locator('select').selectOption('b', {SOON});", "no such option"),
    "stays": ("await page.locator('#off').waitFor({ state: 'hidden', timeout: 2000 });", "time ran out after 2 s"),
    "a slow page": (f"await page.locator('#slow').click({SOON});", "time ran out after 2 s, while the next page was still loading"),
}  # fmt: skip


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    with Site({"/": PAGE}) as site:
        site.routes["/slow"] = lambda _: site.closing.wait(6) or "<h1>Late</h1>"
        end = "await expect(page.locator('h1')).toBeVisible();"
        source = spec(*(check(title, on("/", line, end)) for title, (line, _) in CASES.items()))
        return Project(tmp_path_factory.mktemp("misses"), site.url, specs={"a": source}).nightly()


@pytest.mark.parametrize("title", CASES)
def test_what_was_found(outcome, title):
    assert outcome.checks[title]["observations"][0]["actual"] == CASES[title][1]
