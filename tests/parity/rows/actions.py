"""What is done to elements, to the keyboard and to the page."""

from tests.parity.table import (
    BUTTON,
    CHECKBOX,
    DONE,
    FIELD,
    SEEN,
    SELECT,
    WORKING_BUTTON,
    Row,
    only_if,
    reacting,
    script,
)  # fmt: skip

TICKED = CHECKBOX.replace("<input", "<input checked")
FILLED = "<input id=it value=old>"
FOCUSED = FIELD + script("it.focus()")
FILE_FIELD = "<input id=it type=file multiple>"
MULTIPLE = SELECT.replace("<select", "<select multiple")
# Each option's value is the other's label.
CROSSED = "<select id=it><option>none<option value=a>b<option value=b>a</select>"
TWO_BUTTONS = "<button onclick=done()>One</button><button>Two</button>"
COVER = "<div id=cover style='position: fixed; inset: 0'></div>"
BOXES = "<div id=it style='height: 60px'>Card</div><div id=bin style='height: 60px'>Bin</div>"
DRAG = BOXES + script("onmousedown = e => down = e; onmouseup = up => $IF && done()")

CORNER = "{ x: 5, y: 5 }"
IN_CORNER = "e.offsetX < 12 && e.offsetY < 12"
TIMED = script("onmousedown = onkeydown = e => window.since = e.timeStamp")
HELD = "e.timeStamp - since > 250"


def unready(element):
    """Playwright waits for ever for this one, unless it is forced."""
    return element.replace("id=it", "id=it aria-disabled=true")


def acts(name, step, element, event, condition="", **more):
    return Row(name, f"await {step}; {DONE}", *reacting(element, event, condition), **more)


def drags(name, options, condition, cover=""):
    return Row(name, f"await it.dragTo(page.locator('#bin'){options}); {DONE}", *only_if(condition, DRAG + cover))


def clicks(method):
    return [
        acts(method, f"it.{method}()", BUTTON, method),
        acts(f"{method}.force", f"it.{method}({{ force: true }})", unready(BUTTON), method),
        acts(f"{method}.position", f"it.{method}({{ position: {CORNER} }})", BUTTON, method, IN_CORNER),
        acts(f"{method}.button", f"it.{method}({{ button: 'right' }})", BUTTON, "mouseup", "e.button === 2"),
        acts(f"{method}.delay", f"it.{method}({{ delay: 300 }})", BUTTON + TIMED, "mouseup", HELD),
        acts(f"{method}.modifiers", f"it.{method}({{ modifiers: ['Shift'] }})", BUTTON, method, "e.shiftKey"),
    ]


def ticks(method, box, state):
    return [
        acts(f"{method}: a second one changes nothing", f"it.{method}(); await it.{method}()", box, "change", state),
        acts(f"{method}.force", f"it.{method}({{ force: true }})", unready(box), "change"),
        acts(f"{method}.position", f"it.{method}({{ position: {CORNER} }})", box, "click", IN_CORNER),
    ]


def linked(target):
    return {"": "<a id=it href=next>Next</a>", "next": target}


ROWS = [
    *clicks("click"),
    *clicks("dblclick"),
    Row("click.clickCount", f"await it.click({{ clickCount: 3 }}); {DONE}", reacting(BUTTON, "click", "e.detail === 3")[0],
        BUTTON + script("it.onclick = e => e.detail === 1 ? done() : out.textContent = 'idle'")),
    Row("click: two matches are an error", f"await page.locator('button').click(); {DONE}", WORKING_BUTTON, TWO_BUTTONS),
    Row("click: a disabled or covered control", f"await it.click(); {SEEN}", BUTTON, (unready(BUTTON), BUTTON + COVER)),

    acts("fill", "it.fill('new')", FILLED, "input", "it.value === 'new'"),
    acts("fill.force", "it.fill('new', { force: true })", unready(FIELD), "input"),
    acts("clear", "it.clear()", FILLED, "input", "it.value === ''"),
    acts("clear.force", "it.clear({ force: true })", unready(FILLED), "input"),
    acts("pressSequentially", "it.pressSequentially('a')", FIELD, "keyup", "it.value === 'a'"),
    acts("pressSequentially.delay", "it.pressSequentially('a', { delay: 300 })", FIELD + TIMED, "keyup", HELD),
    acts("type", "it.type('a')", FIELD, "keyup", "it.value === 'a'"),
    acts("press", "it.press('Enter')", FIELD, "keydown", "e.key === 'Enter'"),
    acts("press.delay", "it.press('a', { delay: 300 })", FIELD + TIMED, "keyup", HELD),
    acts("keyboard.press", "page.keyboard.press('Control+k')", FOCUSED, "keyup", "e.ctrlKey === (e.key === 'k')"),
    acts("keyboard.type", "page.keyboard.type('a')", FOCUSED, "keyup", "it.value === 'a'"),
    acts("keyboard.delay", "page.keyboard.press('a', { delay: 300 })", FOCUSED + TIMED, "keyup", HELD),
    acts("keyboard.insertText: with no key events", "page.keyboard.insertText('a')", FOCUSED + TIMED, "input", "!window.since"),

    *ticks("check", CHECKBOX, "it.checked"),
    *ticks("uncheck", TICKED, "!it.checked"),
    Row("check: a box that stays empty", f"await it.check(); {SEEN}", CHECKBOX, "<input id=it type=checkbox onclick='return false'>"),
    acts("setChecked: true", "it.setChecked(true)", CHECKBOX, "change", "it.checked"),
    acts("setChecked: false", "it.setChecked(false)", TICKED, "change", "!it.checked"),

    acts("selectOption: a text that is a value", "it.selectOption('m')", SELECT, "change", "it.value === 'm'"),
    acts("selectOption: a text that is a label", "it.selectOption('Large')", SELECT, "change", "it.value === 'l'"),
    acts("selectOption: a list", "it.selectOption(['s', 'l'])", MULTIPLE, "change", "it.selectedOptions.length === 2"),
    acts("selectOption.value", "it.selectOption({ value: 'b' })", CROSSED, "change", "it.value === 'b'"),
    acts("selectOption.label", "it.selectOption({ label: 'a' })", CROSSED, "change", "it.value === 'b'"),
    acts("selectOption.index", "it.selectOption({ index: 2 })", SELECT, "change", "it.value === 'l'"),
    acts("selectOption.force", "it.selectOption('m', { force: true })", SELECT.replace("<select", "<select hidden"), "change"),
    acts("setInputFiles", "it.setInputFiles('note.txt')", FILE_FIELD, "change", "it.files[0].name === 'note.txt'", policy="safe-interaction"),

    acts("hover", "it.hover()", BUTTON, "mousemove"),
    Row("hover.force", f"await it.hover({{ force: true }}); {DONE}", BUTTON + COVER + script("cover.onmousemove = done"), BUTTON + COVER),
    acts("hover.position", f"it.hover({{ position: {CORNER} }})", BUTTON, "mousemove", IN_CORNER),
    acts("hover.modifiers", "it.hover({ modifiers: ['Shift'] })", BUTTON, "mousemove", "e.shiftKey"),
    acts("focus", "it.focus()", FIELD, "focus"),
    acts("blur", "it.blur()", FOCUSED, "blur"),
    drags("dragTo", "", "down.target === it && up.target === bin"),
    drags("dragTo.force", ", { force: true }", "up.target === cover", COVER),
    drags("dragTo.sourcePosition", f", {{ sourcePosition: {CORNER} }}", "down.offsetX < 12"),
    drags("dragTo.targetPosition", f", {{ targetPosition: {CORNER} }}", "up.offsetX < 12"),
    Row("scrollIntoViewIfNeeded", "await it.scrollIntoViewIfNeeded(); await expect(it).toBeInViewport();",
        "<p id=it style='margin-top: 3000px'>End</p>", "<p id=it style='position: fixed; top: 3000px'>End</p>"),

    Row("waitFor", f"await it.waitFor(); {SEEN}", BUTTON, "<p id=it hidden>Saved</p>"),
    Row("waitFor.state: attached", f"await it.waitFor({{ state: 'attached' }}); {SEEN}", "<p id=it hidden>Saved</p>", ""),
    Row("waitFor.state: hidden", f"{SEEN} await it.waitFor({{ state: 'hidden' }});", "<p id=it hidden>Saved</p>", BUTTON),
    Row("waitFor.state: detached", f"{SEEN} await it.waitFor({{ state: 'detached' }});", "", "<p id=it hidden>Saved</p>"),

    Row("page.click: takes the first match", f"await page.click('button'); {DONE}", TWO_BUTTONS, "<button>Zero</button>" + TWO_BUTTONS),
    Row("page.strict", f"await page.click('button', {{ strict: true }}); {DONE}", WORKING_BUTTON, TWO_BUTTONS),
    Row("page.fill page.press page.check page.selectOption page.hover",
        f"await page.fill('input', 'a'); await page.press('input', 'b'); await page.check('#box'); await page.selectOption('select', 'm'); await page.hover('h1'); {DONE}",
        *only_if("text.value === 'ab' && box.checked && it.value === 'm'",
                 "<input id=text><input id=box type=checkbox>" + SELECT + script("document.querySelector('h1').onmousemove = () => $IF && done()"))),
    Row("page.textContent", "expect(await page.textContent('li')).toBe('Tea');", "<li>Tea<li>Milk", "<li>Milk<li>Tea"),
    Row("page.waitForSelector", f"await page.waitForSelector('li'); {SEEN}", "<li>Tea<li>Milk", "<li hidden>Tea"),

    Row("goto", "await page.goto('$PAGEnext?tab=2#end'); await expect(it).toHaveText('?tab=2#end');",
        {"next": BUTTON + script("it.textContent = location.search + location.hash")}, {"next": BUTTON}),
    Row("reload", f"await page.reload(); {DONE}", *only_if("performance.getEntriesByType('navigation')[0].type === 'reload'", script("$IF && done()"))),
    Row("goBack", "await it.click(); await page.waitForURL('**/next'); await page.goBack(); await expect(it).toHaveText('Next');",
        linked(BUTTON), linked(BUTTON + script("history.pushState(null, '')"))),
    Row("goForward", f"await it.click(); await page.goBack(); await page.goForward(); {DONE}",
        *only_if("true", "<a id=it href=#next>Next</a>" + script("let moves = 0; onpopstate = () => ++moves === 3 && $IF && done()"))),
    Row("waitForURL: a glob", f"await it.click(); await page.waitForURL('**/next', {{ timeout: 4000 }}); {SEEN}",
        linked(""), {"": "<a id=it href=next/door>Next</a>", "next/door": ""}),
    Row("waitForURL: a pattern", f"await it.click(); await page.waitForURL(/#step-\\d$/, {{ timeout: 4000 }}); {SEEN}",
        "<a id=it href=#step-2>Next</a>", "<a id=it href=#step-two>Next</a>"),
    Row("setViewportSize", "await page.setViewportSize({ width: 400, height: 600 }); await expect(it).toBeVisible();",
        BUTTON + "<style>@media (width > 400px) or (height > 600px) { #it { display: none } }</style>",
        BUTTON + "<style>@media (width <= 400px) { #it { display: none } }</style>"),
]  # fmt: skip
