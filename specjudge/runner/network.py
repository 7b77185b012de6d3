"""How this machine reaches the site, and under which name."""

from specjudge.browser.proxy import Proxy, from_environment, from_playwright
from specjudge.config import Config
from specjudge.domain.vocabulary import PLACEHOLDER
from specjudge.specs.playwright_config import PlaywrightConfig


def proxy_of(
    config: Config, playwright: PlaywrightConfig, project: str | None = None, *, is_remote: bool = False
) -> Proxy | None:
    """That of a Playwright project, or of the main one. This machine's variables say nothing of a remote browser."""
    if not (option := playwright.proxies.get(playwright.main_project if project is None else project)):
        return None if is_remote else from_environment()
    secrets = config.secrets
    return from_playwright(
        {name: PLACEHOLDER.sub(lambda found: secrets.get(found[1], ""), value) for name, value in option.items()}
    )
