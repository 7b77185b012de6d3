"""The agent carries out set-up through the API, and types secrets, under the spec's limits. Then that is replayed."""

import json

from tests.support.model import Model, call, submit
from tests.support.project import Project, check, spec
from tests.support.site import Site, as_json
from tests.support.steps import SPEC, UNSURE, on, press, visible

PASSWORD = "pw-Zq7-41d8cd98"
CONFIG = '[env]\nPASSWORD = "${QA_PASSWORD}"\n[guard]\nsetup = ["POST /api/notes"]'
PAGE = """<h1>Notes</h1><input aria-label=Code>
<button onclick="fetch('/api/save', {method: 'POST', body: document.querySelector('input').value}).then(() => document.body.append('Saved'))">Save</button>"""
SEEDS = (
    "const note = await db.makeNote(`Note ${Date.now()}`);\nawait page.goto(`/notes/${note.id}`);\n"
    + press("Save")
    + visible("Saved")
)
TYPES = on("/notes/7", "await kit.unlock(page, process.env.PASSWORD);", press("Save"), visible("Saved"))
NEXT, PASS = call("next"), submit("pass")


def types(turn):
    return [call("act", action="fill", element=turn.ref("textbox"), value="⟦process.env.PASSWORD⟧"), NEXT, PASS]


def request(method, url):
    return call("request", name="made", method=method, url=url, body="{name: 'Note ' + ⟦unique⟧}" * (method == "POST"))


KEEP_ID = call("capture", name="note.id", formula="JSON.parse(⟦made⟧.text).id")
CASES = {
    "seeds": (SEEDS, [[request("POST", "/api/notes"), KEEP_ID, NEXT, PASS]], "pass"),
    "only reads in place of set-up": (SEEDS, [[request("GET", "/api/notes"), KEEP_ID, NEXT, PASS], PASS], SPEC),
    "writes what no rule names": (SEEDS, [request("POST", "/api/users"), PASS], UNSURE),
    "types the secret": (TYPES, [types], "pass"),
    "types it where the spec does not": (
        on("/notes/7", "await kit.search(page);", press("Save"), "await kit.unlock(page, process.env.PASSWORD);", visible("Saved")),
        [types, PASS], UNSURE),
    "takes it apart": (TYPES, [call("capture", name="x", formula="[...⟦process.env.PASSWORD⟧]"), PASS], UNSURE),
}  # fmt: skip


def test_set_up_and_secrets(tmp_path):
    with (
        Site({"/notes/7": PAGE, "/api/notes": as_json({"id": 7})}) as site,
        Model({title: case[1] for title, case in CASES.items()}) as model,
    ):
        checks = {title: check(title, case[0], "safe-interaction") for title, case in CASES.items()}
        head, env = "import { db, kit } from 'kit';", {"QA_PASSWORD": PASSWORD}
        project = Project(tmp_path, site.url, CONFIG, {"notes": spec(*checks.values(), head=head)})
        outcome = project.nightly(model=model, env=env)
        told = {title: model.asked("judge", title)[-1].last[-500:] for title in CASES}
        assert {title: outcome.verdict(title) for title in CASES} == {t: case[2] for t, case in CASES.items()}, told
        assert sorted(site.writes) == ["POST /api/notes", "POST /api/save", "POST /api/save"]
        assert "Zq7" not in json.dumps([turn.request for turn in model.turns])

        project.write("e2e/notes.spec.ts", spec(checks["seeds"], checks["types the secret"], head=head))
        again = project.nightly(env=env)
    assert [(one["result"], one["decided_by"]) for one in again.checks.values()] == [("pass", "replay")] * 2
    assert len({hit.body for hit in site.hits if hit.path == "/api/notes" and hit.method == "POST"}) == 2
    assert [hit.body for hit in site.hits].count(PASSWORD) == 2
