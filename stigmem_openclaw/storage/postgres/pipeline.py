"""Sending several statements in one round trip, and waiting for them no longer than a deadline.

This uses psycopg's libpq layer. Its cursors cannot put a deadline on a server that has gone silent,
and cost several times as much for each statement.
"""

import selectors
from collections.abc import Sequence

import psycopg
from psycopg import pq
from psycopg.adapt import Transformer

from ..dialect import Row

NO_CONNECTION = "08000"
# No connection, a deadlock, no resources, a shutdown, a lock that is held, or a failover.
_PASSING = ("08", "40", "53", "57", "55P03", "25006")
_MOST_PREPARED = 300
_BINARY = pq.Format.BINARY
_ROWS, _DONE = pq.ExecStatus.TUPLES_OK, pq.ExecStatus.COMMAND_OK
_SYNC, _FAILED = pq.ExecStatus.PIPELINE_SYNC, pq.ExecStatus.FATAL_ERROR


class Failure(Exception):
    """The server refused a statement, with `sqlstate`, or could not be reached."""

    def __init__(self, message: str, sqlstate: str = "") -> None:
        super().__init__(message)
        self.sqlstate = sqlstate

    @property
    def is_passing(self) -> bool:
        return isinstance(self, Disconnected) or self.sqlstate.startswith(_PASSING)


class Disconnected(Failure):
    """The connection ended. `Silent` is one that this side gave up on."""


class Silent(Disconnected):
    pass


class Statement:
    """A statement and its values, and after an exchange its result."""

    __slots__ = ("count", "is_reused", "rows", "text", "values")

    def __init__(self, text: bytes, values: Sequence[object] = (), is_reused: bool = True) -> None:
        self.text, self.values, self.is_reused = text, values, is_reused
        self.rows: list[Row] | None = None
        self.count = 0


class Pipeline:
    """One connection's exchanges. It waits at most `seconds` for each sign of life."""

    def __init__(self, connection: psycopg.Connection[Row], seconds: float) -> None:
        self._libpq, self._seconds = connection.pgconn, seconds
        self._loader = Transformer(connection)
        self._prepared: dict[bytes, bytes] = {}
        self._names_used = 0
        self._selector = selectors.DefaultSelector()
        self._socket = self._libpq.socket
        self._selector.register(self._socket, selectors.EVENT_READ)
        # A pooler lends another of the server's connections to each transaction, so that neither
        # settings nor prepared statements last. It is known by the process id that it makes up.
        self.is_pooled = True
        self.exchange([asked := Statement(b"SELECT pg_backend_pid()")])
        self.is_pooled = asked.rows != [(self._libpq.backend_pid,)]

    def exchange(self, statements: Sequence[Statement]) -> None:
        """Run the statements in order, up to the first that fails, which raises `Failure`."""
        try:
            self._libpq.enter_pipeline_mode()
            refusal = self._receive(self._send(statements))
            self._libpq.exit_pipeline_mode()
        except BaseException as error:
            # Replies may still be on their way, so the connection is of no more use.
            self._libpq.finish()
            if isinstance(error, psycopg.OperationalError | OSError):
                raise Disconnected("the connection was lost") from None
            raise
        if refusal:
            raise refusal

    def close(self) -> None:
        self._selector.close()

    def _send(self, statements: Sequence[Statement]) -> list[Statement | tuple[bytes, bytes]]:
        """Return what each reply will answer: a statement, or the text and name being prepared."""
        libpq, expected = self._libpq, list[Statement | tuple[bytes, bytes]]()
        preparing: dict[bytes, bytes] = {}
        for statement in statements:
            text, given = statement.text, statement.values
            formats = [type(value) is bytes for value in given]
            values = list(map(_encoded, given))
            name = self._prepared.get(text) or preparing.get(text)
            if name is None and self._may_prepare(statement):
                self._names_used += 1
                name = preparing[text] = b"s%d" % self._names_used
                libpq.send_prepare(name, text)
                expected.append((text, name))
            if name:
                libpq.send_query_prepared(name, values, formats, _BINARY)
            else:
                libpq.send_query_params(text, values, None, formats, _BINARY)
            expected.append(statement)
        libpq.pipeline_sync()
        while libpq.flush():
            self._selector.modify(self._socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
            self._wait()
            self._selector.modify(self._socket, selectors.EVENT_READ)
        return expected

    def _may_prepare(self, statement: Statement) -> bool:
        return statement.is_reused and not self.is_pooled and len(self._prepared) < _MOST_PREPARED

    def _receive(self, expected: list[Statement | tuple[bytes, bytes]]) -> Failure | None:
        libpq, replies, refusal = self._libpq, iter(expected), None
        while True:
            while libpq.is_busy():
                self._wait()
            result = libpq.get_result()
            if result is None:
                if libpq.status == pq.ConnStatus.BAD:
                    raise Disconnected("the connection was lost")
                continue
            status = result.status
            if status == _SYNC:
                return refusal
            if status == _FAILED:
                if isinstance(failure := _failure_in(result), Disconnected):
                    raise failure
                refusal = refusal or failure
            elif status in (_ROWS, _DONE):
                answered = next(replies)
                if isinstance(answered, tuple):
                    self._prepared[answered[0]] = answered[1]
                else:
                    answered.rows, answered.count = self._rows(result), result.command_tuples or 0

    def _rows(self, result: pq.abc.PGresult) -> list[Row]:
        if not (count := result.ntuples):
            return []
        self._loader.set_pgresult(result, format=_BINARY)
        return self._loader.load_rows(0, count, tuple)

    def _wait(self) -> None:
        if not self._selector.select(self._seconds):
            raise Silent(f"it did not answer within {self._seconds:g} seconds")
        self._libpq.consume_input()


def _encoded(value: object) -> bytes | None:
    """Spell a value for the server to read as the type that the statement needs.

    Users' text travels as bytes. So a NUL can only be in a name to look for, which matches nothing
    either way, or in a node's error message.
    """
    if value is None or isinstance(value, bytes):
        return value
    return str(value).replace("\0", "\ufffd").encode()


def _failure_in(result: pq.abc.PGresult) -> Failure:
    """The error's details are left out, since they can quote a row."""
    fields = pq.DiagnosticField
    sqlstate, severity, message = (
        (result.error_field(field) or b"").decode(errors="replace")
        for field in (fields.SQLSTATE, fields.SEVERITY_NONLOCALIZED, fields.MESSAGE_PRIMARY)
    )
    if severity == "ERROR":
        return Failure(message, sqlstate)
    return Disconnected(f"the connection was lost{': ' if message else ''}{message}", sqlstate)
