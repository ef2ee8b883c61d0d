"""The node as a `Store`."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from ... import clock
from ...facts.current import current
from ...facts.personal import Reader
from ...facts.store import Query, Reading, joined
from ...forgotten import Forgotten
from .. import Progress
from .briefing import briefing
from .channels import with_channels
from .client import Client
from .node_transaction import NodeTransaction
from .search import recallable

if TYPE_CHECKING:
    from ...storage import Storage
    from .node_team import NodeTeam


class NodeStore:
    def __init__(self, client: Client, agent: str) -> None:
        self._client, self._agent = client, agent

    def in_session(self, session_id: str) -> "NodeStore":
        return NodeStore(self._client.in_session(session_id), self._agent)

    def briefing(self, queries: Sequence[Query], recipient: str) -> Reading:
        reading = with_channels(self._client, briefing(self._client, queries, recipient))
        return Reading(current(reading.facts, clock.stamp()), reading.warnings)

    def search(self, query: str, scopes: Sequence[str], reader: Reader, limit: int) -> Reading:
        return joined([recallable(self._client, query, scope, reader, limit) for scope in scopes])

    def transaction(
        self, entity: str, *, dry_run: bool = False
    ) -> AbstractContextManager[NodeTransaction]:
        return nullcontext(NodeTransaction(self._client))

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
