"""Waits for calls, downloads and tabs; dialogs; and requests that a test makes fail."""

from tests.parity.table import DONE, SEEN, SOON, Row, on_click, only_if
from tests.support.site import Answer, as_json

API = {"api": as_json({}), "other": as_json({})}
FILE = Answer("a,b", headers={"Content-Disposition": "attachment; filename=orders.csv"}, type="text/csv")
TERMS = "<a id=it href=terms target=_blank>Terms</a>"
TABS = {"terms": "<h2>Terms</h2>", "privacy": "<h2>Privacy</h2>"}
WITHIN = f"{{ timeout: {SOON} }}"
WRITES = "safe-interaction"


def calls(code, **answers):
    return {"": on_click(code), **API, **answers}


def waits(name, wait, healthy, broken, **more):
    body = f"const waiting = page.{wait}, {WITHIN}); await it.click(); await waiting; {SEEN}"
    return Row(name, body, healthy, broken, **more)


def asks(name, listener, condition, **more):
    return Row(name, f"{listener} await it.click(); {DONE}", *only_if(condition, on_click("$IF && done()")), **more)


def aborts(name, routing, condition, **more):
    """In the condition, `gets(path)` says whether a request was answered."""
    page = on_click(
        "const gets = (path, method) => fetch(path, { method }).then(() => true, () => false); $IF && done()"
    )
    healthy, broken = ({"": html, **API} for html in only_if(condition, page))
    return Row(name, f"{routing} await it.click(); {DONE}", healthy, broken, **more)


ABORT = "await page.route('**/api', route => route.abort());"

ROWS = [
    waits("waitForResponse: a glob", "waitForResponse('**/api'", calls("fetch('api')"), calls("fetch('other')")),
    waits("waitForResponse: a pattern", "waitForResponse(/api\\?page=\\d/", calls("fetch('api?page=2')"), calls("fetch('api')")),
    waits("waitForResponse.status", "waitForResponse(r => r.url().includes('/api') && r.status() === 201",
          calls("fetch('api')", api=as_json({}, 201)), calls("fetch('api')")),
    waits("waitForResponse.ok", "waitForResponse(r => r.url().endsWith('/api') && r.ok()",
          calls("fetch('api')"), calls("fetch('api')", api=as_json({}, 409))),
    waits("waitForResponse.method", "waitForResponse(r => r.url().includes('/api') && r.request().method() === 'POST'",
          calls("fetch('api', { method: 'POST' })"), calls("fetch('api')"), policy=WRITES),
    Row("waitForResponse: an earlier one doesn't count",
        f"await it.click(); {DONE} await Promise.all([page.waitForResponse('**/api', {WITHIN}), it.click()]); {SEEN}",
        calls("await fetch('api'); done()"), calls("it.onclick = null; await fetch('api'); done()")),
    waits("waitForRequest", "waitForRequest('**/api'", calls("fetch('api')"), calls("fetch('other')")),
    waits("waitForRequest.method", "waitForRequest(r => r.url().includes('/api') && r.method() === 'HEAD'",
          calls("fetch('api', { method: 'HEAD' })"), calls("fetch('api')")),
    waits("waitForEvent.download", "waitForEvent('download'",
          {"": "<a id=it href=orders>Export</a>", "orders": FILE}, {"": "<a id=it href=orders>Export</a>", "orders": "a,b"}),

    Row("waitForEvent.popup",
        f"const opening = page.waitForEvent('popup', {WITHIN}); await it.click(); const popup = await opening;"
        "await expect(popup.locator('h2')).toHaveText('Terms'); await expect(it).toBeVisible();",
        {"": TERMS, **TABS}, ({"": TERMS.replace("_blank", "_self"), **TABS}, {"": TERMS, "terms": "<h2>Privacy</h2>"})),
    Row("waitForEvent.popup: a second one",
        f"for (const link of ['#it', '#more']) {{ const opening = page.waitForEvent('popup', {WITHIN});"
        "await page.locator(link).click(); await expect((await opening).locator('h2')).toBeVisible(); }",
        {"": TERMS + "<a id=more href=privacy target=_blank>Privacy</a>", **TABS}, {"": TERMS + "<a id=more href=#>Privacy</a>", **TABS}),
    Row("waitForEvent.page",
        f"const [tab] = await Promise.all([context.waitForEvent('page', {WITHIN}), it.click()]); await expect(tab).toHaveURL(/terms$/);",
        {"": TERMS, **TABS}, {"": TERMS.replace("_blank", "_self"), **TABS}, fixtures="page, context"),

    asks("dialog.accept", "page.on('dialog', dialog => dialog.accept());", "confirm('One?') && confirm('Two?')", policy=WRITES),
    asks("dialog.accept: with a text", "page.on('dialog', dialog => dialog.accept('Ada'));", "prompt('Name?') === 'Ada'", policy=WRITES),
    asks("dialog.once", "page.once('dialog', dialog => dialog.accept());", "confirm('One?') && !confirm('Two?')", policy=WRITES),
    asks("dialog.dismiss", "page.on('dialog', dialog => dialog.dismiss());", "!confirm('Sure?')"),
    asks("click: a dialog that nobody listens for is dismissed", "", "!confirm('Sure?')"),

    aborts("route.abort", ABORT, "!await gets('api') && !await gets('api') && await gets('other')"),
    aborts("route.abort: a pattern and an error code", "await page.route(/api$/, route => route.abort('timedout'));", "!await gets('api') && await gets('api?page=2')"),
    aborts("route.method", "await page.route('**/api', route => route.request().method() === 'HEAD' ? route.abort() : route.continue());",
           "!await gets('api', 'HEAD') && await gets('api')"),
    aborts("route.times", "await page.route('**/api', route => route.abort(), { times: 2 });", "!await gets('api') && !await gets('api') && await gets('api')"),
    aborts("context.route", ABORT.replace("page.", "context."), "!await gets('api')", fixtures="page, context"),
    aborts("unroute", f"{ABORT} {ABORT.replace('api', 'other')} await page.unroute('**/api');", "await gets('api') && !await gets('other')"),
    aborts("unrouteAll: the context's routes stay", f"{ABORT} await context.route('**/other', route => route.abort()); await page.unrouteAll();",
           "await gets('api') && !await gets('other')", fixtures="page, context"),
]  # fmt: skip
