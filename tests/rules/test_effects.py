"""What a gap's words say that it does."""

import pytest

from specjudge.planning.rules.effects import effect_of


@pytest.mark.parametrize(
    ("statement", "nature", "is_used", "effect"),
    [
        ("await kit.clickSave(page);", "act", False, "drives"),
        ("await row.evaluate((el) => el.click());", "script", False, "drives"),
        ("const name = await nameOf(page);", "act", True, "looks"),
        ("await page.waitForFunction(() => window.ready === true);", "script", False, "looks"),
        (
            "return page.evaluate(() => {\n  // eslint-disable-next-line\n  return stages.length;\n});",
            "script",
            True,
            "looks",
        ),
        ("await kit.useSandbox(page);", "act", False, "unclear"),
        ("const team = await createTeam(page);", "act", True, "unclear"),
        ("return page.evaluate(() => { window.dryRun = true; });", "script", True, "unclear"),
        ("await page.clock.fastForward('30:00');", "script", False, "unclear"),
    ],
)
def test_effect(statement, nature, is_used, effect):
    assert effect_of(statement, nature, is_used=is_used) == effect
