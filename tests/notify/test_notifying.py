"""What the two services have in common, and what `nightly` and `merge` call."""

import pytest

from specjudge.cli.notifications import check_notify_setup, send_notifications
from specjudge.config import Config, IssuesConfig
from specjudge.domain.errors import Exit, UsageError
from tests.notify.nights import failing, passing
from tests.support.slack import plain

FLAGS = {
    "with_slack": True, "with_issues": True, "notify": "failures", "labels": (), "issue_on": "unsettled",
    "include_harness": False, "allow_public": False,
}  # fmt: skip


@pytest.fixture
def config(nights, monkeypatch):
    for name, value in nights.env.items():
        monkeypatch.setenv(name, value)
    return Config(root=nights.root)


@pytest.mark.parametrize("command", ["slack", "issues"])
def test_a_run_that_is_not_final_is_refused(nights, github, slack, command):
    nights.store(failing("total"), shard=(1, 2))
    shard = nights.run(command)
    nights.store(passing("total", decided_by="agent"))
    unreviewed = nights.run(command)
    assert (shard.code, unreviewed.code, github.hits, slack.hits) == (2, 2, [], [])
    assert "`specjudge merge`" in shard.stderr and "`specjudge review`" in unreviewed.stderr


def test_slack_is_told_when_github_fails(nights, github, slack, config, capsys):
    github.private = False
    assert send_notifications(nights.store(failing("total")), config, FLAGS) is Exit.NOT_TESTED
    printed = capsys.readouterr()
    assert (len(slack.messages), printed.out) == (1, "") and "is public" in printed.err


def test_issues_are_filed_when_slack_fails(nights, github, slack, config, capsys):
    slack.answers = [plain("no_service", 404)]
    assert send_notifications(nights.store(failing("total")), config, FLAGS) is Exit.NOT_TESTED
    assert (len(github.issues), capsys.readouterr().out) == (1, "")


@pytest.mark.parametrize(
    ("name", "flag"), [("GITHUB_TOKEN", "with_issues"), ("GITHUB_REPOSITORY", "with_issues"), ("SLACK_WEBHOOK_URL", "with_slack")]
)  # fmt: skip
def test_a_variable_is_required_before_the_run_only_with_its_flag(config, monkeypatch, name, flag):
    monkeypatch.delenv(name)
    check_notify_setup(FLAGS | {flag: False}, config)
    with pytest.raises(UsageError, match=f"{name} is not set"):
        check_notify_setup(FLAGS, config)


def test_what_else_would_waste_a_night_is_refused_before_it(nights, config, monkeypatch):
    with pytest.raises(UsageError, match="footer"):
        check_notify_setup(FLAGS, config.model_copy(update={"issues": IssuesConfig(footer="x" * 5_000)}))
    nights.write("specjudge-acks.toml", "[[ack")
    with pytest.raises(UsageError, match="not valid TOML"):
        check_notify_setup(FLAGS, config)
    monkeypatch.setenv("SLACK_WEBHOOK_URL", "http://hooks.shop.test/x")
    with pytest.raises(UsageError, match="https://"):
        check_notify_setup(FLAGS, config)
