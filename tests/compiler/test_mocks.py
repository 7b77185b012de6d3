"""Live annotations, what is no gap in a mocked test, and what its mocks answer."""

import base64
import json
import zipfile

import pytest

from specjudge.compiler import MockReader
from specjudge.config import Config
from specjudge.domain.errors import UsageError
from specjudge.domain.mocks import UNKNOWN, ApiAnswer, ApiRequest
from tests.compiler.writing import IMPORT, READONLY, check_of, checks_of, outline, read

ROUTE = "await page.route('**/api/items', (route) => route.fulfill({ json: items }));\n"
SEES = "await expect(page.getByText('Demo')).toBeVisible();\n"
FS = "import fs from 'node:fs'; import { build, check, seed } from 'kit';"
MERGE = "function merge(a, b) { for (const key of Object.keys(b)) a[key] = merge(a[key], b[key]); return a; }"


@pytest.mark.parametrize(
    ("body", "gaps"),
    [
        ("const items = JSON.parse(fs.readFileSync('items.json', 'utf8'));", []),
        ("const items = JSON.parse(await fs.promises.readFile('items.json', 'utf8'));", []),
        ("const items = build(3);", []),
        ("const items = merge(build(3), { a: { b: 1 } });", []),
        ("const items = []; await page.addInitScript(() => { window.fake = true; });", []),
        ("const items = []; await page.addInitScript(() => { window.sent = []; }); expect(await page.evaluate(() => window.sent?.length ?? 0)).toBe(0);", ["gap script"]),
        ("const items = build(3); await page.getByText(items[0].name).click();", ["gap value"]),
        ("const items = []; const parsed = check(await page.title());", ["gap value"]),
        ("const items = await seed();", ["gap setup"]),
    ],
)  # fmt: skip
def test_what_only_feeds_a_mock_is_no_gap(tmp_path, body, gaps):
    plan = check_of(tmp_path, f"{body}\n{ROUTE}{SEES}", FS + MERGE).plan
    assert [line for line in outline(plan) if line.startswith("gap")] == gaps


def test_without_mocks_those_stay_gaps(tmp_path):
    body = f"await page.addInitScript(() => {{ window.fake = true; }}); const items = build(3);\n{SEES}"
    assert outline(check_of(tmp_path, body, FS).plan)[:2] == ["gap script", "gap value"]


def mocked(above="", inside=""):
    return f"const items = [];\n{above}\ntest('t', async ({{ page }}) => {{\n{ROUTE}{inside}\n{SEES}}});"


def test_the_nearest_live_value_wins_and_a_rule_may_stand_in_a_helper(tmp_path):
    helper = "export async function total(page) {\n// @qa-live-rule: shown[0] !== '0'\nawait expect(page.locator('p'))\n.toHaveText('3');\n}"
    spec = f"""import {{ total }} from './total';
        // @qa-live-value: "Demo" = api("/a").name
        // @qa-live-value: 3.0 = api("/a").count
        test.describe('d', () => {{
        {mocked("// @qa-live-value: 'Demo' = api('/b').name // a note", "await total(page);")}
        test('binding', async ({{ page }}) => {{ await total(page); }});
        }});"""
    live, binding = checks_of(tmp_path, spec, {"total.ts": helper})
    assert list(map(str, live.plan.live)) == [
        "\"Demo\" = api('/b').name // a note",
        '3 = api("/a").count',
        "c1: shown[0] !== '0'",
    ]
    assert binding.plan.live == ()


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (mocked("// @qa-live-value: Demo = api('/a')"), "takes a quoted text or a number"),
        (mocked("// @qa-live-value: 'Demo' = api('/a'"), "can't be read (SyntaxError"),
        (mocked("// @qa-live-value: 'Demo' = 1); (2"), "can't be read (SyntaxError"),
        (mocked("// @qa-live-value: 'Demo' = shown[0]"), "shown is not defined"),
        (mocked("// @qa-live-value: 'Demo' = api('/a')\n// @qa-live-value: \"Demo\" = api('/b')"), "is given twice"),
        (mocked(inside="// @qa-live-value: 'Demo' = api('/a')"), "is misplaced"),
        (mocked("// @qa-live-rule: shown[0] === 'a'"), "Put it on the line above an assertion"),
        (mocked(inside="// @qa-live-rule: shown[0] === 'a'\nawait page.reload();"), "Put it on the line above an assertion"),
        (mocked(inside="// @qa-live-rule: Date.now() > number(shown[0])"), "it uses the clock"),
        (mocked(inside="// @qa-live-rule: true\n// @qa-live-rule: false"), "is given twice"),
        (mocked(inside="// @qa-live-rules: true"), "Did you mean `// @qa-live-rule: true`"),
        (mocked(inside=f"// @qa-live-rule: {'1 + ' * 600}1"), "longer than 2,000 characters"),
        (mocked(inside="// @qa-live-rule: true").replace(ROUTE, ""), "only for a test whose expected values are examples"),
        (mocked("// @qa-live-value: 'Demo' = api('/a')").replace(ROUTE, ""), "only for a test whose expected values are examples"),
    ],
)  # fmt: skip
def test_a_wrong_live_annotation_is_refused(tmp_path, spec, words):
    with pytest.raises(UsageError, match=r"a\.spec\.ts:\d+: ") as refusal:
        checks_of(tmp_path, spec)
    assert words in str(refusal.value)


def test_a_live_value_for_nothing_is_noted_and_an_edit_changes_the_check(tmp_path):
    projects = [
        read(tmp_path, {"a.spec.ts": IMPORT + mocked(f"// @qa-live-value: 'Dem' = api('/{path}')")}, defaults=READONLY)
        for path in "ab"
    ]
    assert projects[0].notes == ["a.spec.ts:3: @qa-live-value has no effect: no step or assertion has its example."]
    assert projects[0].planned[0].check.source_hash != projects[1].planned[0].check.source_hash


BRANCHING = r"""await page.route(/\/api\//, async (route) => {
  const { pathname } = new URL(route.request().url());
  if (route.request().method() === 'POST') return route.fulfill({ json: { asked: route.request().postDataJSON().operationName } });
  if (pathname.match(/^\/api\/items\/\w+$/)) return route.fulfill({ body: JSON.stringify({ id: pathname.split('/').pop() }) });
  if (pathname === '/api/items') return route.fulfill({ json: { items: [], at: Date.now() } });
  await route.fulfill({ status: 404 });
});"""
FROM_FILE = ApiAnswer(200, {"from": "file"})


@pytest.mark.parametrize(
    ("body", "sent", "answer"),
    [
        (BRANCHING, ("GET", "/api/items/7?a=b"), ApiAnswer(200, {"id": "7"})),
        (BRANCHING, ("GET", "/api/items"), ApiAnswer(200, {"items": [], "at": UNKNOWN})),
        (BRANCHING, ("POST", "/api/graphql", '{"operationName": "Me"}'), ApiAnswer(200, {"asked": "Me"})),
        (BRANCHING, ("GET", "/api/other"), ApiAnswer(404, None)),
        (BRANCHING, ("GET", "/other"), None),
        (f"{BRANCHING} await page.route('**/items', (route) => route.fulfill({{ json: [1] }}));", ("GET", "/api/items"), ApiAnswer(200, [1])),
        (f"{BRANCHING} await page.route('**/*', (route) => route.fallback());", ("GET", "/api/other"), ApiAnswer(404, None)),
        (f"{BRANCHING} await page.route('**/*', (route) => route.continue());", ("GET", "/api/other"), None),
        ("await page.route('http://localhost:3000/api/{a,b}', (route) => route.fulfill({ path: 'data.json' }));", ("GET", "/api/b"), FROM_FILE),
        ("await page.route((url) => url.pathname === '/a', (route) => route.fulfill({ json: imported }));", ("GET", "/a"), FROM_FILE),
        ("const body = fs.readFileSync(`${__dirname}/data.json`, 'utf8'); await page.route('/a', (route) => route.fulfill({ body }));", ("GET", "/a"), FROM_FILE),
        ("await page.route('/a', (route) => route.fulfill({ path: '../data.json' }));", ("GET", "/a"), ApiAnswer(200, UNKNOWN)),
        ("await page.route('/a', async (route) => route.fulfill({ response: await route.fetch() }));", ("GET", "/a"), ApiAnswer(None)),
        ("await page.route('/a', (route) => build() ? route.fulfill({ json: 1 }) : route.abort());", ("GET", "/a"), ApiAnswer(None)),
        ("await page.routeFromHAR('calls.har', { url: '**/api/**' });", ("GET", "/api/text?page=2"), ApiAnswer(200, {"from": "text"})),
        ("await page.routeFromHAR('calls.har');", ("GET", "/api/base64"), ApiAnswer(200, {"from": "base64"})),
        ("await page.routeFromHAR('calls.har');", ("GET", "/api/file"), FROM_FILE),
        ("await page.routeFromHAR('calls.zip');", ("GET", "/api/file"), FROM_FILE),
        ("await page.routeFromHAR('calls.har');", ("POST", "/api/file"), None),
        ("await page.routeFromHAR('data.json');", ("GET", "/api/file"), ApiAnswer(None)),
    ],
)  # fmt: skip
def test_what_a_mock_answers(tmp_path, body, sent, answer):
    contents = {
        "text": {"text": '{"from": "text"}'},
        "base64": {"text": base64.b64encode(b'{"from": "base64"}').decode(), "encoding": "base64"},
        "file": {"_file": "data.json"},
    }
    entries = [
        {"request": {"method": "GET", "url": f"https://dev.example/api/{name}"}, "response": {"status": 200, "content": content}}
        for name, content in contents.items()
    ]  # fmt: skip
    files = {"data.json": '\ufeff{"from": "file"}', "calls.har": json.dumps({"log": {"entries": entries}})}
    root = tmp_path / "project"
    planned = check_of(root, body + SEES, f"{FS} import imported from './data.json';", files)
    (tmp_path / "data.json").write_text("{}")
    with zipfile.ZipFile(root / "calls.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    request = ApiRequest(sent[0], f"https://staging.example{sent[1]}", *sent[2:])
    assert MockReader(Config(root=root, base_url="https://staging.example"), ["a.spec.ts"]).answers(
        planned.check, [request]
    ) == {request: answer}
    assert '"from"' not in planned.plan.model_dump_json(exclude={"sources"})
