"""This process's connections to a server. Adapters with the same URL share one pool."""

import logging
import re
import threading
import time
from datetime import UTC, datetime, timedelta
from typing import Any

import psycopg
from psycopg import pq
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

from ...forks import PerProcess
from ..dialect import Row
from .address import Address
from .pipeline import Failure, Pipeline, Statement

# A client that stops in the middle of a write loses its locks after this long.
PAUSE_SECONDS = 30
# The server gives up on a lock first, and can then say so.
_MARGIN_SECONDS = 0.5
_CLOCK_SECONDS = 60
_PASSING = re.compile("starting up|shutting down|recovery|not yet accepting|too many|slots")

# Every statement is written for an index and for nested loops, so that no plan depends on how
# large a table was when it was made.
_SETTINGS = f"""SELECT set_config('lock_timeout', $2, $1),
    set_config('idle_in_transaction_session_timeout', '{PAUSE_SECONDS}s', $1),
    set_config('synchronous_commit',
        replace(current_setting('synchronous_commit'), 'off', 'on'), $1),
    set_config('default_transaction_isolation', 'read committed', $1),
    set_config('plan_cache_mode', 'force_generic_plan', $1), set_config('jit', 'off', $1),
    set_config('enable_seqscan', 'off', $1), set_config('enable_bitmapscan', 'off', $1),
    set_config('enable_hashjoin', 'off', $1), set_config('enable_mergejoin', 'off', $1),
    set_config('max_parallel_workers_per_gather', '0', $1)""".encode()

# The pool logs each failure to connect, which callers get as an error too.
logging.getLogger("psycopg.pool").addHandler(logging.NullHandler())


class Connection(psycopg.Connection[Row]):
    """What the pool keeps. It is made by the `dialer` among the pool's keyword arguments."""

    wire: Pipeline

    @classmethod
    def connect(cls, conninfo: str = "", **options: Any) -> "Connection":
        dialer: _Dialer = options["dialer"]
        try:
            made = super().connect(autocommit=True, **dialer.keywords)
            made.wire = Pipeline(made, dialer.seconds + _MARGIN_SECONDS)
            if not made.wire.is_pooled:
                made.wire.exchange([settings(dialer.seconds, for_transaction=False)])
        except (psycopg.Error, Failure) as error:
            dialer.failure, dialer.failed_at = str(error), time.monotonic()
            raise
        dialer.has_connected = True
        return made

    def close(self) -> None:
        if hasattr(self, "wire"):
            self.wire.close()
        super().close()


class _Dialer:
    """How to connect, and how that last went wrong on the pool's thread."""

    def __init__(self, address: Address, seconds: float) -> None:
        self.keywords: dict[str, Any] = {"connect_timeout": max(2, round(seconds))}
        self.keywords |= address.keywords()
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

    def set(self, microseconds: int) -> None:
        said = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=microseconds)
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
        self._pool = ConnectionPool(
            connection_class=Connection,
            kwargs={"dialer": self._dialer},
            min_size=0,
            max_size=address.pool_size,
            max_idle=60,
            num_workers=1,
            # Whoever still waits asks again, which is quicker than the pool's own retries.
            reconnect_timeout=0,
            open=True,
        )

    def borrow(self, deadline: float) -> Connection:
        began, pause = time.monotonic(), 0.02
        while True:
            try:
                return self._pool.getconn(max(min(pause, deadline - time.monotonic()), 0.001))
            except PoolClosed:
                raise Failure("the adapter is closed") from None
            except PoolTimeout:
                pause = min(2 * pause, 0.5)
            has_failed, is_late = self._dialer.failed_at > began, time.monotonic() >= deadline
            if has_failed and (is_late or self._dialer.is_hopeless()):
                raise Failure(self._dialer.reason())
            if is_late:
                raise Failure(
                    f"no connection could be made or came free within {self.seconds:g} seconds "
                    f"(pool_size is {self._pool.max_size})"
                )

    def give_back(self, connection: Connection) -> None:
        """The pool would end an open transaction itself, but with no deadline."""
        if connection.pgconn.transaction_status != pq.TransactionStatus.IDLE:
            connection.close()
        self._pool.putconn(connection)

    def close(self) -> None:
        # The garbage collector can call this on one of the pool's threads, which it would wait for.
        if threading.current_thread().name.startswith(f"{self._pool.name}-"):
            threading.Thread(target=self._pool.close, daemon=True).start()
        else:
            self._pool.close(_MARGIN_SECONDS)


def settings(seconds: float, *, for_transaction: bool) -> Statement:
    """Return the statement that sets a connection up, or behind a pooler each transaction."""
    return Statement(_SETTINGS, (for_transaction, f"{max(1, round(seconds * 1e3))}ms"), False)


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


# A child keeps what it inherited, untouched: closing a connection would end it for the parent.
_INHERITED: list[_Servers] = []
_SERVERS = PerProcess(_Servers, _INHERITED.append)
