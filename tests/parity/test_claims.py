"""Nothing is claimed without a row in the table."""

import re
from collections import Counter

import pytest

from tests.parity import claims
from tests.parity.rows import ROWS

CLAIMED = {
    "actions": claims.of_actions(),
    "readings": claims.of_readings(),
    "matchers": claims.of_matchers(),
    "config keys": set(claims.CONFIG_KEYS),
}


@pytest.mark.parametrize("topic", CLAIMED)
def test_each_claim_has_a_row(topic):
    assert CLAIMED[topic]
    assert sorted(CLAIMED[topic] - {claim for row in ROWS for claim in row.claims}) == []


def test_each_row_uses_what_it_claims():
    def unused(row):
        written = f"{row.body} {row.config.source}" + f" test.use {row.use}" * bool(row.use)
        return set(".".join(row.claims).split(".")) - set(re.findall(r"\w+", written))

    assert {row.name: unused(row) for row in ROWS if unused(row)} == {}


def test_rows_have_names_of_their_own():
    assert [name for name, count in Counter(row.name for row in ROWS).items() if count > 1] == []
