"""An absence holds on any broken page. None of these pages says in English what is wrong with it."""

import pytest

from tests.support.project import Project, check, spec
from tests.support.site import Site, as_json, redirect
from tests.support.steps import BROKEN, DOUBTED, SITE, SPEC, UNSURE, hidden, on, press, visible

LIST = """<h1>一覧</h1><ul></ul><script>fetch('API', {method: 'METHOD'}).then((answer) => answer.json()).then((rows) =>
  rows.forEach((row) => document.querySelector('ul').append(Object.assign(document.createElement('li'), {innerText: row}))))
  .catch(() => {})</script>"""
FORM = "<h1>ようこそ</h1><form><input name=u><input type=password><button>続ける</button></form>"


def list_from(api, method="GET"):
    return LIST.replace("API", api).replace("METHOD", method)


ROUTES = {
    "/empty": list_from("/api/none"),
    "/api/none": as_json([]),
    "/failing": list_from("/api/failing"),
    "/api/failing": as_json({}, 500),
    "/missing": list_from("/api/missing"),
    "/dropped": list_from("/api/dropped"),
    "/api/dropped": lambda _: None,
    "/by-post": list_from("/api/search", "POST"),
    "/slow": list_from("/api/slow"),
    "/throws": "<h1>一覧</h1><ul></ul><script>render()</script>",
    "/busy": "<h1>一覧</h1><ul aria-busy=true></ul>",
    "/other": "<h1>メンテナンス中</h1><p>しばらくお待ちください</p>",
    "/moved": "<h1>メンテナンス中</h1>",
    "/private": redirect("/entree"),
    "/entree": FORM,
    "/in-place": FORM,
    "/by-script": "<script>location = '/compte?suite=/by-script'</script>",
    "/compte": "<h1>ようこそ</h1><form><input type=email><button>続ける</button></form>",
    "/settings": "<h1>一覧</h1><label>鍵<input type=password></label><label>名<input></label>",
    "/fills-late": "<h1>一覧</h1><input><script>fetch('/api/slow').then(() => { document.querySelector('input').value = '秘' })</script>",
    "/enables-late": "<h1>一覧</h1><button>削除</button><script>fetch('/api/slow').then(() => { document.querySelector('button').className = 'admin' })</script>",
    "/banner": "<h1>一覧</h1><p>お知らせ<button onclick=this.parentNode.remove()>閉じる</button></p>",
    "/swaps": "<h1>一覧</h1><p>お知らせ<button onclick=\"document.body.innerText = '不具合'\">閉じる</button></p>",
    "/routes": "<h1>一覧</h1><button onclick=\"history.pushState(0, '', '/next'); this.innerText = '一覧'\">次</button>",
    "/text": "<h1>一覧</h1><p>Error 500</p>",
}
HERE, NONE = visible("一覧"), "await expect(page.locator('li')).toHaveCount(0);"
COUNTED = "expect(await page.locator('li').count()).toBe(0);"
CASES = {
    "a list that is empty": (on("/empty", HERE, NONE), "pass"),
    "its API answers 500": (on("/failing", HERE, NONE), DOUBTED),
    "its API answers 404": (on("/missing", HERE, NONE), DOUBTED),
    "its API hangs up": (on("/dropped", HERE, NONE), DOUBTED),
    "a count that is read while its API fails": (on("/failing", HERE, COUNTED), DOUBTED),
    "texts that are read while its API fails": (
        on("/failing", HERE, "expect(await page.locator('li').allTextContents()).toEqual([]);"), DOUBTED),
    "an empty element while its API fails": (on("/failing", "await expect(page.locator('ul')).toBeEmpty();"), DOUBTED),
    "the guard blocks its read": (on("/by-post", HERE, NONE), UNSURE),
    "its rows come late": (on("/slow", HERE, NONE), DOUBTED),
    "its script throws": (on("/throws", HERE, NONE), DOUBTED),
    "it stays busy": (on("/busy", HERE, NONE), UNSURE),
    "another page altogether": (on("/other", NONE), SPEC),
    "a page that another test knows": (on("/empty", NONE), "pass"),
    "not the page that another test knows": (on("/moved", NONE), SPEC),
    "that other test": (on("/moved", HERE), BROKEN),
    "sent to a login page": (on("/private", NONE), SITE),
    "a login form in its place": (on("/in-place", NONE), SITE),
    "sent by a script to a form that asks for the name first": (on("/by-script", NONE), SITE),
    "a miss on a login page": (on("/private", HERE), SITE),
    "a password field on the page that it means": (on("/settings", HERE, NONE), "pass"),
    "a field that is filled late": (on("/fills-late", "await expect(page.locator('input')).toHaveValue('');"), DOUBTED),
    "a class that comes late": (
        on("/enables-late", "await expect(page.locator('button')).not.toHaveClass('admin');"), DOUBTED),
    "a banner that it closes": (on("/banner", press("閉じる"), hidden("お知らせ")), "pass"),
    "a page that its step replaces": (on("/swaps", press("閉じる"), hidden("お知らせ")), SPEC),
    "two matches on the next route": (on("/routes", press("次"), "await expect(page).toHaveURL(/next/);", HERE), SPEC),
    "a text is no number": (on("/text", "expect(await page.locator('p').textContent()).toBeGreaterThan(0);"), BROKEN),
}  # fmt: skip


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    with Site(ROUTES) as site:
        site.routes["/api/slow"] = lambda _: site.closing.wait(1.5) or as_json(["行"])
        source = spec(*(check(title, body) for title, (body, _) in CASES.items()))
        project = Project(tmp_path_factory.mktemp("absences"), site.url, 'storage_state = "auth.json"', {"a": source})
        project.sign_in(sid="expired-0123456789")
        return project.nightly()


@pytest.mark.parametrize("title", CASES)
def test_verdict(outcome, title):
    assert outcome.verdict(title) == CASES[title][1], outcome.checks[title]["detail"]


def test_the_doubt_is_named(outcome):
    details = {title: one["detail"] for title, one in outcome.checks.items()}
    assert "/api/failing" in details["its API answers 500"] and "500" in details["its API answers 500"]
    assert 'reads = ["POST /api/search"]' in details["the guard blocks its read"]
    assert "render is not defined" in details["its script throws"]
    assert "also expect something that is there" in details["another page altogether"]
