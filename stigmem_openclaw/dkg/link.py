"""The connection to a node: its token, and when a request is worth repeating."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from attrs import evolve

from ..endpoint import Endpoint
from ..errors import OpenClawStoreError
from ..retries import attempts, outlast_quota
from ..transport import Reply, Transport
from . import replies
from .errors import DkgUnavailableError
from .settings import DkgSettings

T = TypeVar("T")

_RATE_LIMIT_SECONDS = 360
_BUSY = (429, 502, 503, 504)
_BUSY_RETRIES = 5


class Link:
    """Many threads may share it. It reads the token when it first has something to send."""

    def __init__(self, settings: DkgSettings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._transports: dict[Endpoint, Transport] = {}
        self._endpoint: Endpoint | None = None
        self._closed = False

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for transport in self._transports.values():
                transport.close()

    def send(
        self,
        method: str,
        path: str,
        fields: dict[str, Any] | None = None,
        *,
        timeout: float | None = None,
    ) -> Reply:
        """Send a request once. The transport's own retries would outwait a node that is off."""
        transport = self._transport(timeout)
        params, body = (fields, None) if method == "GET" else (None, fields)
        try:
            reply = transport.request(method, path, params=params, body=body, retry=False)
        except OpenClawStoreError as error:
            raise replies.recast(error, DkgUnavailableError) from None
        if reply.status == 401:
            # The node may have written a new token file since this one was read.
            self._endpoint = None
        return reply

    def insist(
        self,
        method: str,
        path: str,
        fields: dict[str, Any] | None = None,
        before: Callable[[], None] | None = None,
    ) -> Reply:
        """Repeat a request while the node is busy, and once after a 500 or a lost connection.

        `before` runs ahead of each attempt, and can call it off by raising.
        """
        outcome: Reply | DkgUnavailableError
        for attempt in attempts(self._settings.timeout):
            if before:
                before()
            try:
                outcome = self.send(method, path, fields)
                retries = _BUSY_RETRIES if outcome.status in _BUSY else int(outcome.status == 500)
            except DkgUnavailableError as error:
                outcome, retries = error, 1
            if attempt.number >= retries:
                break
            attempt.pause_at_least(outcome.retry_after)
        if isinstance(outcome, DkgUnavailableError):
            raise outcome
        return outcome

    def call(self, method: str, path: str, fields: dict[str, Any] | None = None) -> dict[str, Any]:
        """Return the body of the reply to a request that is harmless to repeat."""
        return replies.body(self.insist(method, path, fields))

    def file(self, digest: str) -> str | None:
        """Return a text from the node's file store, or None if it is not there."""
        reply = self.insist("GET", f"/api/file/{digest}")
        if reply.status in _BUSY:
            raise replies.recast(reply.error(), DkgUnavailableError)
        return reply.text

    def _transport(self, timeout: float | None) -> Transport:
        with self._lock:
            if self._closed:
                raise DkgUnavailableError("the adapter is closed")
            endpoint = self._endpoint = self._endpoint or self._settings.endpoint()
            endpoint = evolve(endpoint, timeout=timeout or endpoint.timeout)
            if endpoint not in self._transports:
                self._transports[endpoint] = Transport(endpoint)
            return self._transports[endpoint]


def patiently(fetch: Callable[[], T]) -> T:
    """Sit out a remote node's rate limit, for work that makes a request for each item."""
    return outlast_quota(fetch, _RATE_LIMIT_SECONDS, usual_pause=60)
