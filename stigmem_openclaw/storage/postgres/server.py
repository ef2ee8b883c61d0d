"""This process's connections to a server. Adapters with the same URL share one pool."""

import logging
import os
import re
import threading
import time
import weakref
from datetime import UTC, datetime, timedelta
from typing import Any

import psycopg
from psycopg import pq
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

from ...errors import OpenClawConfigError
from ...forks import PerProcess
from ..dialect import Row
from .address import Address
from .pipeline import NO_CONNECTION, Failure, Pipeline, Statement

# A client that stops in the middle of a write loses its locks after this long.
PAUSE_SECONDS = 30
# The server gives up on a lock first, and can then say so.
_MARGIN_SECONDS = 0.5
_CLOCK_SECONDS = 60
_PASSING = re.compile(
    "starting up|shutting down|recovery|not yet accepting|too many|slots|no more connections"
)

# Every statement is written for an index and for nested loops, so that no plan depends on how
# large a table was when it was made.
_SETTINGS = b"""SELECT set_config('lock_timeout', $2, $1),
    set_config('idle_in_transaction_session_timeout', $3, $1),
    set_config('synchronous_commit',
        replace(current_setting('synchronous_commit'), 'off', 'on'), $1),
    set_config('default_transaction_isolation', 'read committed', $1),
    set_config('plan_cache_mode', 'force_generic_plan', $1), set_config('jit', 'off', $1),
    set_config('enable_seqscan', 'off', $1), set_config('enable_bitmapscan', 'off', $1),
    set_config('enable_hashjoin', 'off', $1), set_config('enable_mergejoin', 'off', $1),
    set_config('max_parallel_workers_per_gather', '0', $1)"""

# The pool logs each failure to connect, which callers get as an error too.
logging.getLogger("psycopg.pool").addHandler(logging.NullHandler())


class Connection(psycopg.Connection[Row]):
    """What the pool keeps. It is made by the `dialer` among the pool's keyword arguments."""

    wire: Pipeline
    lender: "_Pool"

    @classmethod
    def connect(cls, conninfo: str = "", **options: Any) -> "Connection":
        dialer: _Dialer = options["dialer"]
        made = None
        try:
            made = super().connect(autocommit=True, **dialer.keywords)
            keep_from_children(made)
            made.wire = Pipeline(made, dialer.seconds + _MARGIN_SECONDS)
            if not made.wire.is_pooled:
                made.wire.exchange([settings(dialer.seconds, for_transaction=False)])
        except (psycopg.Error, Failure) as error:
            dialer.failure, dialer.failed_at = str(error), time.monotonic()
            if made:
                made.close()
            raise
        dialer.has_connected = True
        return made

    def close(self) -> None:
        if hasattr(self, "wire"):
            self.wire.close()
        super().close()


class _Pool(ConnectionPool[Connection]):
    def __del__(self) -> None:
        """Only a process that is ending drops an open pool, and need not wait for its threads."""


class _Dialer:
    """How to connect, and how that last went wrong on the pool's thread."""

    def __init__(self, address: Address, seconds: float) -> None:
        self.keywords: dict[str, Any] = address.keywords()
        # A host that is silent must leave time for the next.
        hosts = self.keywords.get("host", "").count(",") + 1
        self.keywords.setdefault("connect_timeout", str(max(2, round(seconds / hosts))))
        self.seconds = seconds
        self.has_connected = False
        self.failure, self.failed_at = "", 0.0

    def is_hopeless(self) -> bool:
        """A server that is restarting is worth waiting for. A wrong address or password is not."""
        is_refusal = "FATAL" in self.failure or not self.has_connected
        return is_refusal and not _PASSING.search(self.failure)

    def reason(self) -> str:
        said = " ".join(self.failure.partition("\n")[0].split())
        if "SSL was required" in said:
            said += "; to go without TLS beyond loopback, add sslmode=disable to the URL"
        return said


class ServerClock:
    """The server's time: what it last said, and how long ago that was."""

    def __init__(self) -> None:
        self._reading: tuple[datetime, float, float] | None = None
        self._lock = threading.RLock()

    def set(self, microseconds: int) -> None:
        """Every reading is late by the time that it gets here, so the least late one is kept."""
        said = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=microseconds)
        with self._lock:
            if self.is_stale() or said > self.now():
                self._reading = said, time.monotonic(), time.time()

    def is_stale(self) -> bool:
        """The monotonic clock drifts, and stands still while this machine sleeps."""
        if self._reading is None:
            return True
        passed = time.monotonic() - self._reading[1]
        return passed > _CLOCK_SECONDS or abs(time.time() - self._reading[2] - passed) > 1

    def now(self) -> datetime:
        assert self._reading is not None
        said, then, _ = self._reading
        return said + timedelta(seconds=time.monotonic() - then)


class Server:
    """A pool of connections as one role, and what has been learned through them."""

    def __init__(self, address: Address, seconds: float) -> None:
        self.seconds, self.clock = seconds, ServerClock()
        self.users: set[object] = set()
        # Each layout that was checked or made, by whether it is the private one.
        self.opened: dict[bool, Any] = {}
        self._dialer = _Dialer(address, seconds)
        self._size, self._is_closed = address.pool_size, False
        self._lock = threading.RLock()
        self._pool = self._new_pool()

    def borrow(self, deadline: float) -> Connection:
        began, pause = time.monotonic(), 0.02
        while True:
            pool = self._pool
            try:
                connection = pool.getconn(max(min(pause, deadline - time.monotonic()), 0.001))
                connection.lender = pool
                return connection
            except PoolClosed:
                if self._is_closed:
                    raise Failure("the adapter is closed") from None
            except PoolTimeout:
                pause = min(2 * pause, 0.5)
            has_failed, is_late = self._dialer.failed_at > began, time.monotonic() >= deadline
            if has_failed and self._dialer.is_hopeless():
                raise Failure(self._dialer.reason())
            if has_failed and is_late:
                raise Failure(self._dialer.reason(), NO_CONNECTION)
            if is_late:
                raise Failure(
                    f"no connection could be made or came free within {self.seconds:g} seconds "
                    f"(pool_size is {self._size})",
                    NO_CONNECTION,
                )

    def give_back(self, connection: Connection) -> None:
        connection.lender.putconn(connection)

    def renew(self, suspect: Connection | None = None) -> None:
        """Start afresh with an empty pool, unless that was done since `suspect` was lent.

        Connections that are in use stay so, and are closed when they come back.
        """
        with self._lock:
            old = self._pool
            if self._is_closed or (suspect and suspect.lender is not old):
                return
            self._pool = self._new_pool()
        _close_in_background(old)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        # The garbage collector can call this on one of the pool's threads, which it would wait for.
        if threading.current_thread().name.startswith(f"{self._pool.name}-"):
            _close_in_background(self._pool)
        else:
            self._pool.close(_MARGIN_SECONDS)

    def _new_pool(self) -> _Pool:
        return _Pool(
            connection_class=Connection,
            kwargs={"dialer": self._dialer},
            min_size=0,
            max_size=self._size,
            max_idle=60,
            num_workers=1,
            # Whoever still waits asks again, which is quicker than the pool's own retries.
            reconnect_timeout=0,
            open=True,
        )


def _close_in_background(pool: _Pool) -> None:
    threading.Thread(target=pool.close, args=[_MARGIN_SECONDS], daemon=True).start()


def check_options(address: Address) -> None:
    """Refuse an option in the URL that libpq does not have."""
    known = {option.keyword.decode() for option in pq.Conninfo.parse(b"")}
    for name, _ in address.options:
        if name not in known:
            raise OpenClawConfigError(
                f"the PostgreSQL URL has the unknown option {name!r}: it takes schema, pool_size "
                "and libpq's own, such as sslmode"
            )


def settings(seconds: float, *, for_transaction: bool) -> Statement:
    """Return the statement that sets a connection up, or behind a pooler each transaction."""
    limits = (f"{max(1, round(limit * 1e3))}ms" for limit in (seconds, PAUSE_SECONDS))
    return Statement(_SETTINGS, (for_transaction, *limits), False)


class _Servers:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.by_key: dict[tuple[Address, float], Server] = {}


def server_for(address: Address, seconds: float, user: object) -> Server:
    """Return this process's `Server`, which stays open until each of its users has left it."""
    servers = _SERVERS.get()
    with servers.lock:
        server = servers.by_key.get((address, seconds))
        if server is None:
            server = servers.by_key[address, seconds] = Server(address, seconds)
        server.users.add(user)
        return server


def leave(address: Address, seconds: float, user: object) -> None:
    servers = _SERVERS.get()
    with servers.lock:
        server = servers.by_key.get((address, seconds))
        if server is None:
            return
        server.users.discard(user)
        if server.users:
            return
        del servers.by_key[address, seconds]
    server.close()


def keep_from_children(connection: psycopg.Connection[Row]) -> None:
    """Have a forked child close its copy of the connection's socket."""
    _CONNECTIONS.add(connection)


def _let_go_of_sockets() -> None:
    """A child's copy of a socket would keep the parent's locks held after the parent's death."""
    for connection in _CONNECTIONS:
        if not connection.closed:
            nothing = os.open(os.devnull, os.O_RDWR)
            os.dup2(nothing, connection.pgconn.socket, inheritable=False)
            os.close(nothing)


_CONNECTIONS: weakref.WeakSet[psycopg.Connection[Row]] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_let_go_of_sockets)

# A child keeps the pools that it inherited, untouched: their locks may be held for ever.
_INHERITED: list[_Servers] = []
_SERVERS = PerProcess(_Servers, _INHERITED.append)
