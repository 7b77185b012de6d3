"""How a check reaches the site: its request policy, its session's options and its account."""

import asyncio
import os
from collections import Counter
from dataclasses import replace
from typing import Self

from specjudge.browser.accounts import Account, read_state
from specjudge.browser.chromium import Chromium
from specjudge.browser.credentials import Credentials, from_environment
from specjudge.browser.driver import Driver
from specjudge.browser.login import borrow_session
from specjudge.browser.login_form import sign_in_by_form
from specjudge.browser.proxy import Proxy
from specjudge.browser.request_policy import RequestPolicy
from specjudge.browser.session import SessionSettings
from specjudge.browser.stored_sessions import State
from specjudge.compiler import read_playwright_config
from specjudge.config import SIGN_IN_PREFIX, Config, sign_in_prefix
from specjudge.domain.check import Check, Use
from specjudge.domain.errors import UnusableError
from specjudge.domain.permissions import Permissions
from specjudge.domain.plan import Planned
from specjudge.planning.permissions import permissions_of
from specjudge.planning.selection import storage_state_of
from specjudge.runner.network import proxy_of
from specjudge.runner.suite import Suite

DEFAULT_LOGIN_FILE = "playwright/.auth/specjudge.json"
_ACTION_TIMEOUTS = 3  # an action may take this many times as long as `expect_timeout`
_TEST_MILLISECONDS = 30_000  # Playwright's default
# In a row, with no check getting in. More would not help, and might lock the account.
_MOST_SIGN_INS_IN_VAIN = 2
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


def form_credentials(scenario: str | None = None) -> Credentials | None:
    """A scenario's own, or the usual ones."""
    if scenario:
        return from_environment(sign_in_prefix(scenario))
    usual = from_environment(SIGN_IN_PREFIX)
    return usual if usual and usual.email and usual.password else None


def sign_ins(suite: Suite) -> dict[str, Credentials]:
    """The accounts that the harness signs in to, by name."""
    found = {default_account(suite, signs_in=True): form_credentials()}
    for name, scenario in suite.config.scenarios.items():
        if scenario.storage_state and (own := form_credentials(name)):
            found[os.path.normpath(scenario.storage_state)] = own
    return {account: credentials for account, credentials in found.items() if credentials}


async def sign_in(chromium: Chromium, config: Config, settings: SessionSettings, credentials: Credentials) -> State:
    request_policy = site_policy(config, settings.site, writes=True)
    return await sign_in_by_form(chromium, request_policy, settings, config.login_path or "/login", credentials)


def _visitor_settings(config: Config, site: str, user_agent: str | None, proxy: Proxy | None) -> SessionSettings:
    """A firewall must know the browser, and some sites tie a session to its User-Agent."""
    return replace(site_settings(config, site, Use(context={"user_agent": user_agent})), proxy=proxy)


def main_settings(config: Config, site: str) -> SessionSettings:
    """For a command that reads no spec: those of the main Playwright project."""
    playwright = read_playwright_config(config)
    return _visitor_settings(config, site, playwright.user_agent, proxy_of(config, playwright))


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

    def __init__(
        self, suite: Suite, cdp_url: str | None = None, browser_url: str | None = None, *,
        headed: bool = False, driver: Driver | None = None,
    ) -> None:  # fmt: skip
        self._suite, self._config, self._cdp_url = suite, suite.config, cdp_url
        for project in {one.check.project for one in suite.planned}:  # a bad proxy is one error, not one for each check
            proxy_of(suite.config, suite.playwright, project, is_remote=bool(browser_url))
        sites = {suite.config.site_of(one.check) for one in suite.planned}
        uses_tls = any(one.startswith("https:") for site in sites for one in suite.config.origins(site))
        self.chromium = Chromium(
            suite.redactor, suite.test_id_attribute, browser_url, uses_tls=uses_tls, headed=headed, driver=driver
        )
        self._accounts: dict[tuple[str, str], Account | UnusableError] = {}
        self._opening = asyncio.Lock()
        self._is_remote = bool(browser_url)
        self._sign_ins = sign_ins(suite)
        self._sign_ins_in_vain: Counter[tuple[str, str]] = Counter()
        self._refused: set[tuple[str, str]] = set()  # not tried again
        self.default = default_account(suite, signs_in=bool(cdp_url or form_credentials()))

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
        return replace(settings, uploads=uploads, trace=trace, video=video, proxy=self._proxy(check))

    def _proxy(self, check: Check) -> Proxy | None:
        return proxy_of(self._config, self._suite.playwright, check.project, is_remote=self._is_remote)

    async def account(self, check: Check) -> Account:
        """Raises UnusableError if the session can't be had."""
        key = self._key(check)
        if (written := self._suite.storage_states.get(check.id)) and not key[0]:
            self._suite.redactor.learn_state(written)
            return Account({"cookies": [], "origins": []} | written)
        async with self._opening:
            if key not in self._accounts:
                try:
                    self._accounts[key] = await self._open(check)
                except UnusableError as error:
                    self._accounts[key] = error
        if isinstance(account := self._accounts[key], UnusableError):
            raise UnusableError(str(account))
        return account

    async def after_sign_out(self, check: Check) -> None:
        """The next check of this account gets a new session, where the harness can sign in."""
        key = self._key(check)
        async with self._opening:
            if self._credentials(check) and isinstance(self._accounts.get(key), Account):
                del self._accounts[key]

    def note_usable(self, check: Check) -> None:
        """The site took this check's session."""
        self._sign_ins_in_vain.pop(self._key(check), None)

    async def sign_in_again(self, check: Check, ended: Account) -> bool:
        """Whether the check's account has a newer session now. Raises UnusableError if the site refuses one."""
        key = self._key(check)
        async with self._opening:
            if not self._credentials(check):
                return False
            if self._accounts.get(key) is not ended:  # another check has seen to it
                return True
            if key in self._refused or self._sign_ins_in_vain[key] >= _MOST_SIGN_INS_IN_VAIN:
                return False
            self._sign_ins_in_vain[key] += 1
            try:
                self._accounts[key] = await self._open(check)
            except UnusableError:
                self._refused.add(key)
                raise
            return True

    def _credentials(self, check: Check) -> Credentials | None:
        name = account_name(check, self._config, self.default)
        return None if self._is_borrowed(name) else self._sign_ins.get(name)

    def _is_borrowed(self, name: str) -> bool:
        return bool(self._cdp_url) and name == self.default

    def _key(self, check: Check) -> tuple[str, str]:
        """A file is one session. A sign-in gives one for each site."""
        name = account_name(check, self._config, self.default)
        return name, self._config.site_of(check) if name in self._sign_ins or self._is_borrowed(name) else ""

    async def _open(self, check: Check) -> Account:
        config, path = self._config, None
        name, site = self._key(check)
        if not name:
            return Account(None)
        if credentials := self._credentials(check):
            settings = _visitor_settings(config, site, check.use.context.get("user_agent"), self._proxy(check))
            state = await sign_in(self.chromium, config, settings, credentials)
        elif self._cdp_url and self._is_borrowed(name):
            state = await borrow_session(self.chromium, self._cdp_url, config.origins(site))
        else:
            state = read_state(path := config.root / name)
        self._suite.redactor.learn_state(state)
        return Account(state if state["cookies"] or state["origins"] else None, path)
