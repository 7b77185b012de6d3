"""When things are measured, and how long they are waited for."""

from dataclasses import replace

from tests.parity.rows.events import FILE, TABS
from tests.parity.table import (
    BUTTON,
    CHECKBOX,
    DONE,
    FIELD,
    LATE,
    PATIENT,
    SEEN,
    SELECT,
    SOON,
    WORKING_BUTTON,
    Row,
    after,
    answered_after,
    on_click,
    script,
    shown_after,
)  # fmt: skip

WITHIN = f"{{ timeout: {SOON} }}"
# Longer than the timeouts of the default config.
SLOW = SOON + 2000
LATE_CALL = {"api": answered_after(LATE)}
# The page is parsed at once, and loaded when the picture has come.
PICTURE = "<img src=picture>" + script("onload = done")
NOT_LOADED = "expect(await page.locator('#out').textContent()).toBe('idle');"
LOADED = "expect(await page.locator('#out').textContent()).toBe('done');"
NEXT = "<a id=it href=next>Next</a>"


def patient(name, body, healthy, broken, **more):
    return Row(name, body, healthy, broken, config=PATIENT, **more)


def gives_up(method, element, value="", **more):
    body = f"await it.{method}({value}{', ' * bool(value)}{WITHIN}); {SEEN}"
    return patient(f"{method}.timeout", body, element, shown_after(LATE, element), **more)


def late_again(hit):
    """A page that is late from its second visit on. Each test has cookies of its own, so one can tell."""
    return answered_after(LATE * ("seen" in hit.headers.get("cookie", "")), script("document.cookie = 'seen=1'"))(hit)


def loading(milliseconds, page=PICTURE, path=""):
    return {"": NEXT, path: page, "picture": answered_after(milliseconds)}


def before_load(name, step, path=""):
    """The healthy page is still loading when the step ends. The broken one says that it is done too early."""
    return patient(
        name, f"{step} {NOT_LOADED}", loading(LATE, path=path), loading(LATE, PICTURE + script("done()"), path)
    )


def awaits(name, wait, click, **answers):
    body = f"const waiting = page.{wait}, {WITHIN}); await it.click(); await waiting; {SEEN}"
    healthy, broken = (on_click(f"setTimeout(() => {{ {click} }}, {delay})") for delay in (0, LATE))
    return patient(name, body, {"": healthy, **answers}, {"": broken, **answers})


ROWS = [
    *(gives_up(method, BUTTON) for method in ("click", "dblclick", "hover", "focus", "blur", "scrollIntoViewIfNeeded", "waitFor", "textContent")),
    gives_up("fill", FIELD, "'a'"),
    gives_up("clear", FIELD),
    gives_up("pressSequentially", FIELD, "'a'"),
    gives_up("press", FIELD, "'a'"),
    gives_up("check", CHECKBOX),
    gives_up("uncheck", CHECKBOX),
    gives_up("selectOption", SELECT, "'m'"),
    gives_up("setInputFiles", "<input id=it type=file>", "'note.txt'", policy="safe-interaction"),
    gives_up("dragTo", BUTTON, "page.locator('h1')"),
    patient("goto.timeout", f"await page.goto('$PAGE', {WITHIN}); {SEEN}", "", (answered_after(LATE), loading(LATE))),
    patient("reload.timeout", f"await page.reload({WITHIN}); {SEEN}", "", late_again),
    patient("goBack.timeout", f"await page.goto('$PAGE'); await page.goto('$PAGEnext'); await page.goBack({WITHIN}); {SEEN}",
            {"": "", "next": ""}, {"": late_again, "next": ""}),
    patient("goForward.timeout", f"await page.goto('$PAGE'); await page.goto('$PAGEnext'); await page.goBack(); await page.goForward({WITHIN}); {SEEN}",
            {"": "", "next": ""}, {"": "", "next": late_again}),
    patient("waitForURL.timeout", f"await page.waitForURL(/#ready/, {WITHIN}); {SEEN}", *(after(delay, "location.hash = 'ready'") for delay in (0, LATE))),
    patient("waitForLoadState.timeout", f"await page.goto('$PAGE', {{ waitUntil: 'commit' }}); await page.waitForLoadState('load', {WITHIN}); {SEEN}", loading(0), loading(LATE)),
    awaits("waitForResponse.timeout", "waitForResponse('**/api'", "fetch('api')", api=""),
    awaits("waitForRequest.timeout", "waitForRequest('**/api'", "fetch('api')", api=""),
    awaits("waitForEvent.timeout: a download", "waitForEvent('download'", "location = 'orders'", orders=FILE),
    awaits("waitForEvent.timeout: a popup", "waitForEvent('popup'", "open('terms')", **TABS),

    patient("toBeVisible.timeout", f"await expect(it).toBeVisible({WITHIN});", BUTTON, shown_after(LATE, BUTTON)),
    patient("toBeHidden.timeout", f"{SEEN} await expect(it).toBeHidden({WITHIN});", "", BUTTON + after(LATE, "it.remove()")),
    patient("toHaveTitle.timeout", f"await expect(page).toHaveTitle('Orders', {WITHIN});", *(after(delay, "document.title = 'Orders'") for delay in (0, LATE))),
    patient("expect.configure", f"const hasty = expect.configure({WITHIN}); await hasty(it).toBeVisible();", BUTTON, shown_after(LATE, BUTTON)),
    patient("setDefaultTimeout", f"page.setDefaultTimeout({SOON}); await it.click(); {SEEN}", BUTTON, shown_after(LATE, BUTTON)),
    patient("setDefaultTimeout: the page's is also for navigations", f"page.setDefaultTimeout({SOON}); await page.goto('$PAGE'); {SEEN}", "", answered_after(LATE)),
    patient("setDefaultTimeout: the context's is not for navigations", f"context.setDefaultTimeout({SOON}); await page.goto('$PAGE'); await it.click(); {SEEN}",
            answered_after(SLOW, BUTTON), shown_after(LATE, BUTTON), fixtures="page, context"),
    patient("setDefaultNavigationTimeout", f"page.setDefaultNavigationTimeout({SOON}); await page.goto('$PAGE'); {SEEN}", "", answered_after(LATE)),
    patient("use.actionTimeout", f"await it.click(); {SEEN}", BUTTON, shown_after(LATE, BUTTON), file="hasty"),
    patient("use.navigationTimeout", SEEN, "", answered_after(LATE), file="hasty"),
    patient("expect.timeout", f"await expect(it).toBeVisible(); {LOADED}", after(7000, "done()") + shown_after(7000, BUTTON), BUTTON),

    Row("click.timeout: 0 is no limit", f"await it.click({{ timeout: 0 }}); {DONE}", shown_after(SLOW + 1000, WORKING_BUTTON), BUTTON),
    Row("toBeVisible.timeout: 0 is no limit", f"await expect(it).toBeVisible({{ timeout: 0 }}); {LOADED}", after(SLOW, "done()") + shown_after(SLOW, BUTTON), BUTTON),
    Row("waitForResponse.timeout: 0 is no limit", f"await Promise.all([page.waitForResponse('**/api', {{ timeout: 0 }}), it.click()]); {DONE}",
        {"": on_click("await fetch('api'); done()"), "api": answered_after(SLOW)}, {"": on_click("fetch('api')"), "api": ""}),
    Row("setDefaultTimeout: longer than the config's", f"page.setDefaultTimeout(20000); await it.click(); {DONE}", shown_after(SLOW + 1000, WORKING_BUTTON), BUTTON),
    Row("waitForTimeout", f"await it.click(); await page.waitForTimeout({SOON}); {LOADED}", on_click("setTimeout(done, 1000)"), on_click(f"setTimeout(done, {2 * LATE})")),

    Row("goto: waits for load, also past the expect timeout", f"await page.goto('$PAGE'); {LOADED}", loading(SLOW), loading(0, "<img src=picture>")),
    before_load("goto.waitUntil: domcontentloaded", "await page.goto('$PAGE', { waitUntil: 'domcontentloaded' });"),
    before_load("waitForURL.waitUntil", "await it.click(); await page.waitForURL('**/next', { waitUntil: 'domcontentloaded' });", "next"),
    before_load("reload.waitUntil", "await page.goto('$PAGE', { waitUntil: 'domcontentloaded' }); await page.reload({ waitUntil: 'domcontentloaded' });"),
    patient("goto.waitUntil: commit", f"await page.goto('$PAGE', {{ waitUntil: 'commit', timeout: {SOON} }}); {SEEN}",
            {"": "<script src=api></script>", **LATE_CALL}, answered_after(LATE)),
    patient("goto.waitUntil: networkidle", f"await page.goto('$PAGE', {{ waitUntil: 'networkidle' }}); {LOADED}",
            {"": script("fetch('api').then(done)"), "api": answered_after(2000)}, after(LATE, "done()")),
    patient("waitForURL: waits for load", f"await it.click(); await page.waitForURL('**/next'); {LOADED}", loading(2000, path="next"), loading(0, after(LATE, "done()"), "next")),
    patient("waitForLoadState", f"await page.waitForLoadState('networkidle'); {LOADED}",
            {"": script("fetch('api').then(done)"), "api": answered_after(2000)}, after(LATE, "done()")),

    patient("isDisabled: a loading state is read at once", f"await it.click(); expect(await it.isDisabled()).toBe(true); {SEEN}",
            {"": on_click("it.disabled = true; await fetch('api'); it.disabled = false"), **LATE_CALL},
            {"": on_click("await fetch('api'); it.disabled = true"), **LATE_CALL}),
    patient("textContent: a result that comes too late", f"await it.click(); {LOADED}",
            {"": on_click("done(); fetch('api')"), **LATE_CALL}, {"": on_click("await fetch('api'); done()"), **LATE_CALL}),
    patient("toBeHidden: while loading", f"await it.click(); await expect(it).toBeHidden({WITHIN}); await expect(it).toBeVisible();",
            {"": on_click("it.hidden = true; await fetch('api'); it.hidden = false"), **LATE_CALL},
            {"": on_click("await fetch('api'); it.hidden = true; setTimeout(() => it.hidden = false, 2000)"), **LATE_CALL}),
    patient("not.toBeVisible: it goes too late", f"await it.click(); {SEEN} await expect(it).not.toBeVisible({WITHIN});",
            on_click("it.remove()"), {"": on_click("await fetch('api'); it.remove()"), **LATE_CALL}),
    patient("Promise.all: an expectation that the action fulfils", f"await Promise.all([expect(page.locator('#out')).toHaveText('done', {{ timeout: {SLOW} }}), it.click()]);", WORKING_BUTTON, BUTTON),
    patient("Promise.all: a state that ends with the action",
            f"await Promise.all([it.click({{ delay: {SOON} }}), expect(page.locator('#out')).toHaveText('done', {{ timeout: {SLOW} }})]);",
            BUTTON + script("it.onmousedown = done; it.onmouseup = () => out.textContent = 'idle'"), BUTTON),
    patient("test.setTimeout: each step is in time, and the whole is not",
            f"test.setTimeout({LATE}); await expect(it).toBeVisible(); await it.click(); {DONE}", WORKING_BUTTON,
            shown_after(LATE // 2, f"<button id=it onclick='setTimeout(done, {LATE * 0.7})'>Go</button>")),
]  # fmt: skip

# A page that gives no answer in time is a fault of the environment, and a value that is right a moment later is a race.
_DOUBTED = (
    "goto.timeout", "reload.timeout", "goBack.timeout", "goForward.timeout", "setDefaultTimeout: the page's",
    "setDefaultNavigationTimeout", "use.navigationTimeout", "goto.waitUntil: commit", "isDisabled:", "textContent: a result",
    "test.setTimeout",
)  # fmt: skip
ROWS = [replace(row, doubted=row.name.startswith(_DOUBTED)) for row in ROWS]
