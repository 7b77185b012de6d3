"""One run over several machines."""

import shutil

from specjudge.config import Config
from specjudge.domain.check import Check, Policy
from specjudge.domain.plan import Plan, Planned
from specjudge.planning.selection import shard
from tests.support.home import HOME, KIT, WITH_GAP, honest
from tests.support.model import Model, submit
from tests.support.project import Project, check, spec
from tests.support.site import Site, as_json


def test_pages_are_split_evenly_and_writers_stay_together(tmp_path):
    sizes = {"a": 5, "b": 4, "c": 3, "d": 2, "e": 2, "w1": 1, "w2": 1}
    planned = [
        Planned(plan=Plan(), check=Check(id=f"{page}{n}", page=page, scenario="A", title="", file="", line=1,
                                         policy=Policy.SAFE_INTERACTION if "w" in page else Policy.READONLY))
        for page, size in sizes.items() for n in range(size)
    ]  # fmt: skip

    def pages(checks):
        return [
            sorted({one.check.page for one in shard(checks, Config(root=tmp_path), index, 3)}) for index in (1, 2, 3)
        ]

    assert pages(planned) == pages(planned[::-1]) == [["a", "w1", "w2"], ["b", "e"], ["c", "d"]]


def test_shards_merge_into_one_run_with_their_recordings(tmp_path):
    specs = {
        "a": spec(check("fails", HOME.replace("'Home'", "'Away'"))),
        "b": spec(check("gap", WITH_GAP), head=KIT),
    }
    scripts = {"gap": [honest], "fails": [submit("fail")]}
    with Site({"/": "<h1>Home</h1>", "/version": as_json({"commit": "abc123"})}) as site, Model(scripts) as model:
        codes = []
        for index in (1, 2, 3):
            machine = Project(tmp_path / f"machine{index}", site.url, 'version_url = "/version"', specs)
            codes.append(machine.nightly("--shard", f"{index}/3", model=model).code)
            shutil.move(machine.root / ".specjudge", tmp_path / f"shard{index}")
        assert codes == [1, 0, 0]

        project = Project(tmp_path / "merging", site.url, 'version_url = "/version"', specs)
        short = project.run("merge", "../shard1", "../shard3")
        assert (short.code, "Shard 2/3 is missing" in short.stderr) == (2, True)
        merged = project.run("merge", "../shard3", "../shard2", "../shard1", "--json", "--junit", "junit.xml")
        assert (merged.code, merged.verdict("fails"), merged.verdict("gap")) == (1, "fail PRODUCT_DEFECT", "pass")
        assert (merged.json["build"], merged.json["usage"]["model_calls"]) == ("abc123", len(model.turns))
        assert all((project.root / path).is_file() for path in [*merged.checks["fails"]["evidence"], "junit.xml"])
        assert project.run("verify").code == 0
        assert project.nightly("--page", "b").checks["gap"]["decided_by"] == "replay"
