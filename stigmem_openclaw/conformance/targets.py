"""The stores that the vectors run on, and what each of them can do."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

from attrs import evolve

from .. import clock
from ..database import Database
from ..endpoint import DEFAULT_TIMEOUT, Endpoint
from ..errors import OpenClawStoreError
from ..facts.model import Draft, Fact, Value
from ..facts.store import FactStore
from ..stores.embedded import EmbeddedStore
from .cases import BULK

PREFIX = "conformance-"
Triple = tuple[str, str, str]


class Target(Protocol):
    def settings(self) -> dict[str, Any]:
        """Return the arguments that point an adapter at this store."""

    def open(self, database: Path, agents: Sequence[str]) -> FactStore:
        """Open the store itself, for one case."""

    def accept(self, draft: Draft) -> Draft:
        """Return another adapter's statement as this store takes it."""

    def offers(self, capability: str) -> bool: ...

    def owner(self) -> str | None:
        """Return the identity that the store vouches for, if it has one."""

    def retire(self, triples: Iterable[Triple]) -> None:
        """Keep what a case wrote out of real agents' recall."""

    def close(self) -> None: ...


class EmbeddedTarget:
    """Each case gets a database of its own, which is deleted afterwards."""

    def settings(self) -> dict[str, Any]:
        return {"url": "sqlite:"}

    def open(self, database: Path, agents: Sequence[str]) -> FactStore:
        return EmbeddedStore(Database(database), agents[0])

    def accept(self, draft: Draft) -> Draft:
        return evolve(draft, valid_until=draft.valid_until and clock.stamp(draft.valid_until))

    def offers(self, capability: str) -> bool:
        return capability in ("instruction:write", "complete-listing", BULK)

    def owner(self) -> None:
        return None

    def retire(self, triples: Iterable[Triple]) -> None:
        """Nothing outlives the case."""

    def close(self) -> None:
        """Nothing stays open between cases."""


class NodeTarget:
    """Raises at once if the node takes no writes. `bulk` allows cases that flood it for good."""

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
        self._store = self._connect([self._name])
        try:
            self._owner = self._store.describe(self._name)["identity"]
            self._offered = {
                "attestation": self._probe("content").attested is False,
                "instruction:write": self._takes_instructions(),
                "provenance-guard": True,
                BULK: bulk,
            }
        except BaseException:
            self.close()
            raise

    def settings(self) -> dict[str, Any]:
        return self._settings

    def open(self, database: Path, agents: Sequence[str]) -> FactStore:
        return self._connect(agents)

    def accept(self, draft: Draft) -> Draft:
        return draft

    def offers(self, capability: str) -> bool:
        if capability == "complete-listing":
            # Asked each time, because earlier cases add to the listings.
            return not self._store.briefing(f"{self._name}:reader", [], self._name).warnings
        return self._offered.get(capability, False)

    def owner(self) -> str | None:
        return str(self._owner) if self._offered["attestation"] else None

    def retire(self, triples: Iterable[Triple]) -> None:
        self._store.append(self._name, [self._retraction(triple) for triple in triples])

    def close(self) -> None:
        self._store.close()

    def _connect(self, agents: Sequence[str]) -> FactStore:
        from ..stores.node import NodeStore

        return NodeStore(self._endpoint, agents)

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
        return self._store.append(self._name, [self._retraction(triple, channel)])[0]

    def _takes_instructions(self) -> bool:
        try:
            self._probe("instruction")
        except OpenClawStoreError as error:
            if error.status != 403:
                raise
            return False
        return True
