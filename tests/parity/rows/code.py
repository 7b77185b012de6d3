"""Everyday code: API calls, scripts, the mouse, files, retries, caught errors and loops."""

from tests.parity.rows.matchers import items
from tests.parity.table import BUTTON, DONE, SEEN, WORKING_BUTTON, Row, after, on_click, only_if, reacting, script
from tests.support.site import Answer, as_json

SHOWS_STORED = script("if (localStorage.mode === 'dark') done()")
HELD = "{ name: 'a.txt', mimeType: 'text/plain', buffer: Buffer.from('aGk=', 'base64') }"
READS_FILE = "<input id=it type=file>" + script("it.onchange = async () => $IF && done()")
IS_HELD = "it.files[0].name === 'a.txt' && await it.files[0].text() === 'hi'"


def api(answer):
    return {"": BUTTON, "api": answer}


def by_cookie(hit):
    return script("done()") * ("mode=dark" in hit.headers.get("cookie", ""))


def calls(name, call, **more):
    body = f"{SEEN} const response = await {call}; expect((await response.json()).items[0].name).toBe('Tea');"
    return Row(name, body, api(as_json({"items": [{"name": "Tea"}]})), api(as_json({"items": []})), **more)


ROWS = [
    calls("request.get", "request.get('$PAGEapi', { params: { page: 1 } })", fixtures="page, request"),
    calls("page.request", "page.request.get('$PAGEapi')"),
    calls("fetch", "fetch('$ORIGIN$PAGEapi')"),
    Row("request.post toBeOK", f"{SEEN} await expect(await request.post('$PAGEapi', {{ data: {{ a: 1 }} }})).toBeOK();",
        api(as_json({}, 201)), api(as_json({}, 409)), fixtures="page, request", policy="safe-interaction"),
    Row("goto: its response", f"const response = await page.goto('$PAGE'); expect(response.headers()['x-a']).toBe('1'); {SEEN}",
        *({"": Answer("<h1>Shop</h1>", headers={"X-A": value})} for value in "12")),
    Row("response.json", "const [response] = await Promise.all([page.waitForResponse((r) => r.url().endsWith('api') || r.status() > 400), it.click()]);"
        "expect(await response.json()).toEqual({ saved: true });",
        *({"": on_click("await (await fetch('api')).text()"), "api": as_json({"saved": saved})} for saved in (True, False))),
    Row("suggestedFilename", "const [download] = await Promise.all([page.waitForEvent('download'), it.click()]);"
        "expect(download.suggestedFilename()).toBe('a.csv');",
        *({"": "<a id=it href=file>Get</a>", "file": Answer("a", headers={"Content-Disposition": f"attachment; filename={name}"})} for name in ("a.csv", "b.csv"))),

    Row("evaluate", "expect(await it.evaluate((element, name) => getComputedStyle(element.closest('div'))[name], 'color')).toBe('rgb(255, 0, 0)');",
        *(f"<div style='color: {colour}'>{BUTTON}</div>" for colour in ("red", "blue"))),
    Row("evaluateAll", "expect(await page.locator('li').evaluateAll((all) => all.map((one) => one.innerText))).toEqual(['Tea']);", items("Tea"), items("Jam")),
    Row("waitForFunction", f"await page.waitForFunction(() => window.ready, null, {{ timeout: 4000 }}); {SEEN}", after(500, "ready = true"), ""),
    Row("localStorage.setItem", f"await page.evaluate(() => localStorage.setItem('mode', 'dark')); await page.reload(); {DONE}", SHOWS_STORED, ""),
    Row("localStorage.getItem", "await it.click(); expect(await page.evaluate(() => localStorage.getItem('mode'))).toBe('dark');", on_click("localStorage.mode = 'dark'"), BUTTON),
    Row("addInitScript", f"await page.addInitScript((mode) => localStorage.setItem('mode', mode), 'dark'); await page.goto('$PAGE'); {DONE}", SHOWS_STORED, ""),
    Row("scrollTo", f"await page.evaluate(() => window.scrollTo(0, 700)); {DONE}", *only_if("scrollY === 700", "<p style='height: 4000px'>" + script("onscroll = () => $IF && done()"))),
    Row("addCookies", f"await context.addCookies([{{ name: 'mode', value: 'dark', url: '$ORIGIN' }}]); await page.goto('$PAGE'); {DONE}", by_cookie, "", fixtures="page, context"),
    Row("context.cookies clearCookies", f"{SEEN} await context.clearCookies({{ name: 'a' }}); expect((await context.cookies()).map((one) => one.name)).toEqual(['b']);",
        *(script(f"document.cookie = 'a=1'; document.cookie = '{other}=1'") for other in "bc"), fixtures="page, context"),

    Row("mouse.click", f"const box = await it.boundingBox(); await page.mouse.click(box.x + 10, box.y + 10, {{ button: 'right' }}); {DONE}", *reacting(BUTTON, "mousedown", "e.button === 2")),
    Row("mouse.move mouse.down mouse.up", "const box = await it.boundingBox(); await page.mouse.move(box.x + 10, box.y + 10); await page.mouse.down();"
        f"await page.mouse.move(box.x + 150, box.y + 10, {{ steps: 3 }}); await page.mouse.up(); {DONE}", *reacting(BUTTON, "mouseup", "e.offsetX > 100")),
    Row("mouse.wheel", f"await it.hover(); await page.mouse.wheel(0, 50); {DONE}", *reacting(BUTTON, "wheel", "e.deltaY === 50")),
    Row("setInputFiles.buffer", f"await it.setInputFiles({HELD}); {DONE}", *only_if(IS_HELD, READS_FILE), policy="safe-interaction"),
    Row("setFiles", f"const [chooser] = await Promise.all([page.waitForEvent('filechooser'), it.click()]); await chooser.setFiles({HELD}); {DONE}",
        *only_if(IS_HELD, READS_FILE), policy="safe-interaction"),

    Row("expect.poll", "await expect.poll(() => page.locator('#out').textContent(), { timeout: 3000 }).toBe('done');", after(700, "done()"), ""),
    Row("toPass", "await expect(async () => { await page.reload(); await expect(page.locator('#out')).toHaveText('done', { timeout: 200 }); }).toPass({ timeout: 6000 });",
        script("if ((sessionStorage.loads += 'x').length > 11) done()"), ""),
    Row("catch", f"if (await page.locator('#banner').waitFor({{ timeout: 500 }}).then(() => true).catch(() => false)) await it.click(); {DONE}",
        "<p id=banner>Hello</p>" + WORKING_BUTTON, WORKING_BUTTON),
    Row("try catch", f"try {{ await expect(it).toBeHidden({{ timeout: 300 }}); }} catch {{ await it.click(); }} {DONE}", WORKING_BUTTON, BUTTON),
    Row("for all", "for (const row of await page.locator('li').all()) await expect(row).toContainText('a');", items("Tea", "Jam"), items("Tea", "Milk")),
    Row("for count", "const rows = page.locator('li'), count = await rows.count();"
        "for (let i = 1; i < count; i++) expect(await rows.nth(i).innerText() > await rows.nth(i - 1).innerText()).toBe(true);",
        items("Jam", "Milk", "Tea"), items("Jam", "Tea", "Milk")),
    Row("test.skip: on what the page shows", f"test.skip(await it.isVisible()); {DONE}", BUTTON, (), left_out=True),
]  # fmt: skip
