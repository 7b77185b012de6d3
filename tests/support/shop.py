"""A page that shows what its API answers, and the mocked tests that go with it."""

from tests.support.site import as_json

PAGE = """<h1>Projects</h1><table></table><p data-testid=total></p><p id=note></p><h2></h2><script>
const at = (name) => document.querySelector(name);
fetch('/api/projects' + location.search).then((answer) => answer.json()).then(({ items, total, error }) => {
  at('#note').textContent = error ? `Could not load: ${error}` : items.length ? '' : 'Nothing yet';
  at('[data-testid=total]').textContent = `${total.toLocaleString('en')} deploys`;
  if (location.search.includes('blank')) return;
  for (const { name, deploys, day } of items)
    at('table').insertAdjacentHTML('beforeend', `<tr class=row><td><button>${name}</button><td class=deploys>${deploys}<td>${day}`);
  for (const button of document.querySelectorAll('button')) button.onclick = () => (at('h2').textContent = `About ${button.textContent}`);
});
</script>"""
MOCK = """const projects = {
  items: [{ name: 'Demo', deploys: 9, day: '2024-05-02' }, { name: 'Sample', deploys: 3, day: '2024-05-01' }], total: 12,
};
const mock = (page, json = projects, status = 200) => page.route('**/api/projects*', (route) => route.fulfill({ status, json }));
"""
ITEMS = [
    {"name": "Atlas", "deploys": 1200, "day": "2026-03-18"},
    {"name": "Beacon", "deploys": 45, "day": "2026-03-02"},
    {"name": "Quarry", "deploys": 7, "day": "2026-01-30"},
]
SUM = "number(shown[0]) === texts('.deploys').reduce((sum, text) => sum + number(text), 0)"
FALLS = "shown.map((row) => row.split(' ')[2]).every((day, index, all) => day <= (all[index - 1] ?? day))"
FIRST_NAME = "api('/api/projects').items[0].name"
TOTAL = "await expect(page.getByTestId('total')).toHaveText('12 deploys');"
ROWS = "await expect(page.locator('.row')).toContainText(['2024-05-02', '2024-05-01']);"
NAME = "await expect(page.getByRole('button', { name: 'Demo' })).toBeVisible();"


def listing(items=ITEMS, **more):
    return {"items": items, "total": sum(item["deploys"] for item in items)} | more


def routes(answers):
    """`answers` maps the page's query to what its API answers."""

    def answer(hit):
        body = answers[hit.url.partition("?")[2]]
        return as_json(body, body.get("status", 404) if "error" in body else 200)

    return {"/": PAGE, "/api/projects": answer}


def opened(*lines, query="", mock="await mock(page);"):
    return "\n".join([mock, f"await page.goto('/?{query}');", *lines])
