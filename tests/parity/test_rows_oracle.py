"""The rows are right: @playwright/test passes each on its healthy page, and fails it on each broken one."""

import pytest

from tests.parity.staging import CHOSEN, assert_outcomes, under_playwright


@pytest.mark.parametrize("config", CHOSEN, ids=lambda config: config.name)
def test_playwright_gives_each_rows_outcomes(tmp_path, config):
    results = under_playwright(tmp_path, config, CHOSEN[config])
    assert_outcomes(results, {case.title: case.by_playwright for case in CHOSEN[config]}, tmp_path)
