"""Diagnosis, `scan`, `judge --fault-check` and `benchmark`."""

import subprocess

import demo_app
from tests.support.model import Model, call, submit
from tests.support.project import Project, check, spec
from tests.support.site import Site, as_json

PAGE = """<h1>Cart</h1><p id=total></p><a href=/help>Help "me"</a><button data-testid=pay>Pay</button><button hidden>Later</button>
<label>Coupon<input required maxlength=8></label><i><button></button><button></button></i><canvas></canvas>
<script>fetch('/api/cart' + location.search).then((r) => r.json()).then((cart) => total.innerText = cart.total)</script>"""


def expects(title, selector, text, path="/"):
    return check(title, f"await page.goto('{path}');\nawait expect(page.locator('{selector}')).toHaveText('{text}');")


def test_a_diagnosis_must_quote_a_real_line_of_tracked_source(tmp_path):
    def suspect(line, code):
        return call(
            "submit", cause="It divides.", file="src/cart.js", line=line, code=code, fix="Multiply.", confidence="high"
        )

    reads = [call("search", text="TOTAL"), call("list"), call("read", file="src/cart.js")]
    private = [
        [call("read", file=name)] for name in ("src/.env", "src/auth.json", "src/draft.js", "src/link.js", "outside.js")
    ]
    scripts = {
        "first": [reads, *private, suspect(2, "return price / count;")],
        "invented": [suspect(1, "return nothing;")],
    }
    routes = {"/": PAGE, "/api/cart": lambda hit: as_json({"total": "?"}, 500 if "down" in hit.url else 200)}
    with Site(routes) as site, Model(diagnose=scripts) as model:
        checks = [
            expects("first", "#total", "4", "/?down"),
            expects("same cause", "#total", "5", "/?down"),
            expects("invented", "h1", "Bag"),
        ]
        project = Project(
            tmp_path,
            site.url,
            'storage_state = "src/auth.json"\n[diagnose]\nsources = ["src"]',
            {"cart": spec(*checks)},
        )
        project.write("src/cart.js", "function total(price, count) {\r\n  return price / count;\r\n}\r\n")
        for name in ("src/.env", "outside.js"):
            project.write(name, "total = PRIVATE")
        project.sign_in("src/auth.json", total="PRIVATE")
        (tmp_path / "src/link.js").symlink_to("../outside.js")
        subprocess.run("git init -q && git add -A", shell=True, cwd=tmp_path, check=True)
        project.write("src/draft.js", "total = PRIVATE")
        before = project.nightly()
        handoff = project.run("handoff", "--diagnose", env=model.env)
    after = project.run("show", "--json")
    assert {title: one["diagnosis"] and one["diagnosis"]["line"] for title, one in after.checks.items()} == {
        "first": 2,
        "same cause": 2,
        "invented": None,
    }
    assert [after.verdict(title) for title in after.checks] == [before.verdict(title) for title in before.checks]
    assert "return price / count;" in handoff.stdout
    assert ('No diagnosis of "invented"' in handoff.stderr, "first" in handoff.stderr) == (True, False)
    assert model.asked("diagnose", "same cause") == []
    told = model.asked("diagnose", "first")[-1].everything
    assert (
        "src/cart.js:1: function total" in told,
        told.count("is not among the source files"),
        "PRIVATE" in told,
    ) == (True, 5, False)


def test_scan_marks_what_no_check_touches_and_drafts_specs_that_pass(tmp_path):
    pays = "await page.goto('/');\nawait expect(page.getByText('Pay')).toBeVisible();"
    with Site({"/": PAGE, "/api/cart": as_json({"total": "4"})}) as site:
        project = Project(
            tmp_path,
            site.url,
            "",
            {
                "cart": spec(
                    check("pays", pays),
                    check("is never judged", pays.replace("getByText('Pay')", "getByRole('link')"), "skip"),
                )
            },
        )
        (page,) = project.run("scan", "--json").json["pages"]
        assert [(one["role"], one["grade"], one["touched"], one["limits"]) for one in page["controls"]] == [
            ("link", "tied to text", False, {}),
            ("button", "stable", True, {}),
            ("textbox", "tied to text", False, {"required": "", "maxlength": "8"}),
            *[("button", "fragile", False, {})] * 2,
        ]
        assert page["requests"] == [f"GET {site.url}/ -> 200", f"GET {site.url}/api/cart -> 200"]
        assert "canvases, whose contents are only pixels: 1" in page["unseen"]
        assert not (tmp_path / ".specjudge").exists()
        project.write("e2e/drafted.spec.ts", project.run("scan", "--draft").stdout)
        drafted = project.nightly("--page", "drafted").json["pages"][0]["checks"]
    assert [one["result"] for one in drafted] == ["pass"] * 4


def test_the_fault_check_lists_checks_that_would_not_notice(tmp_path):
    heading_after_load = (
        "await page.goto('/');\nawait page.waitForTimeout(200);\nawait expect(page.locator('h1')).toHaveText('Cart');"
    )
    checks = [
        check("blind", heading_after_load),
        expects("sharp", "#total", "4"),
        expects("static", "h1", "Help", "/help"),
        expects("failing", "h1", "Bag"),
    ]
    with Site({"/": PAGE, "/help": "<h1>Help</h1>", "/api/cart": as_json({"total": "4"})}) as site:
        project = Project(tmp_path, site.url, "", {"cart": spec(*checks)})
        project.nightly()
        stored = project.stored_bytes()
        site.hits.clear()
        outcome = project.run("judge", "--fault-check", "--json")
    assert {one["title"]: (one["outcome"], one["calls"]) for one in outcome.json["checks"]} == {
        "blind": ("blind", ["GET /api/cart"]),
        "sharp": ("noticed", ["GET /api/cart"]),
        "static": ("no API", []),
    }
    assert (project.stored_bytes(), "/api/cart" in site.paths) == (stored, False)


def test_the_benchmark_shows_up_a_model_that_passes_everything(tmp_path):
    hidden = next(one.name for one in demo_app.variants().values() if one.needs_agent and one.page == "billing")

    def approve(turn):
        due = turn.last.rpartition("Due now: ")
        return call("opine", clause=due[2].split()[0], holds=True, reason="Fine.") if due[1] else submit("pass")

    wrong_line = call(
        "submit", cause="The sum.", file="app/billing.py", line=1, code='"""', fix="Add.", confidence="low"
    )
    with Model({"*": [approve]}, diagnose={"*": [wrong_line]}) as model:
        outcome = Project(tmp_path).run(
            "benchmark", "--json", "--diagnose", "--only", "wrong-total", "--only", hidden, env=model.env
        )
    scores = outcome.json
    assert [(one["variant"], one["outcome"]) for one in scores["variants"]] == [
        ("healthy", "clean"),
        ("wrong-total", "caught"),
        (hidden, "false pass"),
    ]
    assert (outcome.code, scores["false_passes"], scores["diagnoses"], scores["right_lines"]) == (1, 1, 1, 0)
    assert scores["usage"]["model_calls"] == len(model.turns)
    assert not [turn for turn in model.turns if hidden in turn.everything or "wrong-total" in turn.everything]
