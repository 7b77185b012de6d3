"""The tests that a Playwright config keeps away, and the headers that it sends."""

import pytest

from specjudge.domain.errors import UsageError
from tests.compiler.writing import IMPORT, READONLY, read

BODY = "async ({ page }) => { await page.goto('/'); }"
SPEC = f"""{IMPORT}
test('plain', {BODY});
test('titled @wipe', {BODY});
test('tagged', {{ tag: ['@slow', '@wipe'] }}, {BODY});
test.describe('admin', {{ tag: '@wipe' }}, () => {{ test('inside', {BODY}); }});
"""
ALL, WIPES = ["plain", "titled @wipe", "tagged", "inside"], ["titled @wipe", "tagged", "inside"]


def project_with(root, settings, **config):
    files = {"playwright.config.ts": f"export default defineConfig({settings});", "e2e/Local/a.spec.ts": SPEC}
    return read(root, files, defaults=READONLY, base_url="https://staging.test", **config)


@pytest.mark.parametrize(
    ("settings", "skipped", "read_only"),
    [
        ("{ testDir: 'e2e', grep: undefined }", [], []),
        ("{ grepInvert: /@WIPE/i }", WIPES, []),
        ("{ grep: [/nothing/, /a.spec.ts plain$/] }", WIPES, []),
        ("{ testIgnore: '**/local/**' }", ALL, []),
        ("{ testIgnore: [/Local/] }", ALL, []),
        ("{ testIgnore: 'other/*' }", [], []),
        ("{ testMatch: '*.e2e.ts' }", ALL, []),
        ("{ grepInvert: /@wipe/ }, { use: { locale: 'de' } }", WIPES, []),
        ("{ projects: [{ name: 'setup', testMatch: /setup/ }, { name: 'chromium', grepInvert: /@wipe/ }] }", WIPES, []),
        ("{ grepInvert: /@wipe/, projects: [{ name: 'a' }, { name: 'b', grepInvert: /@slow/ }] }", ["tagged"], []),
        ("{ projects: [{ name: 'local' }, { name: 'live', grepInvert: /@wipe/, use: { baseURL: 'https://staging.test' } }] }",
         WIPES, []),
        ("{ grepInvert: process.env.CI ? /@wipe/ : undefined }", [], WIPES),
        ("{ ...(process.env.CI && { grepInvert: /@wipe/ }) }", [], WIPES),
        ("{ testIgnore: ['a', ...(process.env.CI ? [] : ['other/*'])] }", [], []),
        ("{ testIgnore: ['a', ...(process.env.CI ? [] : ['Local/*'])] }", [], ALL),
        ("{ projects: [{ grepInvert: /@wipe/ }, ...(process.env.LOCAL ? [{ name: 'all' }] : [])] }", [], WIPES),
        ("{ grep: new RegExp(process.env.ONLY) }", [], ALL),
        ("{ ...preset() }", [], ALL),
        ("{ use: { ...devices['Pixel 7'], ...(process.env.CI ? { video: 'on' } : {}) } }", [], []),
        ("{ use: { extraHTTPHeaders: { 'x-dry-run': process.env.DRY } } }", [], ALL),
        ("{ use: { extraHTTPHeaders: process.env.CI ? { 'x-dry-run': '1' } : undefined } }", [], ALL),
        ("{ use: { contextOptions: { extraHTTPHeaders: headers() } } }", [], ALL),
    ],
)  # fmt: skip
def test_what_the_config_rules_out(tmp_path, settings, skipped, read_only):
    planned = project_with(tmp_path, settings).planned
    assert [one.check.title for one in planned if one.check.skip_reason] == skipped
    assert [one.check.title for one in planned if one.plan.no_writes] == read_only


def test_a_header_that_specjudge_toml_sets_need_not_be_known(tmp_path):
    settings = "{ use: { extraHTTPHeaders: { 'x-dry-run': '1', 'X-Token': process.env.TOKEN } } }"
    project = project_with(tmp_path, settings, headers={"x-token": "live"})
    first = project.planned[0]
    assert (first.plan.no_writes, project.headers[first.check.id]) == ("", {"x-dry-run": "1"})


def test_policies_without_a_scenario_are_an_error(tmp_path):
    with pytest.raises(UsageError, match=r"a\.spec\.ts:1: the file has policies but no scenario"):
        read(tmp_path, {"a.spec.ts": f"{IMPORT}// @qa-live-policy: readonly\ntest('t', {BODY});"})
