"""The timeouts that a test sets as it runs. All are in milliseconds, and 0 is no limit."""

from specjudge.compiler.javascript.inference import longest_of
from specjudge.domain.actions import ACTIONS
from specjudge.domain.vocabulary import Action

DEFAULT = 30_000  # of a test
_NAVIGATES = ("goto", "reload", "back", "forward", "wait_url", "wait_load")


class Timeouts:
    def __init__(self) -> None:
        self.of_test: float | None = None
        self._is_slow = False
        self._defaults: dict[tuple[int | None, bool], float] = {}  # by tab (None: the context) and "for navigation"

    def set_for_test(self, timeout: float, *, is_sure: bool) -> None:
        self.of_test = timeout if is_sure else longest_of(timeout, DEFAULT if self.of_test is None else self.of_test)

    def slow(self) -> None:
        if not self._is_slow:
            self._is_slow, self.of_test = True, 3 * (DEFAULT if self.of_test is None else self.of_test)

    def set_default(self, tab: int | None, timeout: float, *, for_navigation: bool, is_sure: bool) -> None:
        key = (tab, for_navigation)
        self._defaults[key] = timeout if is_sure else longest_of(timeout, self._defaults.get(key, DEFAULT)) or 0

    def applied_to(self, action: Action, tab: int | None) -> Action:
        """With the timeout that `setDefaultTimeout` or `setDefaultNavigationTimeout` gives it."""
        if not self._defaults or "timeout" in action.options:
            return action
        if action.kind in _NAVIGATES:
            order = [(tab, True), (tab, False), (None, True)]  # Playwright Test always gives the context one of its own
        elif action.kind in ("watch", "capture") or (action.locator and ACTIONS[action.kind].methods):
            order = [(tab, False), (None, False)]
        else:
            return action
        timeout = next((self._defaults[key] for key in order if key in self._defaults), None)
        return (
            action if timeout is None else action.model_copy(update={"options": action.options | {"timeout": timeout}})
        )
