"""The inputs of the judging agent's tools. Their docstrings are what the model reads."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from specjudge.agent.task import Arguments
from specjudge.domain.actions import ACTIONS
from specjudge.domain.live import LONGEST_FORMULA
from specjudge.domain.matchers import MATCHERS
from specjudge.domain.vocabulary import AgentReading

if TYPE_CHECKING:
    AgentAction = str
    Matcher = str
else:  # as literals, so that the tools' schemas list them
    AgentAction = Literal[tuple(kind for kind, row in ACTIONS.items() if row.agent != "no")]
    Matcher = Literal[tuple(name for name, row in MATCHERS.items() if row.expects != "data")]


class Look(Arguments):
    """A fresh accessibility snapshot of the page, with a ref for each element. Results of act and next already
    show the page, so call this only for another part of a long page. The page's timers stand still
    between your moves: to let it go on, act wait."""

    ref: str = ""
    """Show only what is inside this element."""
    part: int = 1
    """For a page that is too long for one result."""


class Find(Arguments):
    """Search the whole page, however long. With only `text`: the snapshot's lines that hold it, with refs.
    With `locator`, `role`, `test_id` or `css`: the matches of that locator and a handle for it, such as L7 (all
    matches, as toHaveCount needs) or L7:0 (the first). Snapshots show no test ids or classes; this does."""

    text: str = ""
    """Text to look for. With another field, only matches that contain it."""
    locator: str = ""
    """A handle or a ref. With role, test_id or css: search inside it."""
    role: str = ""
    test_id: str = ""
    css: str = ""


class Screenshot(Arguments):
    """A picture of what is on the screen, for layout, charts and images."""


class Network(Arguments):
    """The page's latest calls with their statuses, and what the guard blocked. With `url`, their JSON answers."""

    url: str = ""
    """Text that the URL holds."""


class Console(Arguments):
    """The page's console errors."""


class Act(Arguments):
    """Do one thing in the browser, to carry out the gap or the stuck step that the plan is at. Call next when
    that item is complete."""

    action: AgentAction
    element: str = ""
    """A ref or a handle. Without it, type and press go to the focused element, and scroll moves the page."""
    value: str = ""
    """fill, type: the text, which may hold ⟦placeholders⟧. press: the key. select: the option. goto: the path.
    drag: the element to drop on. scroll: pixels. wait: milliseconds. switch_tab: its number. viewport: 800x600.
    mouse_move: optional pixels right and down from the element's middle, as 40,0."""


class Upload(Arguments):
    """Give a declared fixture to a file input, or to a button that opens a file chooser."""

    element: str
    fixture: str


class Request(Arguments):
    """Call the site's API, to do what a set-up gap does or to read what an assertion is about. A write is sent only
    if the team's config names it, and the spec's step means it. The answer is kept for formulas, as
    ⟦name⟧.status, ⟦name⟧.ok and JSON.parse(⟦name⟧.text)."""

    name: str
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
    url: str
    """A path on the site, which may hold ⟦placeholders⟧."""
    body: str = ""
    """A JavaScript expression that is sent as JSON, such as {name: "Note " + ⟦unique⟧}."""


class CaptureValue(Arguments):
    """Have the harness read a value now and keep it, to compare with later or to fill one of the plan's
    ⟦placeholders⟧."""

    name: str
    reading: AgentReading | None = None
    formula: str = ""
    """In place of a reading: a JavaScript expression over ⟦placeholders⟧ that have values."""
    element: str = ""
    argument: str = ""
    """attribute, css: its name. storage: the key. status: text that the call's "METHOD URL" holds."""
    extract: str = ""
    """A regular expression: keep only its first group, such as one parameter of the URL."""


class Next(Arguments):
    """The item that the plan is at is done (a gap), or should be run now (a step that is optional, lacked a value
    or an element, or was stuck), or the loop is over. The harness then runs on until it needs you again."""

    values: dict[str, str] = {}
    """For the plan's unknown placeholders, by name without the brackets."""
    element: str = ""
    """What the <...> at the start of the step's locator stands for."""
    through: str = ""
    """Also run the optional items up to and including this id."""


class Skip(Arguments):
    """Pass over optional items whose branch is not taken on this page, or a script or set-up that can't be imitated."""

    reason: str
    through: str = ""
    """The last item to pass over. Default: only the current one."""


class Repeat(Arguments):
    """At the end of a loop: go round it again."""


class Expect(Arguments):
    """Have the harness measure the clause that is due. Give only what the plan leaves open: a locator, matcher or
    value that the spec fixes is used whatever you send. You get one try, so be sure of the element."""

    clause: str
    element: str = ""
    values: dict[str, str] = {}
    """For the plan's unknown placeholders, by name without the brackets."""
    matcher: Matcher | None = None
    value: str | None = None
    """What is expected. ⟦name⟧ alone compares with a captured value."""
    plus: float = 0
    """Added to that captured value: 1 for one more than before."""
    regex: bool = False
    negated: bool = False
    argument: str = ""
    """The attribute or CSS property; or as for capture."""
    reading: AgentReading | None = None
    """For value matchers (toBe, toContain, toBeGreaterThan...): what to read from the element or the page."""
    extract: str = ""
    """As for capture."""
    formula: str = ""
    """As for capture."""


class LiveValues(Arguments):
    """Say what stands on the live site for some of the mock's examples, such as a name or a count. Each example is
    replaced wherever it stands whole in a step, a locator or an expected value, and the harness runs on. If an
    earlier step had it, as a URL may, the harness goes through again from that page. A formula may use
    api("/path"), texts("css") and number(text)."""

    values: dict[str, str] = Field(min_length=1)
    """Each example as the spec has it, without quotes, and its formula: {"Demo": "api('/api/teams')[0].name"}."""


class LiveRule(Arguments):
    """Have the harness decide the clause that is due by a JavaScript expression, which must give true. In it,
    `shown` is the visible text of each element that the clause's locator finds, with single spaces between cells
    and lines. It may also use texts("css") for the same of other elements, api("/path") for the page's JSON, and
    number(text), which gives 1250.5 for "$1,250.50 due". Check every row. If it is false, the clause has failed."""

    clause: str
    rule: str = Field(max_length=LONGEST_FORMULA)
    css: str = ""
    """Only if the clause's own locator names mock data: a selector for the elements that it means."""


class Opine(Arguments):
    """Give your opinion on the clause that is due, where you were told that you may. The harness
    keeps the element's text and picture, and a reviewer checks your opinion against them, so name an element that
    holds all that you relied on. It is asked for again whenever that text changes, so use it only where no matcher
    or rule can say it."""

    clause: str
    element: str = ""
    """Default: the whole page."""
    holds: bool
    reason: str
    visual: bool = False
    """True if the opinion rests on the picture (a chart, an image, layout) and not only on the text."""


class Answer(Arguments):
    """End the check with your verdict."""

    result: Literal["pass", "fail", "manual_review"]
    cause: Literal["NONE", "PRODUCT_DEFECT", "SPEC_GAP", "ENVIRONMENT_DEFECT", "HARNESS_DEFECT"] = "NONE"
    confidence: Literal["low", "medium", "high"]
    summary: str
    """One or two sentences for the person who must act."""
    spec_gap: Literal["", "locator", "data"] = ""
    """With manual_review. locator: the page is right, but the spec's locator no longer finds the element.
    data: the data or role that the test assumes is not on this site."""
    element: str = ""
    """With spec_gap locator: the element that the spec means. The harness measures it."""
