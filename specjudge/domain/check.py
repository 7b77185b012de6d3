"""A check: one test declaration, with what its annotations and its file say about it."""

from enum import StrEnum
from typing import Any

from specjudge.domain.record import Record


class Policy(StrEnum):
    READONLY = "readonly"
    MOCK_JUDGMENT = "mock-judgment"
    NO_CONFIRM = "safe-interaction-no-confirm"
    SAFE_INTERACTION = "safe-interaction"
    SUBSCRIPTION_MUTATION = "subscription-mutation"
    AUTH_MOCK = "auth-mock"
    SKIP = "skip"

    @property
    def is_judged(self) -> bool:
        return self not in (Policy.SUBSCRIPTION_MUTATION, Policy.AUTH_MOCK, Policy.SKIP)


class Use(Record):
    """What `test.use` sets for a check, over what its Playwright project sets. None is "not said"."""

    storage_state: str | None = None  # relative to the project
    signed_out: bool = False  # `storageState` is undefined or empty
    viewport: tuple[int, int] | None = None
    locale: str | None = None
    timezone: str | None = None
    color_scheme: str | None = None
    base_url: str | None = None  # the spec's own; absolute URLs on it are moved onto the judged site
    # Where its `baseURL` is not the main project's: the way there, as a link from the judged site's base URL.
    base_path: str = ""
    project_storage_state: str | None = None  # the project's file, which specjudge.toml may replace
    test_id_attribute: str | None = None
    # Milliseconds; 0 is no limit.
    expect_timeout: float | None = None
    action_timeout: float | None = None
    navigation_timeout: float | None = None
    # More arguments of `Browser.new_context` in Playwright for Python, such as `is_mobile`.
    context: dict[str, Any] = {}


class Check(Record):
    id: str  # unique, safe as a file name, and the same wherever the test stands in its file
    page: str
    scenario: str
    title: str
    suite: tuple[str, ...] = ()
    file: str
    line: int
    policy: Policy
    skip_reason: str = ""  # `@qa-live-skip`, `test.fixme`, no page used and the like
    always_run: bool = False
    fixtures: dict[str, str] = {}  # name to path, relative to the project
    serial: str = ""  # shared by the checks of one serial describe
    project: str = ""  # the name of the Playwright project that it is judged in
    use: Use = Use()
    source_hash: str = ""  # of all the source that it reaches; line numbers are no part of it

    @property
    def is_judged(self) -> bool:
        return self.policy.is_judged and not self.skip_reason

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def full_title(self) -> str:
        return " › ".join((*self.suite, self.title))

    def public(self) -> dict[str, Any]:
        """The CHECK object of `--json`."""
        return self.model_dump(mode="json", exclude={"use", "serial", "project"})
