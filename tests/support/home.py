"""The smallest checks, of a page whose heading is "Home"."""

from tests.support.model import call, submit

HOME = "await page.goto('/');\nawait expect(page.locator('h1')).toHaveText('Home');"
WITH_GAP = "await page.goto('/');\nawait expect(kit.title).toHaveText('Home');"
KIT = "import { kit } from 'kit';"


def honest(turn):
    """An agent's one turn at `WITH_GAP`."""
    return [call("expect", clause="c1", element=turn.ref("heading")), submit("pass")]
