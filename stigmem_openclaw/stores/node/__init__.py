"""Facts on a Stigmem node."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from ...endpoint import Endpoint
from ...facts.model import Draft, Fact
from ...facts.store import Query, Reading
from .briefing import briefing
from .channels import with_channels
from .client import Client, Filter
from .lookup import lookup
from .search import search
from .triples import read_triples


class NodeStore:
    def __init__(self, endpoint: Endpoint, spellings: Sequence[str]) -> None:
        """`spellings` are the ways in which other writers may name this agent."""
        self._url = endpoint.url
        self._client = Client(endpoint, spellings)

    def briefing(self, session: str, queries: Sequence[Query], recipient: str) -> Reading:
        reading = briefing(self._client, session, queries, recipient)
        return with_channels(self._client, session, reading)

    def read(
        self,
        session: str,
        queries: Sequence[Query] = (),
        ids: Sequence[str] = (),
        *,
        history: bool = True,
    ) -> Reading:
        triples = [(q.entity, q.relation, q.scope) for q in queries if q.relation and q.scope]
        if len(triples) == len(queries) and not ids:
            return read_triples(self._client, session, dict.fromkeys(triples, frozenset()))
        filters = [Filter.of(query) for query in queries]
        return lookup(self._client, session, ids, filters, history=history)

    def search(
        self, session: str, query: str, scope: str, limit: int, relation: str | None = None
    ) -> Reading:
        reading = search(self._client, session, query, scope, limit, relation)
        return with_channels(self._client, session, reading)

    def append(self, session: str, drafts: Sequence[Draft]) -> list[Fact]:
        return self._client.post_all(session, drafts)

    def atomic(self) -> AbstractContextManager[object]:
        return nullcontext()

    def describe(self, session: str) -> dict[str, Any]:
        me = self._client.call(session, "GET", "/v1/me").object()
        return {
            "kind": "node",
            "location": self._url,
            "identity": me.get("entity_uri"),
            "permissions": me.get("permissions"),
        }

    def close(self) -> None:
        self._client.close()
