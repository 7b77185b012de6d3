"""Night after night: the model is paid once, and then only for what changes."""

import base64
import hashlib
import re

from tests.support.model import Model, call, submit
from tests.support.project import Project, check, spec
from tests.support.site import Site, as_json

PAGE = """<h1>Notes</h1><p data-testid=latest>{latest}</p><p data-testid=owner>{owner}</p><p>Chart</p>
<input aria-label=Title><button data-testid=add onclick="add()">{add}</button><button onclick="tip.hidden = false">{help}</button>
<p id=tip hidden>{tip}</p>{banner}<script>
const add = () => fetch('/notes', {{method: 'POST', body: document.querySelector('input').value}})
  .then(() => document.body.append(Object.assign(document.createElement('h2'), {{innerText: document.querySelector('input').value}})));
</script>"""
FIRST_NIGHT = {
    "latest": "Latest: 3 notes", "owner": "Atlas", "add": "Add", "help": "Help", "tip": "Press Enter",
    "banner": "<p role=alert>Old</p><button onclick='this.previousSibling.remove()'>Close</button>",
}  # fmt: skip
OPEN = "await page.goto('/');\n"
TIP = "await openHelp(page);\nawait expect(page.locator('#tip')).toHaveText('Press Enter');"
SPEC = spec(
    check("judged", f"{OPEN}await expect(page.getByTestId('latest')).toHaveText('Latest: mock');", "mock-judgment"),
    check("pictured", f"{OPEN}await expect(page.getByText('Mock chart')).toBeVisible();", "mock-judgment"),
    check("chosen", f"{OPEN}await expect(page.getByTestId('owner')).toHaveText(kit.owner);"),
    check("binding", OPEN + TIP),
    check("absent", f"{OPEN}await closeBanner(page);\nawait expect(kit.banner).toBeHidden();"),
    check("writes", f"const title = `Note ${{Date.now()}}`;\n{OPEN}await addNote(page, title);\n"
          f"await expect(page.locator('h2')).toHaveText(title);\n{TIP}", "safe-interaction"),
    head="import { kit, openHelp, addNote, closeBanner } from 'kit';",
)  # fmt: skip
PASS = submit("pass")


def click(turn, *texts):
    return call("act", action="click", element=turn.ref(next(text for text in texts if text in turn.everything)))


def help_and_pass(turn):
    return [click(turn, 'button "Help"', 'button "Tips"'), call("next"), PASS]


def writes(turn):
    if "Due now: g2" in turn.last:
        return help_and_pass(turn)
    title = "Note " + re.search(r"= (\d{13})", turn.first)[1]
    return [
        call("act", action="fill", element=turn.ref("textbox"), value=title),
        click(turn, '"Add"'),
        call("next"),
        *help_and_pass(turn),
    ]


def unless_failed(script):
    return [lambda turn: submit("fail") if "That miss stands" in turn.last else script(turn)]


SCRIPTS = {
    "judged": [lambda t: [call("opine", clause="c1", element=t.ref("Latest"), holds=True, reason="A count."), PASS]],
    "pictured": [
        lambda t: [call("opine", clause="c1", element=t.ref("Chart"), holds=True, reason="A chart.", visual=True), PASS]
    ],
    "chosen": [[call("expect", clause="c1", values={"kit.owner": "Atlas"}), PASS]],
    "binding": unless_failed(help_and_pass),
    "absent": [
        lambda t: [click(t, '"Close"'), call("next"), call("expect", clause="c1", element=t.ref("alert")), PASS]
    ],
    "writes": unless_failed(writes),
}


def reassess(turn):
    return call(
        "submit",
        opinions=[{"clause": "c1", "holds": "NaN" not in turn.first, "reason": "So."}],
        confidence="high",
        summary="So.",
    )


def test_a_week_of_replays(tmp_path):
    with Site({"POST /notes": as_json({})}) as site, Model(SCRIPTS, reassess={"*": [reassess]}) as model:
        project = Project(tmp_path, site.url, "workers = 3", {"notes": SPEC})

        def night(*, agent=True, **changes):
            site.routes["/"] = PAGE.format_map(FIRST_NIGHT | changes)
            model.turns.clear()
            notes = len(site.writes)
            outcome = project.nightly(model=model if agent else None)
            assert len(site.writes) == notes + 1, "a write is done once, and never twice"
            return {title: f"{one['result']} by {one['decided_by']}" for title, one in outcome.checks.items()}

        def asked():
            return sorted((turn.title, turn.kind) for turn in model.turns if turn.title != "pictured")

        replayed = dict.fromkeys(SCRIPTS, "pass by replay") | {"pictured": "pass by agent"}
        assert night() == dict.fromkeys(SCRIPTS, "pass by agent")
        forecast = project.run("nightly", "--dry-run", "--json").json["checks"]
        assert [one["title"] for one in forecast if one["judge"] == "agent"] == ["pictured"]

        assert (night(), asked()) == (replayed, [])
        first, second = (hit.body for hit in site.hits if hit.method == "POST")
        assert first != second

        # Other data, and a renamed button: questions for the agent, and a hand-over in the middle of a check.
        changed = {"latest": "Latest: 4 notes", "owner": "Beacon", "help": "Tips"}
        by_agent = dict.fromkeys(["judged", "chosen", "binding", "writes"], "pass by agent")
        assert night(**changed) == replayed | by_agent
        assert asked() == [
            ("binding", "judge"), ("binding", "review"), ("chosen", "reassess"), ("chosen", "review"),
            ("judged", "reassess"), ("judged", "review"), ("writes", "judge"), ("writes", "review"),
        ]  # fmt: skip
        assert model.asked("reassess")[0].tools == ["submit"]
        assert (night(**changed), asked()) == (replayed, [])

        # Finishing the steps is no pass: each clause is measured again.
        broken = changed | {"latest": "Latest: NaN notes", "tip": "undefined"}
        assert night(**broken) == replayed | dict.fromkeys(["judged", "binding", "writes"], "fail by agent")

        unseen = "<button>Close</button>"
        alone = night(agent=False, **broken | {"banner": unseen, "owner": "Cedar"})
        assert {verdict.partition(" ")[0] for verdict in alone.values()} == {"manual_review"}


def test_a_budget_keeps_what_was_finished_and_the_rest_goes_first_next_night(tmp_path):
    body = f"{OPEN}await expect(page.getByTestId('owner')).toHaveText(kit.owner);"
    specs = {"notes": spec(*(check(f"check {n}", body) for n in range(4)), head="import { kit } from 'kit';")}
    with Site({"/": PAGE.format_map(FIRST_NIGHT)}) as site, Model({"*": SCRIPTS["chosen"]}) as model:
        project = Project(tmp_path, site.url, "workers = 1\n[agent]\nmax_turns = 6", specs)
        first = project.nightly(model=model)
        assert (first.code, [one["result"] for one in first.checks.values()]) == (
            3,
            ["pass"] * 2 + ["manual_review"] * 2,
        )
        assert "Raise [agent] max_turns" in first.stderr
        second = project.nightly(model=model)
        assert (second.code, re.findall(r"check \d", second.stderr)) == (
            0,
            ["check 2", "check 3", "check 0", "check 1"],
        )

        # Each call may cost 12 dollars and does cost 0.10, so four workers must not all start one.
        prices = "[agent.prices.claude-sonnet-5-6]\ninput = 0\noutput = 1000"
        costly = Project(
            tmp_path / "costly", site.url, f"workers = 4\n[agent]\nmax_cost_usd = 12.25\n{prices}", specs
        ).nightly(model=model)
        assert (costly.code, round(costly.json["usage"]["cost_usd"], 1)) == (3, 0.3)

        unknown = Project(
            tmp_path / "unknown", site.url, '[agent]\nmodel = "other"\nmax_tokens = 16000', specs
        ).nightly(model=model)
        assert (unknown.code, unknown.json["usage"]["cost_usd"], "max_tokens" in unknown.stderr) == (3, None, True)


def socket_of(site):
    def upgrade(hit):
        key = f"{hit.headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        head = b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: "
        hit.connection.wfile.write(head + base64.b64encode(hashlib.sha1(key.encode()).digest()) + b"\r\n\r\n")
        site.closing.wait(30)

    return upgrade


def test_a_socket_is_no_way_around_missing_set_up(tmp_path):
    page = """<script>live = new WebSocket(`ws://${location.host}/live`); live.onopen = () => document.body.append('Ready')</script>
    <button onclick="live.send('all'); fetch('/clicked')">Archive</button>"""
    ready = "await expect(page.getByText('Ready')).toBeVisible();"
    body = f"{OPEN}{ready}\nawait useSandbox(page);\nawait page.getByText('Archive').click();\n{ready}"
    script = [[call("act", action="wait", value="1"), call("next")], PASS]
    with Site({"/": page}) as site, Model({"dry": script}) as model:
        site.routes["/live"] = socket_of(site)
        outcome = Project(
            tmp_path,
            site.url,
            "",
            {"list": spec(check("dry", body, "safe-interaction"), head="import { useSandbox } from 'kit';")},
        ).nightly(model=model)
    assert (outcome.verdict("dry"), "/clicked" in site.paths) == ("manual_review SPEC_GAP", False)
    assert "through an open socket" in outcome.checks["dry"]["detail"]


def at_index(turn, index):
    return call("expect", clause="c1", values={re.search("⟦(index[^⟧]*)⟧", turn.first)[1]: str(index)})


def test_branches_loops_and_missing_set_up(tmp_path):
    page = """<ul><li>A<li>B</ul><button onclick="fetch('/first', {method: 'DELETE'})">Delete</button>
    <button onclick="new WebSocket(`ws://${location.host}/live`)">Connect</button>"""
    branch = f"""{OPEN}if (isTrial(await page.title())) {{ await expect(page.getByText('Upgrade')).toBeVisible(); }}"""
    loop = f"{OPEN}let n = 0; for (const row of await page.locator('li').all()) {{ n++; await expect(row).toHaveText('A'); }}"
    seeded = f"await seed();\n{OPEN}await page.getByText('Delete').click();\nawait expect(page.locator('li')).toHaveCount(2);"
    live = f"{OPEN}await page.getByText('Connect').click();\nawait page.waitForTimeout(300);\nawait openHelp(page);\nawait expect(page.locator('ul')).toBeVisible();"
    checks = [
        check("branch", f"{branch}\nawait expect(page.locator('li')).toHaveCount(2);"),
        check("only a branch", branch),
        check("loop", loop),
        check("skips within a round", loop.replace("; }", "; if (await row.isHidden()) await row.hover(); }")),
        check("seeded", seeded, "safe-interaction"),
        check("live", live),
    ]
    not_taken = [[call("skip", reason="There is no trial."), PASS]]
    rounds = [
        lambda t: [
            at_index(t, 0),
            call("repeat"),
            at_index(t, 1),
        ],
        submit("fail"),
    ]
    scripts = {
        "branch": not_taken,
        "only a branch": not_taken,
        "loop": rounds,
        "skips within a round": [
            lambda t: [at_index(t, 0), call("skip", reason="It is not B."), PASS],
            PASS,
        ],
        "live": [lambda t: click(t, '"Connect"'), submit("manual_review")],
    }

    with Site({"/": page}) as site, Model(scripts) as model:
        site.routes["/live"] = socket_of(site)
        specs = {"list": spec(*checks, head="import { seed, openHelp, isTrial } from 'kit';")}
        outcome = Project(tmp_path, site.url, "[guard]\nwebsockets = true", specs).nightly(model=model)
    assert {title: outcome.verdict(title) for title in outcome.checks} == {
        "branch": "pass",
        "only a branch": "manual_review SPEC_GAP",
        "loop": "fail PRODUCT_DEFECT",
        "skips within a round": "manual_review HARNESS_DEFECT",
        "seeded": "manual_review SPEC_GAP",
        "live": "manual_review HARNESS_DEFECT",
    }
    assert (site.writes, "/live" in site.paths) == ([], True)
    assert "A socket is open" in model.asked("judge", "live")[-1].last
    assert [seen["basis"] for seen in outcome.checks["branch"]["observations"]] == ["waived", "measured"]


def test_a_replay_is_not_blind_to_more_rows_or_to_the_fixed_part_of_a_text(tmp_path):
    counted = f"{OPEN}let n = 0;"  # a loop that changes a variable goes to the agent
    rows = f"{counted} for (const row of await page.locator('li').all()) {{ n++; await expect(row).toContainText('Paid'); }}"
    texts = f"{counted} for (const text of await page.locator('li').allInnerTexts()) {{ n++; expect(text).toContain('Paid'); }}"
    retried = (
        f"{OPEN}await expect(async () => {{ await expect(page.locator('h1')).toBeVisible(); }}).toPass(kit.options);"
    )
    total = f"{OPEN}await expect(page.locator('h1')).toHaveText(`Total: ${{kit.price}}`);"
    checks = {"rows": rows, "texts": texts, "retried": retried, "total": total}

    def two_rounds(one_round):
        return [one_round(0), call("repeat"), one_round(1), call("next"), PASS]

    scripts = {
        "rows": [lambda t: two_rounds(lambda n: at_index(t, n))],
        "texts": [lambda t: two_rounds(lambda n: call("expect", clause="c1", reading="text", element=t.ref(f"Paid {n}")))],
        "retried": [PASS],
        "total": [call("expect", clause="c1", values={"kit.price": "41"}), PASS],
    }  # fmt: skip
    agrees = [call("submit", opinions=[{"clause": "c1", "holds": True, "reason": "So."}], confidence="high", summary="So.")]  # fmt: skip
    with Site() as site, Model(scripts, reassess={"*": agrees}) as model:
        source = spec(*(check(*one) for one in checks.items()), head="import { kit } from 'kit';")
        project = Project(tmp_path, site.url, "", {"bills": source})

        def passes(heading, more_rows="", model=None):
            site.routes["/"] = f"<h1>{heading}</h1><ul><li>Paid 0<li>Paid 1{more_rows}</ul>"
            outcome = project.nightly(model=model)
            return {title: one["decided_by"] for title, one in outcome.checks.items() if one["result"] == "pass"}

        assert passes("Total: 41", model=model) == dict.fromkeys(checks, "agent")
        assert passes("Total: 41") == dict.fromkeys(checks, "replay")
        model.scripts["judge"] |= {"rows": [submit("manual_review")], "texts": [submit("manual_review")]}
        assert passes("No sum", "<li>Overdue", model=model) == {"retried": "replay"}
        assert "The loop's round is done" in model.asked("judge", "rows")[-1].first


def test_what_follows_a_serial_step_that_did_not_pass_is_not_blamed_on_the_product(tmp_path):
    def step(title, then):
        return check(title, f"{OPEN}await page.getByLabel('Title').fill(name);\n{then}", "safe-interaction")

    steps = [
        step("creates", "await page.getByTestId('add').click();\nawait expect(page.locator('h2')).toHaveText(name);"),
        step(
            "uses the same name",
            "await page.getByTestId('add').click();\nawait expect(page.locator('h2')).toHaveText('Wrong');",
        ),
        step("follows", "await expect(page.locator('h3')).toBeVisible();"),
        step("finds it gone", "await expect(page.getByText(name)).toBeHidden();"),
        step(
            "may not write", "await page.getByTestId('add').click();\nawait expect(page.locator('h2')).toBeVisible();"
        ),
    ]
    source = spec(f"test.describe.serial('flow', () => {{\nconst name = `n${{Date.now()}}`;\n{''.join(steps)}}});")
    with Site({"/": PAGE.format_map(FIRST_NIGHT)}) as site:
        outcome = Project(tmp_path, site.url, "", {"notes": source}).nightly()
    assert [outcome.verdict(title) for title in outcome.checks] == [
        "pass",
        "fail PRODUCT_DEFECT",
        *["manual_review SPEC_GAP"] * 3,
    ]
    first, second = (hit.body for hit in site.hits if hit.method == "POST")
    assert first == second
