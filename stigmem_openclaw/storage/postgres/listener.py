"""Waking this process's waiting workers. One thread LISTENs for them, on a connection of its own.

A notice only shortens a pause. If one is lost, or the connection is, work is found a moment later.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

import psycopg

from ...forks import PerProcess
from ..dialect import LONGEST_PAUSE
from .address import Address
from .pipeline import Failure, Pipeline, Statement
from .server import keep_from_children
from .statements import listening_key

# A pooler passes no notices on, so behind one the workers look this often.
_POOLED_PAUSE = 0.1
# Nor does anything announce a lease that runs out.
_UNTOLD_PAUSE = LONGEST_PAUSE
_LINGER_SECONDS = 30


class Listener:
    """Its thread runs while somebody is watching, and for a little longer."""

    def __init__(self, address: Address, seconds: float) -> None:
        self._address, self._seconds = address, seconds
        self._lock = threading.Lock()
        self._watchers: dict[threading.Event, str] = {}
        self._is_running = self._is_pooled = False
        self._wanted_until = 0.0

    @contextmanager
    def watching(self, topic: str) -> Iterator[Callable[[float], None]]:
        """As `Dialect.watch`."""
        news = threading.Event()
        news.set()

        def pause(seconds: float) -> None:
            news.wait(min(seconds, _POOLED_PAUSE if self._is_pooled else _UNTOLD_PAUSE))
            news.clear()

        with self._lock:
            self._watchers[news] = topic
            if not (self._is_running or self._is_pooled):
                self._is_running = True
                threading.Thread(target=self._run, name="stigmem-listener", daemon=True).start()
        try:
            yield pause
        finally:
            with self._lock:
                del self._watchers[news]
                self._wanted_until = time.monotonic() + _LINGER_SECONDS

    def stop_lingering(self) -> None:
        self._wanted_until = 0

    def _run(self) -> None:
        while self._is_wanted():
            with suppress(psycopg.Error, Failure, OSError):
                self._listen()
                return
            time.sleep(LONGEST_PAUSE)

    def _is_wanted(self) -> bool:
        with self._lock:
            self._is_running = not self._is_pooled and (
                bool(self._watchers) or time.monotonic() < self._wanted_until
            )
            return self._is_running

    def _listen(self) -> None:
        keywords = {"connect_timeout": str(max(2, round(self._seconds)))} | self._address.keywords()
        conninfo = psycopg.conninfo.make_conninfo(**keywords)
        connection = psycopg.connect(conninfo, autocommit=True)
        keep_from_children(connection)
        with closing(connection), closing(Pipeline(connection, self._seconds)) as wire:
            self._is_pooled = wire.is_pooled
            if not wire.is_pooled:
                key = listening_key(self._address.schema)
                present = Statement(b"SELECT pg_advisory_lock_shared($1)", [key])
                wire.exchange([present, Statement(f'LISTEN "{self._address.schema}"'.encode())])
            self._wake(None)
            while self._is_wanted():
                for notice in connection.notifies(timeout=LONGEST_PAUSE):
                    self._wake(notice.payload)

    def _wake(self, topic: str | None) -> None:
        with self._lock:
            for news, watched in self._watchers.items():
                if topic in (None, watched):
                    news.set()


def listener_for(address: Address, seconds: float) -> Listener:
    listeners = _LISTENERS.get()
    return listeners.get(address) or listeners.setdefault(address, Listener(address, seconds))


def stop_lingering(address: Address) -> None:
    """Let the connection go soon, unless somebody is still watching."""
    if listener := _LISTENERS.get().get(address):
        listener.stop_lingering()


_LISTENERS = PerProcess(dict[Address, Listener])
