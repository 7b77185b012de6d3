"""The README's example, on a site that has its defect."""

import re
from pathlib import Path

from tests.support.project import Project
from tests.support.site import Site, as_json

PAGE = """<main></main><script>fetch('/api/projects').then((answer) => answer.json()).then((all) => {
  const rows = all.map((one) => `<p><a href=#>${one.name}</a> <span class=deploys>${one.deploys}</span>`);
  document.querySelector('main').innerHTML = `${rows.join('')}<p data-testid=total>${all[0].deploys} deploys`;
});</script>"""
PROJECTS = [{"name": "Atlas", "deploys": 30}, {"name": "Beacon", "deploys": 11}]


def test_the_readmes_spec_gives_the_readmes_output(tmp_path):
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    spec, output = re.search(r"```ts\n(.*?)```.*?\$ specjudge nightly\n(.*?)```", readme, re.S).groups()
    with Site({"/projects": PAGE, "/api/projects": as_json(PROJECTS)}) as site:
        printed = Project(tmp_path, site.url, specs={"projects": spec}).run("nightly").stdout
    assert [line for line in output.splitlines() if line not in printed.splitlines()] == []
