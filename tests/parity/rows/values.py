"""Values that a test reads from the page, and their matchers."""

from tests.parity.rows.matchers import DISABLED, HIDDEN, LIST, PARTLY_HIDDEN, TEXT, TICKED, items, moved, p, titled
from tests.parity.table import BUTTON, CHECKBOX, SEEN, Row, on_click

COUNT = f"{LIST}.count()"
TEXTS = f"{LIST}.allTextContents()"
ONE, TWO, THREE = items("Tea"), items("Tea", "Milk"), items("Tea", "Milk", "Jam")


def reads(name, reading, matcher, healthy, broken):
    return Row(name, f"{SEEN} expect(await {reading}).{matcher};", healthy, broken)


def both_ways(reading, matcher, negated, healthy, *broken):
    """One test of a matcher and of a negation of it, with a broken page for each."""
    name = matcher.partition("(")[0]
    body = f"{SEEN} const value = await {reading}; expect(value).{matcher}; expect(value).not.{negated};"
    return Row(f"{name} not.{name}", body, healthy, broken)


def truthy(matcher, matching, differing):
    read = "expect(await it.getAttribute('{}'))"
    body = f"{SEEN} {read.format('lang')}.{matcher}(); {read.format('title')}.not.{matcher}();"
    pairs = [(matching, differing), (differing, differing), (matching, matching)]
    healthy, *broken = (p(attributes=f"lang='{lang}' title='{title}'") for lang, title in pairs)
    return Row(f"{matcher} not.{matcher}", body, healthy, tuple(broken))


def one_and_not_the_other(matcher, reading, healthy, *broken):
    body = f"{SEEN} expect({reading.format('lang')}).{matcher}(); expect({reading.format('title')}).not.{matcher}();"
    return Row(f"{matcher} not.{matcher}", body, p(attributes=healthy), tuple(p(attributes=one) for one in broken))


ROWS = [
    reads("count toBe", COUNT, "toBe(2)", TWO, THREE),
    reads("textContent: hidden parts count, and spaces too", "it.textContent()", "toBe('Saved not')", PARTLY_HIDDEN, p("Saved  not")),
    reads("innerText", "it.innerText()", "toBe('Saved')", PARTLY_HIDDEN, p("Sa<span hidden>ved</span>")),
    reads("allTextContents toEqual", TEXTS, "toEqual(['Tea', 'Milk'])", TWO, items("Milk", "Tea")),
    reads("allInnerTexts", f"{LIST}.allInnerTexts()", "toEqual(['Tea'])", "<li>Tea<b hidden>pot</b>", "<li>Tea<b>pot</b>"),
    reads("innerHTML", "it.innerHTML()", "toContain('<b>')", p("<b>Saved</b>"), TEXT),
    reads("boundingBox toMatchObject", "it.boundingBox()", "toMatchObject({ width: 200 })", BUTTON, BUTTON.replace("200", "201")),
    reads("not.toMatchObject", "it.boundingBox()", "not.toMatchObject({ width: expect.any(Number), height: 61 })", BUTTON, BUTTON.replace("60", "61")),
    both_ways("it.boundingBox()", "toHaveProperty('width', 200)", "toHaveProperty('height', 61)", BUTTON, BUTTON.replace("200", "9"), BUTTON.replace("60", "61")),
    both_ways(TEXTS, "toContainEqual(expect.stringContaining('Te'))", "toContainEqual(expect.stringMatching(/^J/))", TWO, items("Milk"), THREE),
    reads("toEqual: arrayContaining", TEXTS, "toEqual(expect.arrayContaining(['Milk']))", TWO, ONE),
    reads("toEqual: not.objectContaining", "it.boundingBox()", "toEqual(expect.not.objectContaining({ width: 90 }))", BUTTON, BUTTON.replace("200", "90")),
    both_ways("it.textContent().then((text) => Number(text))", "toBeCloseTo(1, 0)", "toBeCloseTo(1)", p("1.2"), p("1.6"), p("1.004")),
    one_and_not_the_other("toBeNull", "await it.getAttribute('{}')", "title=a", "lang=a title=a", ""),
    one_and_not_the_other("toBeNaN", "Number(await it.getAttribute('{}'))", "lang=a title=1", "lang=1 title=1", "lang=a title=a"),
    one_and_not_the_other("toBeUndefined", "(await it.getAttribute('{}'))?.length", "title=a", "lang=a title=a", ""),
    one_and_not_the_other("toBeDefined", "(await it.getAttribute('{}'))?.length", "lang=a", "", "lang=a title=a"),
    reads("inputValue", "it.inputValue()", "toBe('Ada')", "<input id=it value=Ada>", "<input id=it placeholder=Ada>"),
    reads("getAttribute: a missing one is not empty", "it.getAttribute('lang')", "toBe('')", p(attributes="lang"), TEXT),
    reads("isVisible", "it.isVisible()", "toBe(true)", TEXT, HIDDEN),
    reads("isHidden", "it.isHidden()", "toBe(true)", HIDDEN, TEXT),
    reads("isEnabled", "it.isEnabled()", "toBe(true)", BUTTON, DISABLED),
    reads("isDisabled", "it.isDisabled()", "toBe(true)", DISABLED, BUTTON),
    reads("isChecked", "it.isChecked()", "toBe(true)", TICKED, CHECKBOX),
    reads("page.url", "page.url()", "toContain('/%C3%BCber')", moved("/über"), moved("/uber")),
    reads("page.title", "page.title()", "toBe('Orders')", titled("Orders"), titled("orders")),
    Row("count: one more than before", f"const before = await {COUNT}; await it.click(); await expect({LIST}).toHaveCount(before + 1);",
        "<li>Tea</li>" + on_click("out.innerHTML = '<li>Milk'"), "<li>Tea</li>" + BUTTON),

    reads("not.toBe", "it.textContent()", "not.toBe('Lost')", TEXT, p("Lost")),
    reads("not.toEqual", TEXTS, "not.toEqual(['Tea'])", TWO, ONE),
    reads("toStrictEqual", TEXTS, "toStrictEqual(['Tea', 'Milk'])", TWO, THREE),
    reads("not.toStrictEqual", COUNT, "not.toStrictEqual(1)", TWO, ONE),
    Row("toBe: a string is no number", "const text = await it.textContent(); expect(text).not.toBe(2); expect(text).toBe('2');", p("2"), p("2.0")),
    Row("toEqual: a number is no string", f"const count = await {COUNT}; expect(count).not.toEqual('2'); expect(count).toEqual(2);", TWO, ONE),
    Row("toBe: a count is not its text", f"{SEEN} expect(await it.textContent()).not.toBe(await {COUNT}); await expect(it).toHaveText('1');",
        p("1") + "<li>Tea", p("2") + "<li>Tea"),
    both_ways("it.textContent()", "toContain('Saved')", "toContain('not')", p("Saved all"), p("saved all"), p("Saved not")),
    reads("toContain: a whole item of a list", TEXTS, "toContain('Tea')", TWO, items("Teapot")),
    both_ways("it.textContent()", "toMatch(/^\\d+ left$/)", "toMatch(/^0/)", p("12 left"), p("١٢ left"), p("0 left")),
    reads("toMatch: a text is no pattern", "it.textContent()", "toMatch('1.5')", p("is 1.5 kg"), p("is 125 kg")),
    reads("toMatch: $ is the very end", "it.textContent()", "toMatch(/Saved$/)", TEXT, p("Saved\n")),
    truthy("toBeTruthy", "0", ""),
    truthy("toBeFalsy", "", "false"),
    reads("toHaveLength", TEXTS, "toHaveLength(2)", TWO, THREE),
    reads("not.toHaveLength: of a text, in UTF-16", "it.textContent()", "not.toHaveLength(2)", p("a"), p("😀")),
    both_ways(COUNT, "toBeGreaterThan(1)", "toBeGreaterThan(2)", TWO, ONE, THREE),
    both_ways(COUNT, "toBeGreaterThanOrEqual(2)", "toBeGreaterThanOrEqual(3)", TWO, ONE, THREE),
    both_ways(COUNT, "toBeLessThan(3)", "toBeLessThan(2)", TWO, THREE, ONE),
    both_ways(COUNT, "toBeLessThanOrEqual(2)", "toBeLessThanOrEqual(1)", TWO, THREE, ONE),
    Row("toBeGreaterThan: a string is no number", "expect(await it.textContent()).toBeGreaterThan(1);", None, p("2")),
]  # fmt: skip
