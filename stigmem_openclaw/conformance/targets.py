"""The stores that the vectors run on, and what each of them can do."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from attrs import evolve

from .. import clock
from ..endpoint import DEFAULT_TIMEOUT, Endpoint
from ..errors import OpenClawStoreError
from ..facts.model import Draft, Fact, Triple, Value
from ..facts.store import Query, Wanted
from ..storage import Storage
from ..storage.dialect import Dialect
from ..storage.sqlite.database import SqliteDatabase
from ..stores.sql_facts import SqlStore
from . import disk
from .cases import BULK

if TYPE_CHECKING:
    from ..stores.node.client import Client

PREFIX = "conformance-"
SQL_CAPABILITIES = ("instruction:write", "complete-listing", "erasure", "backup", BULK)


class Outsider(Protocol):
    """Another adapter, which reads and writes facts as they are, past this library's rules."""

    def write(self, draft: Draft) -> Fact: ...

    def history(self, entity: str) -> list[Fact]: ...

    def close(self) -> None: ...


class SqlOutsider:
    def __init__(self, database: Dialect, agent: str) -> None:
        self._store = SqlStore(Storage(database), agent)

    def write(self, draft: Draft) -> Fact:
        draft = evolve(draft, valid_until=draft.valid_until and clock.stamp(draft.valid_until))
        with self._store.transaction(draft.entity) as tx:
            return tx.append([draft])[0]

    def history(self, entity: str) -> list[Fact]:
        with self._store.transaction(entity) as tx:
            return tx.history(Query(entity)).facts

    def close(self) -> None:
        self._store.close()


class _NodeOutsider:
    """It reads in a session of its own, so that its writes never have to cite anything."""

    def __init__(self, client: "Client") -> None:
        self._writer, self._reader = client, client.in_session(f"{PREFIX}{os.urandom(8).hex()}")

    def write(self, draft: Draft) -> Fact:
        return self._writer.post_all([draft])[0]

    def history(self, entity: str) -> list[Fact]:
        from ..stores.node.node_transaction import NodeTransaction

        return NodeTransaction(self._reader, PREFIX).history(Query(entity)).facts

    def close(self) -> None:
        self._writer.close()


class Target(Protocol):
    # What every erasure on this store reports as remaining, which no case spells out.
    always_remains: Collection[str]

    def settings(self) -> dict[str, Any]:
        """Return the arguments that point an adapter at this store, for the open case."""

    def open(self, database: Path, agents: Sequence[str], requires: Collection[str]) -> Outsider:
        """Open the store itself, for one case."""

    def offers(self, capability: str) -> bool: ...

    def owner(self) -> str | None:
        """Return the identity that the store vouches for, if it has one."""

    def holds(self, database: Path, text: str) -> bool:
        """Whether a text is anywhere in what the open case has stored, on disk or in tables."""

    def retire(self, triples: Iterable[Triple]) -> None:
        """Keep what a case wrote out of real agents' recall."""

    def close(self) -> None: ...


class EmbeddedTarget:
    """Each case gets a database of its own, which is deleted afterwards."""

    always_remains: Collection[str] = ()
    holds = staticmethod(disk.holds)

    def settings(self) -> dict[str, Any]:
        return {"url": "sqlite:"}

    def open(self, database: Path, agents: Sequence[str], requires: Collection[str]) -> Outsider:
        return SqlOutsider(SqliteDatabase(database), agents[0])

    def offers(self, capability: str) -> bool:
        return capability in SQL_CAPABILITIES

    def owner(self) -> None:
        return None

    def retire(self, triples: Iterable[Triple]) -> None:
        """Nothing outlives the case."""

    def close(self) -> None:
        """Nothing stays open between cases."""


class NodeTarget:
    """Raises at once if the node takes no writes. `bulk` allows cases that flood it for good."""

    always_remains: Collection[str] = ()
    holds = staticmethod(disk.holds)

    def __init__(
        self,
        url: str,
        key: str | None = None,
        *,
        bulk: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
        allow_insecure_http: bool = False,
    ) -> None:
        options: dict[str, Any] = {"timeout": timeout, "allow_insecure_http": allow_insecure_http}
        self._endpoint = Endpoint.parse(url, key, **options)
        self._settings = {"url": url, "api_key": key, **options}
        self._name = f"agent:{PREFIX}{os.urandom(5).hex()}"
        from ..stores.node.node_store import NodeStore

        self._client = self._connect([self._name])
        self._store = NodeStore(self._client, self._name)
        try:
            self._owner = self._store.describe()["identity"]
            self._offered = {
                "attestation": self._probe("content").attested is False,
                "instruction:write": self._takes_instructions(),
                "provenance-guard": True,
                "append-only": True,
                "backup": True,
                BULK: bulk,
            }
        except BaseException:
            self.close()
            raise

    def settings(self) -> dict[str, Any]:
        return self._settings

    def open(self, database: Path, agents: Sequence[str], requires: Collection[str]) -> Outsider:
        return _NodeOutsider(self._connect(agents))

    def offers(self, capability: str) -> bool:
        if capability == "complete-listing":
            # Asked each time, because earlier cases add to the listings.
            return (
                not self._store.in_session(f"{self._name}:reader")
                .briefing(Wanted([self._name]))
                .warnings
            )
        return self._offered.get(capability, False)

    def owner(self) -> str | None:
        return str(self._owner) if self._offered["attestation"] else None

    def retire(self, triples: Iterable[Triple]) -> None:
        self._client.post_all([self._retraction(triple) for triple in triples])

    def close(self) -> None:
        self._store.close()

    def _connect(self, agents: Sequence[str]) -> "Client":
        from ..stores.node.client import Client

        return Client(self._endpoint, agents, f"{PREFIX}{os.urandom(8).hex()}")

    def _retraction(self, triple: Triple, channel: str = "content") -> Draft:
        entity, relation, scope = triple
        return Draft(
            entity=entity,
            relation=relation,
            value=Value("string", "retracted", channel),
            source=self._name,
            scope=scope,
            confidence=0.0,
        )

    def _probe(self, channel: str) -> Fact:
        """Write a retraction of nothing, which no reader returns."""
        triple = (self._name, f"x-conformance:{channel}", "local")
        return self._client.post_all([self._retraction(triple, channel)])[0]

    def _takes_instructions(self) -> bool:
        try:
            self._probe("instruction")
        except OpenClawStoreError as error:
            if error.status != 403:
                raise
            return False
        return True
