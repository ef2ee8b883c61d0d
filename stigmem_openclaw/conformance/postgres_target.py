"""Playing the vectors on PostgreSQL, each case in a throw-away schema."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from attrs import evolve

from ..databases import open_postgres
from ..endpoint import DEFAULT_TIMEOUT
from ..errors import OpenClawConfigError
from ..facts.model import Triple
from ..storage.postgres.address import Address
from . import disk
from .targets import SQL_CAPABILITIES, Outsider, SqlOutsider


class PostgresTarget:
    """It needs an owner's URL. Raises at once if the server cannot be used."""

    def __init__(self, url: str, *, timeout: float = DEFAULT_TIMEOUT) -> None:
        self._address, self._timeout = Address.parse(url), timeout
        self._database = open_postgres(url, timeout, is_private=False)
        from ..storage.postgres.database import LOG_REMAINS

        self.always_remains: Collection[str] = (LOG_REMAINS,)
        self._case = self._address
        self._memory: Path | str = ""
        self._agents: Sequence[str] = ()
        try:
            may_create, self._may_add_agents = self._database.powers()
            if not may_create:
                raise OpenClawConfigError("the vectors need a role that may create schemas")
        except BaseException:
            self.close()
            raise

    def settings(self) -> dict[str, Any]:
        return {"url": self._case.url(), "database": self._memory, "timeout": self._timeout}

    def open(self, database: Path, agents: Sequence[str], requires: Collection[str]) -> Outsider:
        from ..storage.postgres.agents import add_agent

        self._case = evolve(self._address, schema=f"conformance_{os.urandom(8).hex()}")
        self._memory = database if "backup" in requires else self._case.url()
        shared = open_postgres(self._case.url(), self._timeout, is_private=False)
        # Once an agent has a role, what the owner writes in its name is not attested.
        self._agents = agents if "attestation" in requires else ()
        for agent in self._agents:
            add_agent(shared, agent)
        return SqlOutsider(shared, agents[0])

    def offers(self, capability: str) -> bool:
        return capability in SQL_CAPABILITIES or (
            capability == "attestation" and self._may_add_agents
        )

    def owner(self) -> None:
        return None

    def holds(self, database: Path, text: str) -> bool:
        from ..storage.postgres.layouts import holds

        with self._database.session(None) as session:
            return holds(session, self._case.schema, text.encode()) or disk.holds(database, text)

    def retire(self, triples: Iterable[Triple]) -> None:
        from ..storage.postgres.agents import remove_agent

        with closing(open_postgres(self._case.url(), self._timeout, is_private=False)) as shared:
            for agent in self._agents:
                remove_agent(shared, agent)
            shared.drop()

    def close(self) -> None:
        self._database.close()
