"""Marked secrets are planted wherever a site keeps them. Every byte of the output is then searched."""

import base64
import io
import json
import mimetypes
import re
import zipfile
from importlib.resources import files
from urllib.parse import quote

import pytest
from playwright.sync_api import sync_playwright

from specjudge.browser.install import find_browser
from tests.support.model import KEY, Model, call, submit
from tests.support.project import Project, check, spec
from tests.support.site import Answer, Site, as_json

MARK = "Zq7"
COOKIE, STORED, HEADER, BASIC, ROTATED, IN_JSON, IN_URL, IN_SESSION, PREFILLED = (
    f"{name}{MARK}x41d8cd98f00b204"
    for name in ("cookie", "stored", "header", "basic", "rotated", "json", "url", "tab", "filled")
)
TYPED = f'ty"ped {MARK}&pass/\\word é'
WEBHOOK = f"https://hooks.example.com/services/T0/B0/hook{MARK}abcdefgh"
PAGE = f"""<h1>Account in en</h1><p id=shown style="font-size:40px;color:#f0f;background:#f0f"></p>
<label>Password <input type=password></label><input type=password value={PREFILLED}>
<input id=field style="background:#f0f;color:#f0f"><a href="/export?access_token={IN_URL}&lang=en">Export</a>
<button>Send</button><script>
sessionStorage.authToken = {json.dumps(IN_SESSION)};
fetch('/api/me?token={IN_URL}', {{headers: {{Authorization: 'Bearer ' + JSON.parse(localStorage.user).accessToken}}}}).then((r) => r.json()).then((me) => {{
  shown.innerText = 'Key: ' + me.apiKey + ' ' + me.echo; field.value = me.apiKey;
  console.error('state', JSON.stringify(JSON.stringify(me)), btoa('x' + me.apiKey), localStorage.user, sessionStorage.authToken);
}});
document.querySelector('button').onclick = () => {{
  const typed = document.querySelector('input').value;
  console.error('typed', typed, encodeURIComponent(typed), JSON.stringify(typed));
  fetch('/api/json', {{method: 'POST', body: JSON.stringify({{note: typed}})}});
  fetch('/api/form', {{method: 'POST', body: new URLSearchParams({{note: typed}})}});
}};</script>"""
STEPS = f"""await page.goto('/');
await expect(page.locator('#shown')).toContainText('Key');
await page.getByLabel('Password').fill({json.dumps(TYPED)});
await page.getByText('Send').click();
"""


def me(hit):
    echo = f"{hit.headers['cookie']} {hit.headers['x-bypass']} {BASIC} {ROTATED}"
    return as_json({"apiKey": IN_JSON, "echo": echo}, headers={"Set-Cookie": f"refresh={ROTATED}; HttpOnly"})


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    looks = [
        [
            call("look"),
            call("find", text="Key"),
            call("find", css="input"),
            call("network"),
            call("console"),
            call("screenshot"),
        ],
        submit("fail"),
    ]
    with Site({"/": Answer(PAGE), "/api/me": me}) as site, Model({"*": looks}) as model:
        checks = [
            check(
                "fails on the text",
                STEPS + "await expect(page.locator('#shown')).toHaveText('nothing');",
                "safe-interaction",
            ),
            check(
                "fails on the field",
                STEPS + "await expect(page.getByLabel('Password')).toHaveValue('');",
                "safe-interaction",
            ),
            check(
                "passes in en",
                STEPS + "await expect(page.locator('h1')).toHaveText('Account in en');",
                "safe-interaction",
            ),
        ]
        config = 'storage_state = "auth.json"\n[headers]\nx-bypass = "${BYPASS}"\n[http_credentials]\nusername = "qa"\npassword = "${BASIC}"'
        project = Project(tmp_path_factory.mktemp("secrets"), site.url, config, {"account": spec(*checks)})
        project.sign_in(
            storage={"user": json.dumps({"accessToken": STORED}), "theme": "dark"},
            origin=site.url,
            sid=COOKIE,
            lang="en",
        )
        env = {"BYPASS": HEADER, "BASIC": BASIC, "SLACK_WEBHOOK_URL": WEBHOOK}
        outcome = project.nightly(model=model, env=env)
        commands = (
            "show",
            "show --json",
            "plan --agent none",
            "plan --agent none --json",
            "handoff",
            "report --format html",
            "report --format junit",
        )
        printed = {command: project.run(*command.split(), env=env) for command in commands}
        yield outcome, project, model, site, printed


def test_the_secrets_were_really_in_play(night):
    outcome, _, model, site, printed = night
    sent = json.dumps([(hit.url, hit.headers, hit.body) for hit in site.hits])
    assert all(secret in sent for secret in (COOKIE, STORED, HEADER, ROTATED, IN_URL, quote(f"{MARK}&pass", safe="")))
    assert [outcome.verdict(title) for title in outcome.checks] == [
        "fail PRODUCT_DEFECT",
        "fail PRODUCT_DEFECT",
        "pass",
    ]
    assert "Key: [redacted]" in model.asked("judge")[-1].last
    assert {command: result.code for command, result in printed.items()} == dict.fromkeys(printed, 0)


def test_no_byte_of_any_output_holds_a_secret(night):
    outcome, project, model, _, printed = night
    outputs = project.stored_bytes() | {"prompts": json.dumps([turn.request for turn in model.turns]).encode()}
    outputs |= {
        name: (result.stdout + result.stderr).encode() for name, result in {"nightly": outcome, **printed}.items()
    }
    assert any("trace.network" in name for name in outputs)
    encoded = [base64.b64encode(text.encode())[4:-4] for text in (f"qa:{BASIC}", f"x{IN_JSON}")]
    marked = re.compile(
        b"|".join(
            [rb"[a-z]+%sx41" % MARK.encode(), rb"%s.{1,12}pass" % MARK.encode(), KEY.encode(), *map(re.escape, encoded)]
        )
    )
    assert {
        name: data[max(found.start() - 80, 0) : found.end()]
        for name, data in outputs.items()
        if (found := marked.search(data))
    } == {}


def test_harmless_values_are_left_alone(night):
    passed = night[0].checks["passes in en"]
    assert passed["observations"][-1]["actual"] == '"Account in en"'
    assert "lang=en" in (night[1].root / passed["evidence"][1]).read_text()


def test_screenshots_are_masked_and_the_trace_still_opens(night):
    outcome, project, *_ = night
    evidence = outcome.checks["fails on the field"]["evidence"]
    picture = base64.b64encode((project.root / evidence[0]).read_bytes()).decode()
    trace = (project.root / evidence[-2]).read_bytes()
    assert not [name for name in zipfile.ZipFile(io.BytesIO(trace)).namelist() if name.endswith((".jpeg", ".png"))]
    count_magenta = """async (picture) => {
      const image = await createImageBitmap(await (await fetch('data:image/png;base64,' + picture)).blob());
      const canvas = new OffscreenCanvas(image.width, image.height).getContext('2d');
      canvas.drawImage(image, 0, 0);
      return new Uint32Array(canvas.getImageData(0, 0, image.width, image.height).data.buffer).filter((p) => p === 0xffff00ff).length;
    }"""
    with (
        sync_playwright() as playwright,
        Site({"*": trace_viewer, "/trace.zip": Answer(trace, type="application/zip")}) as viewer,
    ):
        page = playwright.chromium.launch(executable_path=find_browser(playwright.chromium)).new_page()
        assert page.evaluate(count_magenta, picture) == 0
        page.goto(f"{viewer.url}/index.html?trace={viewer.url}/trace.zip")
        page.get_by_role("treeitem").filter(has_text="Click").first.wait_for()
        assert "[redacted]" in page.get_by_role("treeitem").filter(has_text="Fill").first.inner_text()


def trace_viewer(hit):
    path = files("playwright") / "driver/package/lib/vite/traceViewer" / hit.path.lstrip("/")
    return (
        Answer(path.read_bytes(), type=mimetypes.guess_type(hit.path)[0] or "text/plain")
        if path.is_file()
        else Answer("", 404)
    )
