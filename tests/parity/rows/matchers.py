"""Matchers of elements and of the page."""

from tests.parity.table import BUTTON, CHECKBOX, FIELD, SEEN, Row, script

TEXT = "<p id=it>Saved</p>"
HIDDEN = "<p id=it hidden>Saved</p>"
DISABLED = "<button id=it disabled>Go</button>"
READONLY = "<input id=it readonly>"
TICKED = "<input id=it type=checkbox checked>"
FADED = "<style>#it { opacity: 0 }</style><div id=card><button id=it>Edit</button> Card</div>"
# The id of the element that a negation is about.
OTHER = "no"


def p(text="Saved", attributes=""):
    return f"<p id=it {attributes}>{text}</p>"


def items(*texts):
    return "<ul id=it>" + "".join(f"<li class='{text.lower()}'>{text}</li>" for text in texts) + "</ul>"


def chosen(*values):
    options = "".join(f"<option {'selected' * (value in values)}>{value}" for value in "sml")
    return f"<select id=it multiple>{options}</select>"


def invalid(message):
    return f"<input id=it aria-invalid=true aria-errormessage=it-error><p id=it-error>{message}</p>"


def titled(title):
    return script(f"document.title = '{title}'")


def moved(url):
    return script(f"history.replaceState(null, '', '{url}')")


def holds(name, matcher, healthy, broken, subject="it", **more):
    return Row(name, f"{SEEN} await expect({subject}).{matcher};", healthy, broken, **more)


def both_ways(matcher, matching, differing):
    """One test of a matcher and of its negation, with a broken page for each."""
    name = matcher.partition("(")[0]
    body = f"{SEEN} await expect(it).{matcher}; await expect(page.locator('#{OTHER}')).not.{matcher};"

    def page(first, second):
        return first + second.replace("=it", f"={OTHER}")

    broken = (page(differing, differing), page(matching, matching))
    return Row(f"{name} not.{name}", body, page(matching, differing), broken)


LIST = "page.locator('li')"
ANY_CASE = "{ ignoreCase: true }"
PARTLY_HIDDEN = p("Saved<span hidden> not</span>")

ROWS = [
    both_ways("toBeVisible()", TEXT, HIDDEN),
    holds("toBeVisible.visible", "toBeVisible({ visible: false })", HIDDEN, TEXT),
    holds("toBeVisible: two matches are an error", "toBeVisible()", items("Tea"), items("Tea", "Milk"), LIST),
    holds("toBeVisible: text that nobody can see", "toBeVisible()", TEXT,
          (p(attributes="style='color: transparent'"), p(attributes="style='position: absolute; left: -9999px'")), stricter=True),
    holds("toBeVisible: a control with opacity 0 that shows on hover", "toBeVisible()",
          FADED + "<style>#card:hover #it { opacity: 1 }</style>", FADED + "<style>#card:not(:hover) #it { display: none }</style>"),
    holds("toBeVisible: a control with opacity 0 that shows on focus", "toBeVisible()",
          FADED + "<style>#it:focus { opacity: 1 }</style>", FADED + "<style>#it:not(:focus) { visibility: hidden }</style>"),
    both_ways("toBeHidden()", HIDDEN, TEXT),
    both_ways("toBeAttached()", HIDDEN, ""),
    holds("toBeAttached.attached", "toBeAttached({ attached: false })", "", HIDDEN),
    both_ways("toBeEnabled()", BUTTON, DISABLED),
    holds("toBeEnabled.enabled", "toBeEnabled({ enabled: false })", DISABLED, BUTTON),
    both_ways("toBeDisabled()", DISABLED, BUTTON),
    both_ways("toBeEditable()", FIELD, READONLY),
    holds("toBeEditable.editable", "toBeEditable({ editable: false })", READONLY, FIELD),
    both_ways("toBeChecked()", TICKED, CHECKBOX),
    holds("toBeChecked.checked", "toBeChecked({ checked: false })", CHECKBOX, TICKED),
    both_ways("toBeEmpty()", p(""), TEXT),
    holds("toBeFocused", "toBeFocused()", FIELD + script("it.focus()"), FIELD),
    holds("not.toBeFocused", "not.toBeFocused()", FIELD, FIELD + script("it.focus()")),
    both_ways("toBeInViewport()", p(attributes="style='position: fixed; top: 200px'"), p(attributes="style='position: fixed; top: 3000px'")),
    holds("toBeInViewport.ratio", "toBeInViewport({ ratio: 0.9 })", TEXT, p(attributes="style='height: 3000px'")),

    both_ways("toHaveText('Saved it')", p(" Saved\n  it "), p("Saved it all")),
    holds("toHaveText: a pattern with flags", "toHaveText(/^saved \\d+$/i)", p("Saved 12"), p("Saved twelve")),
    holds("toHaveText: a list", "toHaveText(['Tea', /^Mi/])", items("Tea", "Milk"), (items("Milk", "Tea"), items("Tea", "Milk", "Jam")), LIST),
    holds("not.toHaveText: the element must be there", "not.toHaveText('Failed')", TEXT, ""),
    holds("toHaveText.ignoreCase", f"toHaveText('saved', {ANY_CASE})", TEXT, p("Unsaved")),
    holds("toHaveText.ignoreCase: false outranks a flag", "toHaveText(/saved/i, { ignoreCase: false })", p("saved"), TEXT),
    holds("toHaveText.useInnerText", "toHaveText('Saved', { useInnerText: true })", PARTLY_HIDDEN, p("Sa<span hidden>ved</span>")),
    both_ways("toContainText('Saved')", p("All Saved now"), p("All saved now")),
    holds("toContainText: a list", "toContainText(['Te', 'Ja'])", items("Tea", "Milk", "Jam"), items("Jam", "Milk", "Tea"), LIST),
    holds("toContainText.ignoreCase", f"toContainText('SAVE', {ANY_CASE})", TEXT, p("Lost")),
    holds("toContainText.useInnerText", "toContainText('not', { useInnerText: true })", p("Saved not"), PARTLY_HIDDEN),
    both_ways("toHaveValue('Ada')", "<input id=it value=Ada>", "<input id=it value='Ada '>"),
    both_ways("toHaveValues(['s', /l/])", chosen("s", "l"), chosen("s", "m")),
    both_ways("toHaveCount(2)", TEXT * 2, TEXT * 3),
    holds("toHaveCount: 0", "toHaveCount(0)", "", HIDDEN),

    both_ways("toHaveAttribute('lang', 'en')", p(attributes="lang=en"), p(attributes="lang=EN")),
    holds("toHaveAttribute: only a name", "toHaveAttribute('required')", "<input id=it required>", FIELD),
    holds("not.toHaveAttribute: only a name", "not.toHaveAttribute('required')", FIELD, "<input id=it required>"),
    holds("toHaveAttribute: an empty value", "toHaveAttribute('lang', '')", p(attributes="lang"), p(attributes="lang=en")),
    holds("toHaveAttribute.ignoreCase", f"toHaveAttribute('lang', 'en', {ANY_CASE})", p(attributes="lang=EN"), p(attributes="lang=de")),
    both_ways("toHaveClass('tab on')", p(attributes="class='tab on'"), p(attributes="class='tab on new'")),
    holds("toHaveClass: a list", "toHaveClass(['tea', /mi/])", items("Tea", "Milk"), items("Milk", "Tea"), LIST),
    both_ways("toContainClass('on tab')", p(attributes="class='tab new on'"), p(attributes="class='tab only'")),
    both_ways("toHaveCSS('color', 'rgb(255, 0, 0)')", p(attributes="style='color: red'"), TEXT),
    both_ways("toHaveJSProperty('checked', true)", TICKED, CHECKBOX),
    holds("toHaveId", "toHaveId('it')", BUTTON, "<button id=its>Go</button>", "page.locator('button')"),
    holds("not.toHaveId", "not.toHaveId('it')", "<button id=its>Go</button>", BUTTON, "page.locator('button')"),
    both_ways("toHaveRole('button')", BUTTON, "<button id=it role=tab>Go</button>"),
    both_ways("toHaveAccessibleName('Go')", BUTTON, "<button id=it aria-label=go>Go</button>"),
    holds("toHaveAccessibleName.ignoreCase", f"toHaveAccessibleName('GO', {ANY_CASE})", BUTTON, "<button id=it>Stop</button>"),
    both_ways("toHaveAccessibleDescription('Hint')", "<input id=it aria-description=Hint>", "<input id=it aria-description=hint>"),
    holds("toHaveAccessibleDescription.ignoreCase", f"toHaveAccessibleDescription('HINT', {ANY_CASE})", "<input id=it aria-description=Hint>", FIELD),
    both_ways("toHaveAccessibleErrorMessage('Too short')", invalid("Too short"), invalid("too short")),
    holds("toHaveAccessibleErrorMessage.ignoreCase", f"toHaveAccessibleErrorMessage('TOO SHORT', {ANY_CASE})", invalid("Too short"), invalid("Too long")),
    both_ways("toMatchAriaSnapshot(`\n  - list:\n    - listitem: Tea\n    - listitem: Jam\n`)", items("Tea", "Milk", "Jam"), items("Jam", "Tea")),

    holds("toHaveTitle", "toHaveTitle('Orders')", titled("Orders"), titled("Orders and more"), "page"),
    holds("not.toHaveTitle", "not.toHaveTitle(/^Draft/)", titled("Orders"), titled("Draft orders"), "page"),
    holds("toHaveURL", "toHaveURL('/orders')", moved("/orders"), (moved("/orders/"), moved("/orders?page=2")), "page"),
    holds("toHaveURL: a pattern", "toHaveURL(/orders\\/\\d+$/)", moved("/orders/7"), moved("/orders/new"), "page"),
    holds("toHaveURL.ignoreCase", f"toHaveURL('/ORDERS', {ANY_CASE})", moved("/orders"), moved("/order"), "page"),
    holds("toHaveURL: letters and spaces that get encoded", "toHaveURL('/über uns?q=grüner tee')", moved("/über uns?q=grüner tee"), moved("/uber uns?q=grüner tee"), "page"),
    holds("not.toHaveURL: letters that get encoded", "not.toHaveURL('/über-uns')", moved("/orders"), moved("/über-uns"), "page"),
    holds("toHaveURL: dots in a whole URL", "toHaveURL('$ORIGIN/old/../orders')", moved("/orders"), moved("/old/orders"), "page"),
    holds("not.toHaveURL: an origin with no slash", "not.toHaveURL('$ORIGIN')", moved("/orders"), moved("/"), "page"),
    Row("waitForURL: letters that get encoded", f"await page.waitForURL('/über-uns', {{ timeout: 4000 }}); {SEEN}", moved("/über-uns"), moved("/uber-uns")),

    Row("expect.soft", f"await expect.soft(it).toHaveText('Saved'); {SEEN}", TEXT, p("Lost")),
]  # fmt: skip
