import pytest

from tests.notify.nights import Nights
from tests.support.github import GitHub
from tests.support.slack import Slack


@pytest.fixture
def github():
    with GitHub() as service:
        yield service


@pytest.fixture
def slack():
    with Slack() as service:
        yield service


@pytest.fixture
def nights(tmp_path, github, slack):
    return Nights(tmp_path, github, slack)
