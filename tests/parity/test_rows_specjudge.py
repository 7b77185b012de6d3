"""specjudge gives each row the outcomes that @playwright/test gives it, but for the rows that are marked stricter."""

import pytest

from tests.parity.staging import CHOSEN, assert_outcomes, under_specjudge


@pytest.mark.parametrize("config", CHOSEN, ids=lambda config: config.name)
def test_specjudge_gives_each_rows_outcomes(tmp_path, config):
    results = under_specjudge(tmp_path, config, CHOSEN[config])
    assert_outcomes(results, {case.title: case.by_specjudge for case in CHOSEN[config]}, tmp_path)
