"""Secrets that a site keeps in its pages and databases, or that a test types."""

import json
import re

from tests.support.project import Project, check, spec
from tests.support.site import Site
from tests.support.steps import BROKEN, on, press, visible

NAMES = ("meta", "hidden", "inline", "unnamed", "stored", "made", "revealed", "typed")
SECRET = {name: f"{name}Zq7x41d8cd98f00b204" for name in NAMES}
PAGE = """<meta name=csrf-token content={meta}><h1>口座</h1><input type=hidden name=authenticity_token value={hidden}>
<label>合言葉<input type=password></label><input type=password id=old value={revealed}>
<button onclick="for (const field of document.querySelectorAll('[type=password]')) field.type = 'text'">表示</button>
<script>window.boot = {{apiKey: '{inline}', k: '{unnamed}'}};
console.error(boot.apiKey, document.querySelector('meta').content);
indexedDB.open('auth').onsuccess = ({{target}}) => {{
  const users = target.result.transaction('users', 'readwrite').objectStore('users');
  users.put({{refreshToken: '{made}'}}, 'new');
  users.getAll().onsuccess = (read) => console.error(read.target.result.flatMap(Object.values).join(' '));
}};</script>""".format_map(SECRET)


def test_none_reaches_a_stored_file_or_the_terminal(tmp_path):
    body = on("/", f"await page.getByLabel('合言葉').fill('{SECRET['typed']}');", press("表示"), visible("Nope"))
    with Site({"/": PAGE}) as site:
        project = Project(tmp_path, site.url, 'storage_state = "auth.json"', {"account": spec(check("shows", body))})
        records = [{"key": "me", "value": {"accessToken": SECRET["stored"]}}]
        store = {"name": "users", "autoIncrement": False, "records": records, "indexes": []}
        origin = {
            "origin": site.url,
            "localStorage": [],
            "indexedDB": [{"name": "auth", "version": 1, "stores": [store]}],
        }
        project.write("auth.json", json.dumps({"cookies": [], "origins": [origin]}))
        project.run("plan", "--agent", "none")
        outcome = project.nightly()
    assert outcome.verdict("shows") == BROKEN
    assert len(outcome.checks["shows"]["console_errors"]) == 2
    outputs = project.stored_bytes() | {
        "terminal": (outcome.stdout + outcome.stderr + project.run("show").stdout).encode()
    }
    assert any(name.endswith("network.har") for name in outputs) and any("/plans/" in name for name in outputs)
    assert {name: found for name, data in outputs.items() if (found := re.findall(rb"[a-z]+Zq7x41", data))} == {}
