"""Where a run's mocks have drifted from the site's API, told once for each route."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from specjudge.domain.grouping import grouped
from specjudge.domain.mocks import Drift
from specjudge.domain.text import counted, first_lines
from specjudge.domain.verdict import Verdict

MEANING = (
    "These mocks have fields that the site's answers lack, so their tests may pass in CI on data that is never sent."
)
_MOST_FIELDS, _MOST_ROUTES = 10, 20


@dataclass(frozen=True)
class DriftedRoute:
    route: str
    fields: list[Drift]
    verdicts: list[Verdict]

    @property
    def heading(self) -> str:
        return f"{self.route}, mocked in {counted(len(self.verdicts), 'check')}, such as {self.verdicts[0].check.where}"

    @property
    def differences(self) -> list[str]:
        return first_lines([field.difference for field in self.fields], _MOST_FIELDS)


def drifted_routes(verdicts: Iterable[Verdict], acked: Collection[str]) -> list[DriftedRoute]:
    """The one that the most checks mock comes first. `acked` are signatures."""
    found = ((field, verdict) for verdict in verdicts for field in verdict.drift if field.signature not in acked)
    routes = [
        DriftedRoute(
            route,
            list({field.signature: field for field, _ in pairs}.values()),
            list({verdict.check.id: verdict for _, verdict in pairs}.values()),
        )
        for route, pairs in grouped(found, lambda pair: pair[0].route).items()
    ]
    return sorted(routes, key=lambda one: (-len(one.verdicts), one.route))


def drift_lines(routes: list[DriftedRoute]) -> list[str]:
    lines = [
        line for one in routes[:_MOST_ROUTES] for line in (one.heading, *(f"  {text}" for text in one.differences))
    ]
    return lines + [f"… and {counted(len(routes) - _MOST_ROUTES, 'more route')}"] * (len(routes) > _MOST_ROUTES)
