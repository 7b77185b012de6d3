import os

import pytest

from tests.support.project import clean_environment
from tests.support.site import Site

# A worker takes a whole file, so one of these that started last would leave the others idle.
_SLOWEST_FIRST = (
    "test_replay", "test_guard", "test_sessions", "test_commands", "test_probe", "test_scan_and_diagnose",
    "test_judging", "test_live_formulas", "test_sign_in", "test_cut_short",
    "test_week", "test_issues", "test_wheel", "test_backends", "test_secrets",
    "test_absences", "test_api_steps", "test_set_up", "test_timing_and_values", "test_approvals", "test_writes", "test_shards",
)  # fmt: skip


def pytest_collection_modifyitems(items):
    order = {name: place for place, name in enumerate(_SLOWEST_FIRST)}
    items.sort(key=lambda item: order.get(item.path.stem, len(order)))


@pytest.fixture(autouse=True)
def no_inherited_keys_or_sites(monkeypatch):
    clean = clean_environment()
    for name in os.environ.keys() - clean.keys():
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", clean["no_proxy"])


@pytest.fixture
def site():
    with Site({"/": "<h1>Home</h1>"}) as running:
        yield running
