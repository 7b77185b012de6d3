"""The text and the pictures that the agent's opinions are about."""

from specjudge.browser import snapshots
from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.session import Session
from specjudge.domain.errors import Refusal
from specjudge.domain.record import digest
from specjudge.domain.vocabulary import Locator
from specjudge.execution.variables import Variables

_LONGEST_TEXT = 4_000


class OpinionEvidence:
    def __init__(self, session: Session, variables: Variables) -> None:
        self._session, self._variables = session, variables
        self.pictures: dict[str, bytes] = {}

    async def capture(self, element: Locator | None) -> tuple[str, str]:
        """The text of an element or of the page, and the name of its picture."""
        session = self._session
        await session.traffic.quiet(session.settings.expect_seconds, 0.1)
        try:
            text, picture = await snapshots.shown(session, element)
        except (Missed, Unsupported) as error:
            raise Refusal(f"That element can't be captured: {error}") from None
        name = f"opinion-{len(self.pictures) + 1}.png"
        self.pictures[name] = picture
        whole = session.redactor.text(text.strip())
        if len(whole) > _LONGEST_TEXT:  # the digest keeps a change in the rest from going unnoticed
            whole = f"{whole[:_LONGEST_TEXT]} … [{digest(self._variables.unfill(whole))[:12]}]"
        return whole, name

    def fingerprint(self, text: str) -> str:
        """The same for the same text, whatever values were generated for this run."""
        return digest(" ".join(self._variables.unfill(text).split()))[:24]
