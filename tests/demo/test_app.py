"""The demo app and its variants, without a browser."""

import json
import re
from collections import Counter
from contextlib import closing
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pytest

from demo_app import RunningApp, serve, variants
from demo_app.app.sample_data import DEMO_EMAIL, DEMO_PASSWORD
from demo_app.source_copy import APP_DIR

VARIANTS = variants()
SPECS = Path(__file__).parents[2] / "examples" / "demo" / "e2e"
PAGES = ["dashboard", "projects", "billing", "team", "settings"]


def call(app: RunningApp, route: str, body: Any = None, cookie: str | None = None) -> tuple[HTTPResponse, str]:
    """Send `route` ("GET /path"), signed in unless another `cookie` is given."""
    if cookie is None:
        cookie = "{name}={value}".format(**app.storage_state()["cookies"][0])
    method, path = route.split()
    with closing(HTTPConnection(urlsplit(app.url).netloc, timeout=10)) as connection:
        connection.request(method, path, None if body is None else json.dumps(body), {"Cookie": cookie})
        response = connection.getresponse()
        return response, response.read().decode()


def read(app: RunningApp, path: str) -> Any:
    return json.loads(call(app, f"GET {path}")[1])


def test_there_are_enough_variants_of_each_kind() -> None:
    kinds = Counter(variant.kind for variant in VARIANTS.values())
    assert kinds.keys() == {"defect", "harmless", "environment"}
    assert kinds["defect"] >= 26
    assert (kinds["harmless"], kinds["environment"]) == (10, 5)
    assert sum(variant.needs_agent for variant in VARIANTS.values()) >= 8


def test_each_defect_names_a_page_that_has_a_spec() -> None:
    pages = {variant.page for variant in VARIANTS.values() if variant.kind == "defect"}
    assert pages == {*PAGES, "login"}
    assert all((SPECS / f"{page}.spec.ts").exists() for page in pages)


def test_the_specs_use_every_annotation_and_policy() -> None:
    source = "".join(path.read_text(encoding="utf-8") for path in SPECS.glob("*.spec.ts"))
    assert len(set(re.findall(r"// @qa-([\w-]+):", source))) == 8
    assert len(set(re.findall(r"// @qa-live-policy: ([\w-]+)", source))) == 7


@pytest.mark.parametrize("name", [name for name, variant in VARIANTS.items() if variant.kind != "environment"])
def test_a_variant_applies_starts_and_knows_its_line(name: str) -> None:
    with serve(name) as app:
        assert call(app, "GET /login")[0].status == 200
        file, line = app.fault_line(name)
        original = (APP_DIR / file).read_text(encoding="utf-8").splitlines()
        edited = (app.source_dir / file).read_text(encoding="utf-8").splitlines()
    if VARIANTS[name].kind == "defect":
        changed = [number for number, (old, new) in enumerate(zip(original, edited, strict=True), 1) if old != new]
        assert changed == [line]
    else:
        assert edited != original


@pytest.mark.parametrize(
    ("name", "status"), [("unavailable", 503), ("rate-limited", 429), ("every-page-500", 500), ("expired-session", 302)]
)
def test_an_environment_fault_affects_every_page(name: str, status: int) -> None:
    with serve(name) as app:
        assert {call(app, f"GET /{page}")[0].status for page in PAGES} == {status}


def test_a_site_that_is_down_refuses_connections() -> None:
    with serve("site-down") as app, pytest.raises(ConnectionRefusedError):
        call(app, "GET /login")


def test_signing_in_and_out() -> None:
    with serve() as app:
        assert call(app, "GET /billing", cookie="")[0].headers["Location"] == "/login?next=/billing"
        assert call(app, "GET /api/invoices", cookie="")[0].status == 401
        assert call(app, "POST /api/session", {"email": DEMO_EMAIL, "password": "wrong"}, "")[0].status == 401

        response, _ = call(app, "POST /api/session", {"email": DEMO_EMAIL, "password": DEMO_PASSWORD}, "")
        cookie = response.headers["Set-Cookie"].partition(";")[0]
        assert {call(app, f"GET /{page}", cookie=cookie)[0].status for page in PAGES} == {200}

        call(app, "DELETE /api/session", cookie=cookie)
        assert call(app, "GET /billing", cookie=cookie)[0].status == 302


def test_copies_share_no_code_state_or_record_of_writes() -> None:
    with serve() as healthy, serve("wrong-total") as broken:
        call(healthy, "DELETE /api/projects?name=Atlas")
        assert [len(read(app, "/api/projects")["projects"]) for app in (healthy, broken)] == [5, 6]
        assert [read(app, "/api/subscription")["total"] for app in (healthy, broken)] == [14_500, 11_600]
        assert (healthy.writes, broken.writes) == (["DELETE /api/projects"], [])


def test_the_build_id_follows_the_source_and_names_no_variant(tmp_path: Path) -> None:
    builds = []
    for names in [(), ("wrong-total",), ()]:
        with serve(*names, source_dir=tmp_path) as app:
            builds.append(read(app, "/api/version")["build"])
    assert builds[0] == builds[2] != builds[1]
    assert re.fullmatch(r"[0-9a-f]{12}", builds[1])


def test_a_folder_used_again_runs_no_stale_bytecode(tmp_path: Path) -> None:
    # This edit keeps the file's size, which is what would fool Python's cache.
    with serve("wrong-uptime", source_dir=tmp_path) as app:
        assert read(app, "/api/summary")["uptime"] < 0.01
    with serve(source_dir=tmp_path) as app:
        assert read(app, "/api/summary")["uptime"] > 0.99


def test_a_stopped_copy_hangs_up_on_open_connections() -> None:
    with serve() as app:
        connection = HTTPConnection(urlsplit(app.url).netloc, timeout=10)
        connection.request("GET", "/login")
        connection.getresponse().read()
    with closing(connection), pytest.raises(ConnectionError):
        connection.request("GET", "/login")
        connection.getresponse()


@pytest.mark.parametrize("body", [None, [], {"name": " "}, {"name": 7}])
def test_the_api_refuses_a_bad_body(body: Any) -> None:
    with serve() as app:
        assert call(app, "PUT /api/settings", body)[0].status == 422


@pytest.mark.parametrize(
    ("names", "message"), [(["nope"], "no variant is named nope"), (["unavailable", "rate-limited"], "occurs 0 times")]
)
def test_unknown_or_clashing_variants_are_refused(names: list[str], message: str) -> None:
    with pytest.raises(ValueError, match=message), serve(*names):
        pass
