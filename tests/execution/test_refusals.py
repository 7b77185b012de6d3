"""What the agent may not use or claim."""

import pytest

from specjudge.execution.risky_controls import risk_of
from specjudge.execution.variables import as_number


@pytest.mark.parametrize(
    ("control", "step", "risk"),
    [
        ("Pay now", "openCart(page)", "pays"),
        ("Payments", "openCart(page)", ""),
        ("/users/sign_out", "openMenu(page)", "signs out"),
        ("Delete", "await deleteRow(page)", ""),
        ("Delete account", "await deleteRow(page)", "deletes"),
        ("Invite", "await deleteRow(page)", "invites"),
    ],
)
def test_risky_controls(control, step, risk):
    assert risk_of(control, step) == risk


def test_numbers_in_text():
    assert list(map(as_number, ["$1,241.50", "-$3", "Error 500", "2 of 3", "none"])) == [1241.5, -3, None, None, None]
