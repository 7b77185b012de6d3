"""CTRF reports against the published schema. Install it first: `npm install --no-package-lock --prefix tests/parity`."""

import json

import pytest
from jsonschema import Draft7Validator

from specjudge.reports import ctrf
from specjudge.reports.summary import Background
from tests.parity.playwright_runner import NODE_MODULES
from tests.reports.records import HOSTILE, ack, saying_everywhere, site_down, store, verdict

EVERY_KIND = [
    *(verdict(result, result) for result in ("fail", "pass", "manual_review", "skip")),
    verdict(""),
    site_down("saves"),
    saying_everywhere(HOSTILE),
]


@pytest.mark.parametrize("verdicts", [EVERY_KIND, []], ids=["every kind", "an empty shard"])
def test_the_report_is_valid(tmp_path, verdicts):
    schema = json.loads((NODE_MODULES / "ctrf/dist/ctrf-schema-0.0.json").read_text(encoding="utf-8"))
    run = store(tmp_path, *verdicts, files={"screenshot.png": b"x", "console.txt": b"x"}, build="41")
    ack(tmp_path, EVERY_KIND[0])
    report = json.loads(ctrf.render(run, Background(tmp_path)))
    validator = Draft7Validator(schema, format_checker=Draft7Validator.FORMAT_CHECKER)
    assert [error.message for error in validator.iter_errors(report)] == []
    assert not validator.is_valid(report | {"unknown": 1})
