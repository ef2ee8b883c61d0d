"""One transaction on a server: its statements wait in a queue until a result is needed."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from psycopg import pq

from ..dialect import Row
from .pipeline import NO_CONNECTION, Disconnected, Failure, Silent, Statement
from .server import Connection, Server, settings

CLOCK = "CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS bigint)"
_READ_CLOCK = f"SELECT {CLOCK}".encode()
_READ_ONLY_SERVER = "25006"
_FIRST_FETCH, _LARGEST_FETCH, _FETCH_BYTES = 16, 256, 1_000_000


class Pending(Statement):
    """A statement as `Rows`."""

    __slots__ = ("session",)
    session: "Session"

    @property
    def rowcount(self) -> int:
        self.fetchall()
        return self.count

    def __iter__(self) -> Iterator[Row]:
        return iter(self.fetchall())

    def fetchone(self) -> Row | None:
        return next(iter(self), None)

    def fetchall(self) -> list[Row]:
        if self.rows is None:
            self.session.flush()
        assert self.rows is not None
        return self.rows


class Session:
    """`begin` opens a transaction. Without one, each round trip stands alone.

    A connection is taken only when the first statements are sent. If it turns out to have died in
    the pool, as in a restart of the server, nothing has happened yet and another is tried.
    """

    def __init__(self, server: Server, begin: bytes | None = None) -> None:
        self.server = server
        self._begin = begin
        self._connection: Connection | None = None
        self._queue: list[Statement] = []
        self._has_begun = False
        # From before the pool is asked for a connection, until after it has that back.
        self._owes_pool = False
        self._cursors = 0

    def queue(self, text: bytes, values: Sequence[object] = (), is_reused: bool = True) -> Pending:
        pending = Pending(text, values, is_reused)
        pending.session = self
        self._queue.append(pending)
        return pending

    def once(self, text: str, *values: object) -> Pending:
        """Queue a statement that is not worth preparing."""
        return self.queue(text.encode(), values, False)

    def scan(self, text: bytes, values: Sequence[object]) -> Iterator[Row]:
        """Read a query through a cursor, in steps that grow as long as the rows are small."""
        self._cursors += 1
        name, count = f"rows_{self._cursors}", _FIRST_FETCH
        self.queue(f"DECLARE {name} NO SCROLL CURSOR FOR ".encode() + text, values, False)
        while True:
            rows = self.once(f"FETCH {count} FROM {name}").fetchall()
            yield from rows
            if len(rows) < count:
                return
            size = sum(len(cell) for row in rows for cell in row if isinstance(cell, bytes))
            count = max(1, min(4 * count, _LARGEST_FETCH, count * _FETCH_BYTES // (size + 1)))

    def now(self) -> datetime:
        if self.server.clock.is_stale():
            self.server.clock.set(self.queue(_READ_CLOCK).fetchall()[0][0])
        return self.server.clock.now()

    def password_verifier(self, password: str) -> str:
        """Return what the server keeps in place of a password. The transaction has begun."""
        assert self._connection is not None
        libpq = self._connection.pgconn
        return libpq.encrypt_password(password.encode(), b"", b"scram-sha-256").decode()

    def flush(self) -> None:
        statements, self._queue = self._queue, []
        if self._has_begun:
            assert self._connection is not None
            self._connection.wire.exchange(statements)
        else:
            self._send_first(statements)
            self._has_begun = self._begin is not None

    def commit(self) -> None:
        """Make a write durable."""
        if not self._has_begun:
            self.flush()
        self.queue(b"COMMIT")
        try:
            self.flush()
        except Disconnected as error:
            raise Failure(
                f"{error}, so the write may or may not be stored; "
                "a retry with the same idempotency key is safe",
                NO_CONNECTION,
            ) from None

    def end(self, failure: Failure | None = None) -> None:
        """Undo what was not committed, and give the connection back."""
        connection = self._connection
        if connection is None:
            return
        # After a broken link or a failover, the idle connections are no better than this one.
        if isinstance(failure, Silent) or (failure and failure.sqlstate == _READ_ONLY_SERVER):
            self.server.renew(connection)
        if connection.pgconn.transaction_status in _IN_TRANSACTION:
            with suppress(Failure):
                connection.wire.exchange([Statement(b"ROLLBACK")])
        # The pool would end an open transaction itself, but with no deadline.
        if connection.pgconn.transaction_status != pq.TransactionStatus.IDLE:
            connection.close()
        self._connection = None
        self.server.give_back(connection)
        self._owes_pool = False

    def recover(self) -> None:
        """Clear up if Ctrl-C cut short a call to the pool, which then miscounts its connections."""
        if self._owes_pool:
            if self._connection:
                self._connection.close()
            self.server.renew()

    def _borrow(self, deadline: float) -> Connection:
        self._owes_pool = True
        try:
            return self.server.borrow(deadline)
        except Failure:
            self._owes_pool = False
            raise

    def _send_first(self, statements: list[Statement]) -> None:
        deadline = time.monotonic() + self.server.seconds
        while True:
            self._connection = self._connection or self._borrow(deadline)
            wire = self._connection.wire
            opening = [Statement(self._begin)] if self._begin else []
            if wire.is_pooled:
                opening.append(settings(self.server.seconds, for_transaction=True))
            try:
                return wire.exchange(opening + statements)
            except Disconnected as error:
                self.end(error)
                if isinstance(error, Silent) or time.monotonic() >= deadline:
                    raise


_IN_TRANSACTION = (pq.TransactionStatus.INTRANS, pq.TransactionStatus.INERROR)
