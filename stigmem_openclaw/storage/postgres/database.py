"""A schema on a PostgreSQL server, as a `Dialect`."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from typing import Any

from ...errors import OpenClawStoreError
from ..dialect import BRIEF_WAIT, name_digest
from .address import Address
from .layouts import Layout, drop, open_layout
from .listener import listener_for, stop_lingering
from .pipeline import Failure
from .server import Server, check_options, leave, server_for
from .session import Session
from .statements import PostgresSql, lock_key

WRITE = b"BEGIN ISOLATION LEVEL READ COMMITTED"
_READ = b"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
LOG_REMAINS = "PostgreSQL's own log and backups, and its files until it reuses their space"
# A table, a column or the schema is missing.
_SCHEMA_HAS_CHANGED = ("42P01", "42703", "3F000")
_ADVICE = {
    "40P01": "; nothing was written, so try again",
    "55P03": "; another client has held it too long, and nothing was written",
}


class PostgresDatabase:
    """The shared facts, or if `is_private` the working memory of the address's role.

    Nothing connects until it is needed. `seconds` limits each wait: for a connection, for a lock
    and for an answer.
    """

    def __init__(self, address: Address, seconds: float, *, is_private: bool) -> None:
        check_options(address)
        self.address, self.location = address, str(address)
        self.holds_facts = not is_private
        self._seconds, self._is_private = seconds, is_private
        self._user = object()
        self._leave = weakref.finalize(self, leave, address, seconds, self._user)
        # The program's own exit handlers may still want to write.
        self._leave.atexit = False

    def transaction(
        self, lock: str | None, *, waits: bool = True
    ) -> AbstractContextManager[PostgresSql]:
        return self._begun(_READ if lock is None else WRITE, lock, waits)

    def glance(self) -> AbstractContextManager[PostgresSql]:
        return self._begun(None, None)

    @contextmanager
    def unlocked_write(self) -> Iterator[PostgresSql]:
        """Begin a write that takes no lock of ours."""
        with self._begun(WRITE, None) as sql:
            yield sql
            sql.commit()

    def now(self) -> datetime:
        clock = self._server().clock
        if not clock.is_stale():
            return clock.now()
        with self.session(None) as session:
            return session.now()

    @contextmanager
    def watch(self, topic: str) -> Iterator[Callable[[float], None]]:
        listener = listener_for(self.address, self._seconds)
        try:
            with listener.watching(name_digest(topic).hex()) as pause:
                yield pause
        finally:
            if not self._leave.alive:
                listener.stop_lingering()

    def scrub(self) -> list[str]:
        return [LOG_REMAINS]

    @contextmanager
    def try_lock(self, name: str) -> Iterator[bool]:
        """It is a transaction's lock, on a connection of its own, so that a pooler keeps it."""
        with self._begun(WRITE, None) as sql:
            sql.session.once("SET LOCAL idle_in_transaction_session_timeout = '1h'")
            key = lock_key(sql.layout.schema, "", name)
            yield sql.run("SELECT pg_try_advisory_xact_lock(?)", key).fetchall()[0][0]

    def size(self) -> int:
        with self.glance() as sql:
            total = (
                "SELECT CAST(sum(pg_total_relation_size(oid)) AS BIGINT) FROM pg_class"
                " WHERE relkind = 'r' AND relnamespace = to_regnamespace(?)"
            )
            return int(sql.run(total, sql.layout.schema).fetchall()[0][0])

    def describe(self, agent: str) -> dict[str, Any]:
        with self.glance() as sql:
            ((is_standby,),) = sql.run("SELECT pg_is_in_recovery()").fetchall()
            may_write = not is_standby and sql.agent in (None, agent)
        return {
            "kind": "postgres",
            "location": self.location,
            "identity": sql.agent or agent,
            "permissions": ["read", "write"] if may_write else ["read"],
            "enforced": sql.agent is not None,
        }

    def powers(self) -> tuple[bool, bool]:
        """Say whether the role may create schemas, and whether it may create roles."""
        with self.session(None) as session:
            ((schemas, roles),) = session.once(
                "SELECT has_database_privilege(current_database(), 'CREATE'),"
                " rolsuper OR rolcreaterole FROM pg_roles WHERE rolname = current_user"
            ).fetchall()
        return schemas, roles

    def drop(self) -> None:
        """Remove the shared schema, and every role's working memory that goes with it."""
        with self.session(WRITE) as session:
            drop(session, self.address.schema)
            session.commit()

    def close(self) -> None:
        self._leave()
        stop_lingering(self.address)

    @contextmanager
    def session(self, begin: bytes | None) -> Iterator[Session]:
        """Reach the server without a look at our schemas. The caller commits."""
        session, failure = Session(self._server(), begin), None
        try:
            yield session
        except Failure as error:
            failure = error
            if error.sqlstate in _SCHEMA_HAS_CHANGED:
                session.server.opened.clear()
            advice = _ADVICE.get(error.sqlstate, "")
            raise OpenClawStoreError(
                f"cannot use the database {self.location}: {error}{advice}",
                is_passing=error.is_passing,
            ) from None
        finally:
            try:
                session.end(failure)
            finally:
                session.recover()

    @contextmanager
    def _begun(
        self, begin: bytes | None, lock: str | None, waits: bool = True
    ) -> Iterator[PostgresSql]:
        layout = self._server().opened.get(self._is_private) or self._open()
        with self.session(begin) as session:
            if not waits:
                session.once(f"SET LOCAL lock_timeout = '{BRIEF_WAIT}s'")
            yield (sql := PostgresSql(session, layout, lock))
            if lock is not None:
                sql.commit()

    def _open(self) -> Layout:
        with self.session(WRITE) as session:
            session.now()
            layout = open_layout(session, self.address.schema, is_private=self._is_private)
            session.commit()
        session.server.opened[self._is_private] = layout
        return layout

    def _server(self) -> Server:
        if self._leave.alive:
            server = server_for(self.address, self._seconds, self._user)
            if self._leave.alive:
                return server
            leave(self.address, self._seconds, self._user)  # Another thread has just closed it.
        raise OpenClawStoreError("the adapter is closed")
