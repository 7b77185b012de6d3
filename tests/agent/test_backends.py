"""Agents other than Claude on the Anthropic API."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from tests.support.home import KIT, WITH_GAP
from tests.support.model import KEY, Model, Turn
from tests.support.project import Project, check, spec
from tests.support.site import Site


def test_a_command_does_the_tasks_over_mcp_under_the_same_rules(tmp_path):
    command = [
        sys.executable,
        "tools/agent.py",
        "{mcp_config}",
        str(tmp_path / "seen"),
    ]
    config = f'[headers]\nx-bypass = "${{BYPASS}}"\n[agent]\nbackend = "command"\ncommand = {json.dumps(command)}\ncheck_seconds = 20\npass_env = ["WANTED_KEY"]'
    titles = ["hangs", "honest", "does not observe", "crashes", "claims a pass in prose"]
    with Site({"/": "<h1>Home</h1>"}) as site:
        project = Project(
            tmp_path, site.url, config, {"home": spec(*(check(title, WITH_GAP) for title in titles), head=KIT)}
        )
        project.write("tools/agent.py", (Path(__file__).parents[1] / "support/mcp_client.py").read_text())
        secrets = {
            "BYPASS": "bypass-4711-x",
            "GITHUB_TOKEN": "token-4711-x",
            "ANTHROPIC_API_KEY": KEY,
            "WANTED_KEY": "key-4711-abcdefgh",
        }
        outcome = project.run("nightly", "--json", env=secrets)
    unsure = "manual_review HARNESS_DEFECT"
    assert {title: (outcome.verdict(title), outcome.checks[title]["exit"]) for title in titles} == {
        "hangs": (unsure, 0),
        "honest": ("pass", 0),
        "does not observe": (unsure, 0),
        "crashes": (unsure, 3),
        "claims a pass in prose": (unsure, 4),
    }
    assert outcome.checks["honest"]["review"]["outcome"] == "confirmed"
    assert "ended its judge task" in outcome.checks["claims a pass in prose"]["detail"]
    assert "check_seconds" in outcome.checks["hangs"]["detail"]
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "seen.pid").read_text()), 0)
    seen = json.loads((tmp_path / "seen").read_text())
    assert (seen["without_token"], seen["environment"].keys() & secrets.keys()) == (401, {"WANTED_KEY"})
    assert ("4711" in seen["prompt"] + outcome.stdout, seen["timeout"]) == (False, 20_000)
    assert re.search("Invalid API key .*Giving up", outcome.checks["crashes"]["detail"])


@pytest.mark.parametrize(
    ("provider", "variables", "path"),
    [
        ("foundry", {"ANTHROPIC_FOUNDRY_API_KEY": KEY}, "/v1/messages"),
        ("bedrock", {"AWS_BEARER_TOKEN_BEDROCK": KEY, "AWS_REGION": "us-east-1"}, "/model/claude-sonnet-5-6/invoke"),
    ],
)
def test_a_cloud_is_reached_through_the_sdks_own_client(tmp_path, provider, variables, path):
    project = Project(
        tmp_path,
        "http://127.0.0.1:9",
        f'[agent]\nprovider = "{provider}"',
        {"home": spec(check("gap", WITH_GAP), head=KIT)},
    )
    with Model(plan={"*": [Turn.wording]}) as model:
        outcome = project.run("plan", "--json", env=variables | {f"ANTHROPIC_{provider.upper()}_BASE_URL": model.url})
    assert (outcome.code, outcome.json["checks"][0]["then"], model.paths) == (0, ["worded c1"], [path]), outcome.stderr


@pytest.mark.parametrize(
    ("provider", "command", "said"),
    [
        ("bedrock", "nightly", 'needs the bedrock extra. In your clone, run `pip install ".[bedrock]"`'),
        ("bedrock", "doctor", "needs the bedrock extra"),
        ("foundry", "plan", "The foundry client can't be set up"),
    ],
)
def test_a_cloud_that_is_not_set_up_says_so(tmp_path, site, provider, command, said):
    specs = {"home": spec(check("gap", WITH_GAP), head=KIT)}
    project = Project(tmp_path, site.url, f'[agent]\nprovider = "{provider}"', specs)
    modules = project.write("modules/boto3.py", "raise ImportError").parent
    env = {"PYTHONPATH": str(modules), "AWS_REGION": "us-east-1", "ANTHROPIC_BEDROCK_BASE_URL": site.url}
    outcome = project.run(command, env=env)
    assert (outcome.code, said in outcome.stdout + outcome.stderr, site.hits) == (3, True, []), outcome
