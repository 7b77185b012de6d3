"""`[replace]`, `[env]`, and the imports that a package.json decides."""

import json

import pytest

from specjudge.domain.errors import UsageError
from tests.compiler.writing import IMPORT, READONLY, outline, read

HELPERS = "export const open = (page) => page.goto('/old'); export const title = 'Old';"


def plan_of(root, head, body, files, **settings):
    spec = f"{'' if ' test ' in head else IMPORT}{head}\ntest('t', async ({{ page, server }}) => {{ {body} }});"
    return read(root, {"e2e/a.spec.ts": spec, **files}, defaults=READONLY, **settings).planned[0]


@pytest.mark.parametrize(
    ("head", "prefix"),
    [
        ("import { open, title } from './helpers';", ""),
        ("import { open, title } from './all';", ""),
        ("import { open, title } from '@/helpers.js';", ""),
        ("import * as kit from './helpers';", "kit."),
        ("const { open, title } = require('./helpers');", ""),
    ],
)
def test_a_file_is_replaced_however_it_is_imported_and_keeps_its_other_exports(tmp_path, head, prefix):
    files = {
        "e2e/helpers.ts": HELPERS,
        "e2e/all.ts": "export * from './helpers';",
        "tsconfig.json": json.dumps({"compilerOptions": {"paths": {"@/*": ["./e2e/*"]}}}),
        "live.ts": "export const open = (page) => page.goto('/new');",
    }
    body = f"await {prefix}open(page); await expect(page).toHaveTitle({prefix}title);"
    plan = plan_of(tmp_path, head, body, files, replace={"e2e/helpers.ts": "live.ts"}).plan
    assert (outline(plan), plan.replacements) == (['goto "/new"', 'expect page toHaveTitle("Old")'], ("live.ts",))


def test_a_replacement_can_override_one_fixture_of_the_original(tmp_path):
    files = {
        "e2e/fixtures.ts": """import { test as base } from '@playwright/test'; import { launch } from 'kit';
            export const test = base.extend({ server: async ({}, use) => { await use(await launch()); } });""",
        "live.ts": """import { test as base } from './e2e/fixtures';
            export const test = base.extend({ server: async ({}, use) => use({ url: '/live' }) });""",
    }
    arguments = ("import { test } from './fixtures';", "await page.goto(server.url);", files)
    assert plan_of(tmp_path, *arguments).plan.gaps[0].module == "kit"
    assert outline(plan_of(tmp_path, *arguments, replace={"e2e/fixtures.ts": "live.ts"}).plan) == ['goto "/live"']


def test_an_edit_to_a_replacement_or_a_variable_changes_the_check(tmp_path):
    def source_hash(path, target):
        files, body = {"live.ts": f"export const path = '{path}';"}, "await page.goto(path + process.env.TARGET);"
        settings = {"replace": {"kit": "live.ts"}, "env": {"TARGET": target}}
        return plan_of(tmp_path, "import { path } from 'kit';", body, files, **settings).check.source_hash

    assert len({source_hash("/a", "x"), source_hash("/b", "x"), source_hash("/a", "y"), source_hash("/a", "x")}) == 3


@pytest.mark.parametrize(
    ("entry", "said"),
    [({"kit": "gone.ts"}, "gone.ts"), ({"e2e/gone.ts": "live.ts"}, "e2e/gone.ts"), ({"kit": "../out.ts"}, "out.ts")],
)
def test_a_wrong_entry_is_named(tmp_path, entry, said):
    (tmp_path / "out.ts").write_text("")
    with pytest.raises(UsageError, match=said):
        plan_of(tmp_path / "project", "", "", {"live.ts": ""}, replace=entry)


def test_only_listed_variables_are_known(tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER", "leaked")
    body = "for (const one of [process.env.A, process.env.B ?? 'unset', process.env.OTHER]) await page.goto(one);"
    lines = outline(plan_of(tmp_path, "", body, {}, env={"A": "a", "B": False}).plan)
    assert lines == ['goto "a"', 'goto "unset"', "gap value", 'goto "⟦process.env.OTHER⟧"']


@pytest.mark.parametrize(
    ("specifier", "manifests"),
    [
        ("#kit/helpers", {"package.json": {"imports": {"#kit/*": {"default": "./packages/kit/src/*.ts"}}}}),
        ("@acme/kit/helpers", {"package.json": {"workspaces": ["packages/*"]}, "packages/kit/package.json": {"name": "@acme/kit"}}),
        ("kit", {"package.json": {"workspaces": {"packages": ["packages/**"]}},
                 "packages/kit/package.json": {"name": "kit", "exports": {".": {"import": "./src/helpers.js"}}}}),
        ("kit", {"pnpm-workspace.yaml": None, "packages/kit/package.json": {"name": "kit", "main": "src/helpers.ts"}}),
    ],
)  # fmt: skip
def test_package_json_leads_to_a_file_of_the_project(tmp_path, specifier, manifests):
    files = {name: json.dumps(data) if data else "packages:\n  - 'packages/*'\n" for name, data in manifests.items()}
    files["packages/kit/src/helpers.ts"] = HELPERS
    planned = plan_of(tmp_path, f"import {{ open }} from '{specifier}';", "await open(page);", files)
    assert outline(planned.plan) == ['goto "/old"']
