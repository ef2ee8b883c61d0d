"""The node as a `Store`."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any

from ... import clock
from ...facts.current import current, in_order
from ...facts.model import Fact
from ...facts.personal import Reader
from ...facts.store import Briefing, FactListing, Past, Reading, Wanted, WorkListing, joined
from ...forgotten import Forgotten
from .. import Progress
from . import listings, views
from .briefing import briefing, sent
from .client import PAGE_ROWS, Client, Filter, Page
from .confidence_marks import WRITE_SECONDS
from .node_transaction import NodeTransaction
from .search import recallable

if TYPE_CHECKING:
    from ...storage import Storage
    from .node_team import NodeTeam

# A look for work takes two to four reads, and a key gets 5,000 an hour by default.
_FIRST_PAUSES, _LONGEST_PAUSE = (0.5, 1, 2), 4
_LABELS_WITHIN = timedelta(seconds=WRITE_SECONDS)
_EPOCH = "1970-01-01"


class NodeStore:
    def __init__(self, client: Client, agent: str) -> None:
        self._client, self._agent = client, agent

    def in_session(self, session_id: str) -> "NodeStore":
        return NodeStore(self._client.in_session(session_id), self._agent)

    def stamp(self) -> str:
        return clock.stamp(self._client.clock.now())

    def briefing(self, wanted: Wanted) -> Briefing:
        return briefing(self._client, wanted)

    def sent(self, sender: str, limit: int | None) -> Briefing:
        return sent(self._client, sender, limit)

    def list_facts(self, wanted: FactListing) -> Reading:
        return listings.facts(self._client, wanted, wanted.as_of or self.stamp())

    def list_work(self, wanted: WorkListing) -> Briefing:
        return listings.work(self._client, wanted, self.stamp())

    def named(self, names: Sequence[str]) -> Reading:
        return listings.named(self._client, names)

    def citing(self, names: Sequence[str], limit: int) -> Reading:
        return listings.citing(self._client, names, limit)

    def search(
        self,
        query: str,
        scopes: Sequence[str],
        reader: Reader,
        limit: int,
        as_of: str | None,
        question: object,
    ) -> Reading:
        """A node has no vectors, so the candidates are those with the query's words."""
        return joined([recallable(self._client, query, s, reader, limit, as_of) for s in scopes])

    def history(self, entity: str) -> Past:
        found = _once_each(views.whole_entities(self._client, [entity]))
        return Past(found.facts, _holding(found), found.warnings)

    def log(
        self, since: str | None, source: str | None, limit: int, is_wanted: Callable[[Fact], bool]
    ) -> Past:
        """The node's newest page has all that came after its facts. One source's page has not."""

        def is_cut(page: Page) -> bool:
            return not (page.complete or (since and page.reaches(since)))

        def newest(facts: Iterable[Fact]) -> list[Fact]:
            wanted = (
                f for f in facts if source in (None, f.source) and f.timestamp >= (since or "")
            )
            return in_order(filter(is_wanted, wanted))[::-1][:limit]

        # A fact's labels are written just before it.
        after = since and clock.stamp(clock.parse(max(since, _EPOCH)) - _LABELS_WITHIN)
        page = self._client.page(Filter(after=after))
        found = _once_each(views.understood(self._client, Reading(page.facts), any_sender=True))
        if source and is_cut(page) and len(newest(found.facts)) < limit:
            page = self._client.page(Filter(after=after, source=source))
            entities = {fact.entity for fact in newest(page.facts)}
            found = _once_each(views.whole_entities(self._client, entities))
        facts = newest(found.facts)
        is_short = is_cut(page) and len(facts) < limit
        cut = [f"the node lists only its newest {PAGE_ROWS} rows; older changes are missing"]
        return Past(facts, _holding(found), found.warnings + cut * is_short)

    @contextmanager
    def watch(self, recipient: str) -> Iterator[Callable[[float], None]]:
        """Nothing announces work, so the pauses grow to what a key's quota can bear."""
        pauses = chain(_FIRST_PAUSES, repeat(_LONGEST_PAUSE))
        yield lambda seconds: time.sleep(min(seconds, next(pauses)))

    def transaction(
        self, entity: str | None, *, dry_run: bool = False
    ) -> AbstractContextManager[NodeTransaction]:
        return nullcontext(NodeTransaction(self._client, self._agent))

    def scrub(self) -> Forgotten:
        """Nothing is ever erased here."""
        return Forgotten()

    def team(self) -> "NodeTeam":
        from .node_team import NodeTeam

        return NodeTeam(self._client, self._agent)

    def sending(self, private: "Storage") -> "Storage":
        """A node cannot list all its facts. A file may have some from before the node was used."""
        return private

    @contextmanager
    def receiving(self, counts: dict[str, int], progress: Progress) -> Iterator["Storage"]:
        """What is current is known only at the end of a file, so it is gathered on disk first."""
        from .carry import carry, staging

        with staging() as gathered:
            yield gathered
            counts |= carry(gathered, self._client, self._agent, progress)

    def describe(self) -> dict[str, Any]:
        me = self._client.call("GET", "/v1/me").object()
        return {
            "kind": "node",
            "location": self._client.url,
            "identity": me.get("entity_uri"),
            "permissions": me.get("permissions"),
        }

    def close(self) -> None:
        self._client.close()


def _once_each(found: Reading) -> Reading:
    """Writers that post the same fact at the same instant can each leave a row. Keep the first."""
    first = {fact.names[0]: fact for fact in reversed(found.facts)}
    return Reading(in_order(first.values()), found.warnings)


def _holding(found: Reading) -> set[str]:
    return {fact.id for fact in current(found.facts, clock.stamp())}
