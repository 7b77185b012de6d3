"""Where a check that must not confirm stops."""

import pytest

from specjudge.compiler import read_project
from specjudge.config import Config
from specjudge.planning.prepare import prepare
from tests.support.project import Project, check, spec


@pytest.mark.parametrize(
    ("story", "stop"),
    [
        ("Delete, dialog, Delete", 2),
        ("Settings, Delete account, dialog", None),
        ("Delete, dialog, Cancel", 2),
        ("Löschen, Wirklich?, Ja, Gelöscht?", 2),
        ("Löschen, Wirklich?, Ja, dialog", 2),
        ("Mehr, Löschen, dialog, Ja, Rückgängig", 3),
        ("Löschen, Wirklich?", None),
        ("Cancel plan, dialog, Yes cancel", 2),
        ("Edit, Save, Saved?", 2),
        ("Remove, dialog, primary", 2),
        ("Pay now, Paid?", 1),
    ],
)
def test_the_stop_is_before_the_confirming_step(tmp_path, story, stop):
    def line(word):
        if word == "dialog" or word.endswith("?"):
            return f"await expect(page.{'getByRole' if word == 'dialog' else 'getByText'}('{word}')).toBeVisible();"
        return f"await page.getByRole('button', {{ name: '{word}' }}).click();"

    body = "await page.goto('/');\n" + "\n".join(map(line, story.split(", ")))
    Project(tmp_path, specs={"a": spec(check("a", body, "safe-interaction-no-confirm"))})
    config = Config(root=tmp_path)
    assert prepare(read_project(config).planned[0], config).plan.stop == (f"s{stop + 1}" if stop else "")
