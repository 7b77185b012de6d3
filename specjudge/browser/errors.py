"""How work in the browser goes wrong."""

import re

from playwright.async_api import Error as PlaywrightError


class Missed(Exception):
    """The site did not let a step be done: its control is gone, or the page never came."""


class Hung(Missed):
    def __init__(self) -> None:
        super().__init__("the page does not respond")


class TimedOut(Missed):
    """`waited_for` is the last thing that held Playwright up, if its call log names one."""

    def __init__(self, error: PlaywrightError) -> None:
        super().__init__(first_line(error))
        lines = reversed(str(error).partition("\nCall log:")[2].splitlines())
        self.waited_for = next((said for line in lines for end, said in _WAITS.items() if line.endswith(end)), "")


class Unreachable(Exception):
    """The site could not be reached at all."""


class Unsupported(Exception):
    """A step or expectation that can't be carried out as it is written."""


class Undeclared(Unsupported):
    """An upload or an API write that no annotation or setting allows."""


class Crashed(Exception):
    """The tab or the browser is gone."""


PAGE_LOADING = "the next page was still loading"
_WAITS = {
    "intercepts pointer events": "covered by another element",
    "element is not stable": "still moving",
    "element is not enabled": "disabled",
    "element is not editable": "read-only",
    "element is outside of the viewport": "outside the viewport",
    "element was detached from the DOM, retrying": "replaced again and again",
    "did not find some options": "no such option",
    "option being selected is not enabled": "that option is disabled",
    "waiting for scheduled navigations to finish": PAGE_LOADING,
}
_GONE = re.compile(r"(?:Target|Page) crashed|(?:context or browser|Browser) has been closed|Connection closed")
_MALFORMED = re.compile(r"while parsing (?:css )?selector|Unknown engine|is not a valid (?:selector|XPath)|Unknown key")


def first_line(error: Exception) -> str:
    return re.sub(r"^\w+\.\w+: (?:Error: )?", "", str(error).partition("\n")[0])


def raise_if_not_the_sites_doing(error: PlaywrightError | AssertionError) -> None:
    # The call log and the snapshot quote the page, which must not get a say in this.
    lines = re.split(r"\nCall log:|\nAria snapshot:", str(error))[0].splitlines()
    said = "\n".join(line for number, line in enumerate(lines) if line.startswith("Error: ") or not number)
    if isinstance(error, AssertionError):
        said = said.partition("\n")[2]
    if _GONE.search(said):
        raise Crashed("The browser tab crashed or was closed.") from None
    if _MALFORMED.search(said):
        raise Unsupported(said.splitlines()[-1]) from None
