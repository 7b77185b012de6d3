"""How a check reaches the site: its request policy, its session's options and its account."""

import asyncio
import os
from dataclasses import replace
from pathlib import Path
from typing import Self

from specjudge.browser.accounts import Account, State, read_state
from specjudge.browser.chromium import Chromium
from specjudge.browser.login import borrow_session, sign_in_by_form
from specjudge.browser.request_policy import RequestPolicy
from specjudge.browser.session import SessionSettings
from specjudge.config import Config
from specjudge.domain.check import Check, Use
from specjudge.domain.errors import UnusableError
from specjudge.domain.permissions import Permissions
from specjudge.domain.plan import Planned
from specjudge.planning.permissions import permissions_of
from specjudge.planning.selection import storage_state_of
from specjudge.runner.suite import Suite

DEFAULT_LOGIN_FILE = "playwright/.auth/specjudge.json"
_ACTION_TIMEOUTS = 3  # an action may take this many times as long as `expect_timeout`
_TEST_MILLISECONDS = 30_000  # Playwright's default
_CHECK_SECONDS, _LONGEST_TEST_SECONDS = 120, 600


def site_policy(config: Config, base_url: str, *, writes: bool = False) -> RequestPolicy:
    """For what is no check, such as signing in."""
    permissions = Permissions(config.origins(base_url), writes, sockets=writes or config.guard.websockets)
    return RequestPolicy(permissions, config.guard, config.site_headers)


def site_settings(
    config: Config, site: str, use: Use | None = None, test_timeout: float | None = None
) -> SessionSettings:
    """specjudge.toml wins over the suite. Where neither sets a limit, the test's time-out is one."""
    use = use or Use()
    test = _LONGEST_TEST_SECONDS if test_timeout == 0 else (test_timeout or _TEST_MILLISECONDS) / 1000

    def of_suite(milliseconds: float | None, default: float) -> float:
        return default if milliseconds is None else milliseconds / 1000 or test

    own_action = config.action_timeout or (config.expect_timeout and config.expect_timeout * _ACTION_TIMEOUTS)
    return SessionSettings(
        site,
        use,
        dismiss=config.dismiss,
        ignore_https_errors=config.ignore_https_errors,
        expect_seconds=config.expect_timeout or of_suite(use.expect_timeout, 5),
        action_seconds=config.action_timeout or of_suite(use.action_timeout, own_action or test),
        navigation_seconds=config.navigation_timeout or of_suite(use.navigation_timeout, test),
        test_seconds=test,
        test_id_attribute=config.test_id_attribute or use.test_id_attribute or "data-testid",
        trace=False,
    )


def check_seconds(config: Config, settings: SessionSettings) -> float:
    return config.check_timeout or max(_CHECK_SECONDS, 2 * settings.test_seconds)


def form_credentials() -> tuple[str, str] | None:
    user, password = os.environ.get("STAGING_QA_EMAIL"), os.environ.get("STAGING_QA_PASSWORD")
    return (user, password) if user and password else None


async def sign_in(chromium: Chromium, config: Config, base_url: str, credentials: tuple[str, str]) -> State:
    request_policy = site_policy(config, base_url, writes=True)
    return await sign_in_by_form(
        chromium, request_policy, site_settings(config, base_url), config.login_path or "/login", *credentials
    )


def default_account(suite: Suite, *, signs_in: bool) -> str:
    config = suite.config
    found = (path for path in (DEFAULT_LOGIN_FILE, suite.playwright.storage_state) if path)
    existing = next((path for path in found if (config.root / path).is_file()), None)
    named = config.storage_state or existing or (DEFAULT_LOGIN_FILE if signs_in else "")
    return named and os.path.normpath(named)


def account_name(check: Check, config: Config, default: str) -> str:
    """Its storage state's path; "" when signed out."""
    named = storage_state_of(check, config)
    return default if named is None else named and os.path.normpath(named)


class SiteAccess:
    """Holds the browser. On leaving it, sessions that the site has rotated are saved."""

    def __init__(self, suite: Suite, cdp_url: str | None = None, browser_url: str | None = None) -> None:
        self._suite, self._config, self._cdp_url = suite, suite.config, cdp_url
        self.chromium = Chromium(suite.redactor, suite.test_id_attribute, browser_url)
        self._accounts: dict[tuple[str, str], Account | UnusableError] = {}
        self._opening = asyncio.Lock()
        self._signs_in = bool(cdp_url or form_credentials())
        self.default = default_account(suite, signs_in=self._signs_in)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            for account in self._accounts.values():
                if isinstance(account, Account):
                    account.save()
        finally:
            await self.chromium.close()

    def request_policy(
        self, planned: Planned, *, can_pass_gaps: bool, failed_predecessor: str = "", fail_api: bool = False
    ) -> RequestPolicy:
        config, headers = self._config, self._suite.headers.get(planned.check.id, {})
        permissions = permissions_of(
            planned,
            config,
            can_pass_gaps=can_pass_gaps,
            failed_predecessor=failed_predecessor,
            has_own_headers=bool(headers),
        )
        return RequestPolicy(permissions, config.guard, {**headers, **config.site_headers}, fail_api=fail_api)

    def settings(self, planned: Planned, *, trace: bool, video: bool = False) -> SessionSettings:
        config, check = self._config, planned.check
        settings = site_settings(config, config.site_of(check), check.use, planned.plan.timeout)
        uploads = {name: config.root / path for name, path in check.fixtures.items()}
        return replace(settings, uploads=uploads, trace=trace, video=video)

    async def account(self, check: Check) -> Account:
        """Raises UnusableError if the session can't be had."""
        name, base_url = account_name(check, self._config, self.default), self._config.site_of(check)
        is_fresh = self._signs_in and name == self.default
        if (written := self._suite.storage_states.get(check.id)) and not name:
            self._suite.redactor.learn_state(written)
            return Account({"cookies": [], "origins": []} | written)
        key = (name, base_url if is_fresh else "")
        async with self._opening:
            if key not in self._accounts:
                try:
                    self._accounts[key] = await self._open(name, base_url, is_fresh)
                except UnusableError as error:
                    self._accounts[key] = error
        if isinstance(account := self._accounts[key], UnusableError):
            raise UnusableError(str(account))
        return account

    async def _open(self, name: str, base_url: str, is_fresh: bool) -> Account:
        path: Path | None = None
        if not name:
            return Account(None)
        if is_fresh and self._cdp_url:
            state = await borrow_session(self.chromium, self._cdp_url, self._config.origins(base_url))
        elif is_fresh and (credentials := form_credentials()):
            state = await sign_in(self.chromium, self._config, base_url, credentials)
        else:
            state = read_state(path := self._config.root / name)
        self._suite.redactor.learn_state(state)
        return Account(state if state["cookies"] or state["origins"] else None, path)
